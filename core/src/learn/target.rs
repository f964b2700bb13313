//! The file that a run learns for, and the skills that go with it.

use std::fmt::Write;

use yaml_rust2::YamlLoader;

use crate::document::text::fold_whitespace;
use crate::document::{BlockKind, Document, Span, tokens_estimate};
use crate::host::{Host, path};
use crate::transcripts::{TranscriptClient, TranscriptEnvironment};
use crate::{Error, Result, store};

const DEFAULT_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
pub const SKILLS_DIR: &str = ".agents/skills";
/// Evidence against a longer block can name one of its sentences.
const LONG_BLOCK_TOKENS: usize = 120;

pub struct File {
    pub path: String,
    pub document: Document,
    /// What the ids of its blocks start with, in prompts.
    prefix: String,
}

impl File {
    pub fn is_skill(&self) -> bool {
        is_skill(&self.path)
    }

    pub fn skill_name(&self) -> &str {
        path::file_name(path::parent(&self.path))
    }

    pub fn description(&self) -> String {
        frontmatter_value(&self.document, "description")
    }

    pub fn label(&self, block: usize) -> String {
        format!("{}{}", self.prefix, block + 1)
    }

    /// The block that an id such as `b7` or `b7.2` names.
    pub fn block(&self, label: &str) -> Option<usize> {
        let rest = label.trim().trim_matches(['[', ']']).strip_prefix(&self.prefix)?;
        let (block, sentence) =
            rest.split_once('.').map_or((rest, None), |(block, rest)| (block, Some(rest)));
        let block =
            block.parse::<usize>().ok()?.checked_sub(1).filter(|at| *at < self.document.blocks().len())?;
        let is_sentence = |number: usize| (1..=self.long_sentences(block).len()).contains(&number);
        sentence.is_none_or(|number| number.parse().is_ok_and(is_sentence)).then_some(block)
    }

    fn long_sentences(&self, block: usize) -> Vec<Span> {
        let is_long = tokens_estimate(&fold_whitespace(self.document.block_text(block))) > LONG_BLOCK_TOKENS;
        if is_long { self.document.sentences(block) } else { Vec::new() }
    }

    /// The text with an id in front of each block and, if asked, of each sentence of a long one.
    pub fn outline(&self, with_sentences: bool) -> String {
        let mut outline = String::new();
        for (index, block) in self.document.blocks().iter().enumerate() {
            let (label, mut copied) = (self.label(index), block.span.start);
            let _ = write!(outline, "[{label}] {}", indentation(&self.document, index));
            let sentences = if with_sentences { self.long_sentences(index) } else { Vec::new() };
            for (sentence, number) in sentences.iter().zip(1..) {
                let _ =
                    write!(outline, "{}[{label}.{number}] ", self.document.slice(&(copied..sentence.start)));
                copied = sentence.start;
            }
            let _ = writeln!(outline, "{}", self.document.slice(&(copied..block.span.end)));
        }
        outline.replace("\r\n", "\n")
    }
}

pub struct Target {
    /// The instruction file, then its skills.
    pub files: Vec<File>,
    /// False for a file that has yet to be started.
    pub exists: bool,
    /// `None` if only the file itself may change.
    pub skills_dir: Option<String>,
    /// The names in that folder, including those that could not be read as skills.
    pub skill_folders: Vec<String>,
    /// Only runs that worked in this folder count. Empty for the whole repository.
    pub subtree: String,
    /// The file is read in all of the user's projects.
    pub user_level: bool,
}

impl Target {
    /// A skill stands alone, and a nested file has its own budget, so neither takes the skills.
    pub fn open(host: &Host, file: &str, skills_dir: Option<&str>, user_level: bool) -> Result<Self> {
        let file = host.files.resolve(file)?;
        let exists = host.files.stat(&file)?.is_some();
        let is_standard =
            DEFAULT_FILES.contains(&path::file_name(&file)) || path::file_name(&file) == "GEMINI.md";
        let document = if exists || !is_standard {
            store::read_document(&*host.files, &file)?
        } else {
            Document::parse("")?
        };
        let is_nested = is_standard && !user_level && path::is_inside(&file) && !file.starts_with('.');
        let subtree = if is_nested { path::parent(&file).to_owned() } else { String::new() };
        let skills_dir = skills_dir.filter(|_| subtree.is_empty() && !is_skill(&file)).map(path::normalise);
        let mut files = vec![File { path: file, document, prefix: "b".to_owned() }];
        let mut skill_folders = Vec::new();
        if let Some(folder) = &skills_dir {
            skill_folders = host.files.list(folder)?.into_iter().map(|entry| entry.name).collect();
            add_skills(host, folder, &skill_folders, &mut files)?;
        }
        Ok(Self { files, exists, skills_dir, skill_folders, subtree, user_level })
    }

    pub fn main(&self) -> &File {
        &self.files[0]
    }

