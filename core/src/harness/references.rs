//! The files that a document leaves for an agent to open: those that it names in a `references` folder.

use super::OnDemandFile;
use crate::host::{Files, path};
use crate::store;

const MOST_FILES: usize = 100;

/// Also those that such a file names. Any that is missing, unreadable or outside the project is left
/// out, as an agent would not get it either.
pub(super) fn named_in(text: &str, document: &str, files: &dyn Files) -> Vec<OnDemandFile> {
    let read = |name: &str| {
        [path::join(path::parent(document), name), path::normalise(name)].into_iter().find_map(|path| {
            files.resolve(&path).ok().filter(|resolved| store::is_ordinary_path(resolved))?;
            let text = store::read_document(files, &path).ok()?.text().to_owned();
            Some(OnDemandFile { path, text })
        })
    };
    let (mut found, mut names, mut next) = (Vec::<OnDemandFile>::new(), Vec::new(), 0);
    add_names(text, &mut names);
    while let Some(name) = names.get(next) {
        next += 1;
        let is_new = |file: &OnDemandFile| file.path != document && !found.contains(file);
        if let Some(file) = read(name).filter(is_new) {
            add_names(&file.text, &mut names);
            found.push(file);
        }
    }
    found
}

fn add_names(text: &str, names: &mut Vec<String>) {
    let words = text.split(|c: char| c.is_whitespace() || "`()[]<>\"'*,;:#".contains(c));
    for name in words.map(|word| word.trim_end_matches('.')) {
        let is_reference = name.ends_with(".md") && name.split('/').any(|part| part == "references");
        let is_import = name.starts_with('@');
        if is_reference && !is_import && names.len() < MOST_FILES && !names.iter().any(|known| known == name)
        {
            names.push(name.to_owned());
        }
    }
}

#[test]
fn follows_names_once_and_stays_in_the_project() {
    let host = crate::testing::host(&[
        ("s/references/a.md", "See references/b.md."),
        ("s/references/b.md", "Back to `./references/a.md`."),
        ("s/README.md", ""),
        ("/references/c.md", ""),
    ]);
    let text = "Read [this](references/a.md#top), README.md, references/gone.md and /references/c.md.";
    let found = named_in(text, "s/SKILL.md", &*host.files);
    assert_eq!(
        Vec::from_iter(found.iter().map(|file| &file.path)),
        ["s/references/a.md", "s/references/b.md"]
    );
}
