//! Everything that `check` says about one file.

use std::cell::RefCell;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::clients::{self, Client, CutSection, FileKind, LimitUse, Loaded, Loading, SectionSize};
use super::duplicates::{self, Rules};
use super::notice::{self, Notice};
use super::reading::{self, Passage};
use super::{Finding, finding, header, silence};
use crate::document::{Document, Size, tokens_estimate};
use crate::host::{Files, MemoryFiles, path};
use crate::store;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CheckedFile {
    pub path: String,
    pub size: Size,
    /// Without those that a comment silences.
    pub findings: Vec<Finding>,
    pub notices: Vec<Notice>,
    /// One for each client that loads the file.
    pub loads: Vec<ClientLoad>,
    pub limits: Vec<LimitUse>,
    pub sections: Vec<SectionSize>,
}

/// What a file costs in one client, with its imports and without what the client drops.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ClientLoad {
    pub client: Client,
    pub tokens_always: usize,
    pub tokens_on_demand: usize,
    /// Sections that the client does not read to their end.
    pub cut_sections: Vec<CutSection>,
}

/// Checks one file. `files` is its project; without one, nothing is said about other files.
pub fn inspect(
    files: Option<&dyn Files>,
    file: &str,
    document: &Document,
    client: Option<Client>,
) -> CheckedFile {
    Inspector::new(files, client).inspect(file, document)
}

/// Checks many files, reading those that they have in common once.
pub struct Inspector<'a> {
    files: Option<&'a dyn Files>,
    client: Option<Client>,
    companions: HashMap<String, Option<Rules>>,
    existing: RefCell<HashMap<String, bool>>,
}

impl<'a> Inspector<'a> {
    pub fn new(files: Option<&'a dyn Files>, client: Option<Client>) -> Self {
        Self { files, client, companions: HashMap::new(), existing: RefCell::default() }
    }

    pub fn inspect(&mut self, file: &str, document: &Document) -> CheckedFile {
        let lower = document.text().to_ascii_lowercase();
        let passages = reading::read(document, &lower);
        let mut findings = finding::in_passages(document, &lower, &passages);
        findings.retain(|finding| !finding.silenced);

        let size = document.size();
        let (mut loads, mut notices, mut imported) = (Vec::new(), Vec::new(), Vec::new());
        for (client, loading) in self.readers(file, document) {
            let loaded = self.loaded(client, file, document);
            loads.push(load(client, loading, file, document, size, loaded.as_ref()));
            if let Some(loaded) = loaded {
                notices.extend(notice::cut(client, document, &loaded));
                imported.extend(loaded.imports.into_iter().map(|import| import.path));
            }
        }
        let limits: Vec<LimitUse> =
            clients::limits(file, self.client).iter().map(|limit| limit.measure(document)).collect();
        if !loads.is_empty() || FileKind::of(file).is_none() {
            notices.extend(limits.iter().filter_map(notice::over_advice));
        } else {
            notices.extend(FileKind::of(file).and_then(|kind| notice::not_loaded(kind, self.client)));
        }
        notices.extend(self.about_content(file, document, &passages));
        notices.extend(self.duplicates(file, document, &passages, imported));

        let everywhere = silence::in_file(document);
        notices.retain(|notice| {
            let code = notice.code.code();
            !everywhere.covers(code)
                && !notice.block.is_some_and(|at| silence::at_block(document, at).covers(code))
        });
        notices.sort_by_key(|notice| notice.line);
        let sections = clients::section_sizes(document);
        CheckedFile { path: file.to_owned(), size, findings, notices, loads, limits, sections }
    }

    /// The clients that load the file. One that no client would find by itself was named by the
    /// user, and is taken as loaded by the client that they named or that its name points to.
    fn readers(&self, file: &str, document: &Document) -> Vec<(Client, Loading)> {
        if FileKind::of(file).is_none() {
            let kind = FileKind::resembling(file);
            let loading = if kind == Some(FileKind::Skill) { Loading::OnDemand } else { Loading::Always };
            let client = self.client.or(kind.and_then(FileKind::client));
            return client.map(|client| (client, loading)).into_iter().collect();
        }
        let exists = |file: &str| {
            let look = || self.files.is_some_and(|files| matches!(files.stat(file), Ok(Some(_))));
            *self.existing.borrow_mut().entry(file.to_owned()).or_insert_with(look)
        };
        let asked = Client::ALL.into_iter().filter(|client| self.client.is_none_or(|asked| asked == *client));
        asked.filter_map(|client| Some((client, client.loading(file, document, &exists)?))).collect()
    }