    pub fn skills(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.is_skill())
    }

    /// The index of the skill with this folder name, or with this name in its frontmatter.
    pub fn skill(&self, name: &str) -> Option<usize> {
        let is_named =
            |file: &File| file.skill_name() == name || frontmatter_value(&file.document, "name") == name;
        self.files.iter().position(|file| !name.is_empty() && file.is_skill() && is_named(file))
    }

    pub fn loaded_tokens(&self) -> usize {
        self.files.iter().map(|file| loaded_tokens(&file.path, &file.document)).sum()
    }

    /// What a model must know of the file besides its text.
    pub fn scope(&self) -> String {
        let name = path::file_name(&self.main().path);
        if self.user_level {
            format!(
                "{name} is read in all of this user's projects. What holds for one project alone is no gap in it."
            )
        } else if self.main().is_skill() {
            format!("{name} is a skill. A mistake outside its subject is no gap in it.")
        } else if !self.subtree.is_empty() {
            format!("{name} governs {}/ alone. A mistake made elsewhere is no gap in it.", self.subtree)
        } else {
            format!("{name} is read at the start of every run in its repository.")
        }
    }
}

fn is_skill(file: &str) -> bool {
    path::file_name(file) == "SKILL.md"
}

/// What every run pays for a file: a skill's description, or else the whole text.
pub fn loaded_tokens(file: &str, document: &Document) -> usize {
    match is_skill(file) {
        true => tokens_estimate(&frontmatter_value(document, "description")),
        false => tokens_estimate(document.text()),
    }
}

pub fn frontmatter_value(document: &Document, key: &str) -> String {
    let parsed = YamlLoader::load_from_str(document.frontmatter().unwrap_or_default()).unwrap_or_default();
    parsed.first().and_then(|keys| keys[key].as_str()).unwrap_or_default().trim().to_owned()
}

/// What precedes a block on its first line.
pub fn indentation(document: &Document, block: usize) -> &str {
    let before = &document.text()[..document.blocks()[block].span.start];
    &before[before.rfind(['\n', '\r']).map_or(0, |at| at + 1)..]
}

fn add_skills(host: &Host, folder: &str, names: &[String], files: &mut Vec<File>) -> Result<()> {
    for name in names {
        let file = path::join(folder, &format!("{name}/SKILL.md"));
        if !matches!(host.files.stat(&file), Ok(Some(_))) {
            continue;
        }
        // A link can arrive with a clone, and what it leads to would be sent to the model.
        if path::is_inside(&file) && !path::is_inside(&host.files.resolve(&file)?) {
            host.warn(format!("Skipped: {file} leads out of the project."));
            continue;
        }
        match store::read_document(&*host.files, &file) {
            Ok(document) => files.push(File { path: file, document, prefix: format!("s{}b", files.len()) }),
            Err(fault) => host.warn(format!("Skipped: {fault}")),
        }
    }
    Ok(())
}

/// The first of AGENTS.md and CLAUDE.md that is more than a pointer to the other.
pub fn project_file(host: &Host) -> Result<String> {
    let mut full = Vec::new();
    for (name, other) in [(DEFAULT_FILES[0], DEFAULT_FILES[1]), (DEFAULT_FILES[1], DEFAULT_FILES[0])] {
        if host.files.stat(name)?.is_none() {
            continue;
        }
        let real = host.files.resolve(name)?;
        if !path::is_inside(&real) {
            let message =
                format!("{name} leads to {real}, outside the project. Name that file to learn for it.");
            return Err(Error::input("path-not-allowed", message));
        }
        if !is_pointer(&store::read_document(&*host.files, name)?, other) && !full.contains(&real) {
            full.push(real);
        }
    }
    if let [first, second] = full.as_slice() {
        host.warn(format!(
            "{first} and {second} both hold instructions. Learning for {first}; name {second} to learn for that one."
        ));
    }
    Ok(full.into_iter().next().unwrap_or(DEFAULT_FILES[0].to_owned()))
}

fn is_pointer(document: &Document, other: &str) -> bool {
    let said = document
        .blocks()
        .iter()
        .filter(|block| !matches!(block.kind, BlockKind::Heading | BlockKind::Comment));
    let said: Vec<&str> = said.map(|block| document.slice(&block.span)).collect();
    matches!(said.as_slice(), [only] if only.contains(other) && only.len() < 200 && !only.contains('\n'))
}

/// The first user-level file that exists, among those of the given clients or of all.
pub fn user_file(
    host: &Host,
    folders: &TranscriptEnvironment,
    clients: &[TranscriptClient],
) -> Result<String> {
    use TranscriptClient::{Claude, Codex, Gemini, Opencode, Pi};
    let place = |client: &TranscriptClient| match client {
        Claude => Some(path::join(&folders.client_home(Claude)?, "CLAUDE.md")),
        Gemini => Some(path::join(&folders.client_home(Gemini)?, "GEMINI.md")),
        Opencode => Some(path::join(folders.home.as_ref()?, ".config/opencode/AGENTS.md")),
        other => Some(path::join(&folders.client_home(*other)?, "AGENTS.md")),
    };
    let clients = if clients.is_empty() { &[Claude, Codex, Gemini, Pi, Opencode] } else { clients };
    let mut places = clients.iter().filter_map(place);
    places.find(|file| matches!(host.files.stat(file), Ok(Some(_)))).ok_or_else(|| {
        Error::input(
            "file-missing",
            "No client has a user-level instruction file here. Name the file to learn for.",
        )
    })
}
