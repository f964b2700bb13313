//! `export` and `import`: a project as one file, so that a run begun in the page continues in a
//! terminal, and the other way round.

mod rules;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::document::text::count;
use crate::harness::Loader;
use crate::host::{Files, Host, path};
use crate::store::{self, Transaction};
use crate::{Error, Result};

super::commands! {
    "export" => export(ExportRequest) -> ExportOutcome,
    "import" => import(ImportRequest) -> ImportOutcome,
}

const FORMAT: &str = "loadbearing-project";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 256 << 20;
const CASES: &str = ".loadbearing/cases/";
const JOURNAL: &str = ".loadbearing/journal/";
const PROPOSALS: &str = ".loadbearing/proposals/";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Bundle {
    format: String,
    version: u32,
    files: BTreeMap<String, Content>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Content {
    Text(String),
    /// For bytes that are not UTF-8.
    Base64(String),
}

impl Content {
    fn of(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes)
            .map_or_else(|other| Self::Base64(STANDARD.encode(other.as_bytes())), Self::Text)
    }

    fn into_bytes(self) -> Option<Vec<u8>> {
        match self {
            Self::Text(text) => Some(text.into_bytes()),
            Self::Base64(text) => STANDARD.decode(text).ok(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ExportRequest {
    /// Documents to include beside those that have cases.
    pub files: Vec<String>,
    /// Where to write it. Only an earlier export is replaced.
    pub output: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ExportOutcome {
    pub output: String,
    pub documents: Vec<String>,
    /// What whoever gets the file can read, in a sentence or two.
    pub contents: String,
}

pub async fn export(host: &Host, request: ExportRequest) -> Result<ExportOutcome> {
    let files = &*host.files;
    if request.output.is_empty() {
        return Err(Error::usage("no-output", "The export needs a path. Name the file to write."));
    }
    if files.stat(&request.output)?.is_some() && read_bundle(files, &request.output).is_err() {
        let message = format!("{} exists and is not an earlier export. Name another file.", request.output);
        return Err(Error::input("output-exists", message));
    }
    let state = state_paths(files)?;
    let documents = document_paths(host, &request.files, &state)?;
    if documents.is_empty() && state.is_empty() {
        return Err(Error::input(
            "nothing-to-export",
            "This project has no saved work. Name a document to export.",
        ));
    }
    let mut bundle = Bundle { format: FORMAT.to_owned(), version: VERSION, files: BTreeMap::new() };
    for path in documents.iter().chain(&state) {
        bundle.files.insert(path.clone(), Content::of(store::read_bytes(files, path)?));
    }
    files.write(&request.output, &store::to_json(&bundle))?;
    Ok(ExportOutcome { output: request.output, documents, contents: describe(&bundle) })
}

fn state_paths(files: &dyn Files) -> Result<Vec<String>> {
    let (mut folders, mut found) = (vec![store::DIR.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in files.list(&folder)? {
            let path = format!("{folder}/{}", entry.name);
            // A symlink in a cloned project could otherwise put any file of this machine in the export.
            if rules::is_portable_state(&path) && files.resolve(&path)? == path {
                if entry.is_dir { &mut folders } else { &mut found }.push(path);
            }
        }
    }
    Ok(found)
}

/// The named documents, those that have cases, and the instruction files that any of them imports or refers to.
fn document_paths(host: &Host, named: &[String], state: &[String]) -> Result<Vec<String>> {
    let files = &*host.files;
    let mut found = BTreeSet::new();
    let mut queue: Vec<String> = named.iter().map(|path| path::normalise(path)).collect();
    if let Some(outside) = queue.iter().find(|path| !path::is_inside(path)) {
        let message = format!("{outside} is outside the project. Copy it in, then export again.");
        return Err(Error::input("path-outside", message));
    }
    let present = |path: &String| {
        rules::is_document(host, path)
            && files.stat(path).is_ok_and(|stat| stat.is_some_and(|stat| !stat.is_dir))
    };
    let with_cases = state.iter().filter_map(|path| path.strip_prefix(CASES)?.strip_suffix(".json"));
    queue.extend(with_cases.map(str::to_owned).filter(present));
    while let Some(path) = queue.pop() {
        if !found.insert(path.clone()) {
            continue;
        }
        // Text that does not parse has no imports to follow, but must still be saved.
        let Ok(document) = store::read_document(files, &path) else { continue };
        let imports =
            document.imports().into_iter().map(|import| path::join(path::parent(&path), &import.path));
        let references = Loader { files, path: &path, client: None }.load(&document).on_demand;
        queue.extend(imports.chain(references.into_iter().map(|file| file.path)).filter(present));
    }
    Ok(found.into_iter().collect())
}

fn describe(bundle: &Bundle) -> String {
    let under = |folder| bundle.files.keys().filter_map(move |path| path.strip_prefix(folder));
    let proposals: BTreeSet<_> = under(PROPOSALS).filter_map(|rest| Some(rest.split_once('/')?.0)).collect();
    format!(
        "It holds the full text of {}, with {}, {} and {}. Replies and proposals can quote any file or \
         transcript that a run read. It holds no endpoint setting and no key.",
        count(bundle.files.keys().filter(|path| !rules::is_state(path)).count(), "document"),
        count(under(CASES).count(), "case set"),
        count(proposals.len(), "proposal"),
        count(under(JOURNAL).count(), "saved model call"),
    )
}

fn read_bundle(files: &dyn Files, path: &str) -> Result<Bundle> {
    if files.stat(path)?.is_some_and(|stat| stat.bytes > MAX_BYTES) {
        let message = format!("{path} is over the limit of 256 MiB. Clear the journal, and export it again.");
        return Err(Error::input("project-too-large", message));
    }
    let bundle: Bundle = store::parse_json(&store::read_bytes(files, path)?, path, VERSION)?;
    if bundle.format != FORMAT {
        let message = format!(
            "{path} is not an exported project. Use a file made by `loadbearing export` or the page."
        );
        return Err(Error::input("not-a-project", message));
    }
    Ok(bundle)
}

impl Outcome for ExportOutcome {
    fn text(&self) -> String {
        let documents: String = self.documents.iter().map(|path| format!("  {path}\n")).collect();
        format!("Wrote {}.\n{documents}{}", self.output, self.contents)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ImportRequest {
    pub file: String,
    /// Replace files that differ, keeping a backup of each.
    pub overwrite: bool,
    /// Only say what would happen.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ImportOutcome {
    /// False after a dry run.
    pub written: bool,
    /// New documents.
    pub documents: Vec<String>,
    /// The number of new files under `.loadbearing/`.
    pub state_files: usize,
    /// Files that this project has with other content.
    pub replaced: Vec<String>,
    /// The folder that holds them as they were.
    pub backup: Option<String>,
    /// One sentence for each file that an import may not write.
    pub skipped: Vec<String>,
}

/// The file may come from anyone. It adds instruction files and the tool's own state, and nothing else.
pub async fn import(host: &Host, request: ImportRequest) -> Result<ImportOutcome> {
    let files = &*host.files;
    let bundle = read_bundle(files, &request.file)?;
    let backup = format!("{}/backups/import-{}", store::DIR, host.clock.now_ms());
    let mut transaction = Transaction::begin(files)?;
    let mut outcome = ImportOutcome::default();
    for (path, content) in bundle.files {
        let damaged =
            || Error::input("bad-project", format!("{path:?} is damaged. Export the project again."));
        let bytes = content.into_bytes().ok_or_else(|| damaged().in_file(&request.file))?;
        if let Some(fault) = rules::import_fault(host, &path, &bytes) {
            outcome.skipped.push(format!("{path:?} is left out: {fault}."));
            continue;
        }
        match files.read(&path)? {
            // Two replies to one question are equally good, and ours may already stand in a report.
            Some(ours) if ours == bytes || path.starts_with(JOURNAL) => continue,
            Some(ours) => {
                transaction.write(&format!("{backup}/{path}"), ours);
                outcome.replaced.push(path.clone());
            }
            None if rules::is_state(&path) => outcome.state_files += 1,
            None => outcome.documents.push(path.clone()),
        }
        transaction.write(&path, bytes);
    }
    if request.dry_run {
        return Ok(outcome);
    }
    if !outcome.replaced.is_empty() && !request.overwrite {
        let message = format!(
            "Nothing was imported, since it would replace {}. Add --overwrite to do so and keep backups.",
            outcome.replaced.join(", ")
        );
        return Err(Error::input("import-conflict", message));
    }
    transaction.commit()?;
    Ok(ImportOutcome { written: true, backup: (!outcome.replaced.is_empty()).then_some(backup), ..outcome })
}

impl Outcome for ImportOutcome {
    fn text(&self) -> String {
        let (add, replace) =
            if self.written { ("Added", "Replaced") } else { ("Would add", "Would replace") };
        let (documents, state) = (count(self.documents.len(), "document"), count(self.state_files, "file"));
        let mut text = format!("{add} {documents} and {state} of saved work.");
        for path in &self.documents {
            let _ = write!(text, "\n  {path}");
        }
        for path in &self.replaced {
            let _ = write!(text, "\n{replace} {path}.");
        }
        if let Some(backup) = &self.backup {
            let _ = write!(text, "\nThe earlier versions are in {backup}.");
        }
        for line in &self.skipped {
            let _ = write!(text, "\n{line}");
        }
        text
    }

    fn exit_code(&self) -> u8 {
        u8::from(!self.skipped.is_empty())
    }
}