    /// `None` where the client loads the file just as it is.
    fn loaded(&self, client: Client, file: &str, document: &Document) -> Option<Loaded> {
        let is_verbatim = matches!(client, Client::Cursor | Client::Copilot)
            || FileKind::resembling(file) == Some(FileKind::Skill);
        (!is_verbatim)
            .then(|| clients::loaded(client, file, document, self.files.unwrap_or(&MemoryFiles::default())))
    }

    fn about_content(&self, file: &str, document: &Document, passages: &[Passage]) -> Vec<Notice> {
        let kind = FileKind::resembling(file);
        let mut notices: Vec<Notice> = notice::nested_fences(document).collect();
        notices.extend(notice::encoding(document));
        notices.extend(notice::not_english(document, passages));
        if kind == Some(FileKind::Skill) {
            notices.extend(notice::skill_header(file, document));
        }
        let may_import = self.client.is_none_or(|client| client.import_depth() > 0)
            && matches!(
                kind,
                None | Some(FileKind::Agents | FileKind::Claude | FileKind::ClaudeRule | FileKind::Gemini)
            );
        if let Some(files) = self.files.filter(|_| may_import) {
            notices.extend(notice::missing_imports(file, document, files));
        }
        notices
    }

    fn duplicates(
        &mut self,
        file: &str,
        document: &Document,
        passages: &[Passage],
        imported: Vec<String>,
    ) -> Vec<Notice> {
        let Some(files) = self.files else { return duplicates::notices(document, passages, &[]) };
        let mut names = imported;
        names.extend(loaded_before(file, files));
        for name in &names {
            if !self.companions.contains_key(name) {
                let is_same = files.resolve(name).ok() == files.resolve(file).ok();
                if is_same {
                    continue;
                }
                self.companions
                    .insert(name.clone(), store::read_document(files, name).ok().as_ref().map(Rules::of));
            }
        }
        let rules = |name| Some((String::as_str(name), self.companions.get(name)?.as_ref()?));
        duplicates::notices(document, passages, &names.iter().filter_map(rules).collect::<Vec<_>>())
    }
}

/// The files that are already in context whenever this one loads.
fn loaded_before(file: &str, files: &dyn Files) -> Vec<String> {
    let fixed: &[&str] = match FileKind::of(file) {
        Some(FileKind::Claude) if file == "CLAUDE.local.md" => &["CLAUDE.md"],
        Some(kind @ (FileKind::Agents | FileKind::AgentsOverride | FileKind::Claude | FileKind::Gemini)) => {
            return kind.client().map_or(Vec::new(), |client| clients::chain(client, file, files));
        }
        _ if !path::is_inside(file) => &[],
        Some(FileKind::ClaudeRule) => &["CLAUDE.md"],
        Some(FileKind::CursorRule | FileKind::CursorLegacy | FileKind::Copilot) => &["AGENTS.md"],
        Some(FileKind::CopilotScoped) => &["AGENTS.md", ".github/copilot-instructions.md"],
        _ => &[],
    };
    fixed.iter().map(|name| (*name).to_owned()).collect()
}

fn load(
    client: Client,
    loading: Loading,
    file: &str,
    document: &Document,
    size: Size,
    loaded: Option<&Loaded>,
) -> ClientLoad {
    let tokens = loaded.map_or(size.tokens_estimate, |loaded| tokens_estimate(&loaded.text));
    let tokens_always = match loading {
        Loading::Always => tokens,
        Loading::OnDemand if FileKind::resembling(file) == Some(FileKind::Skill) => {
            let listed = ["name", "description"].iter().filter_map(|key| header::value(document, key));
            tokens_estimate(&listed.collect::<String>()).min(tokens)
        }
        Loading::OnDemand => 0,
    };
    let cut_sections = loaded.map_or(Vec::new(), |loaded| loaded.cut_sections.clone());
    ClientLoad { client, tokens_always, tokens_on_demand: tokens - tokens_always, cut_sections }
}
