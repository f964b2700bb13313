//! Lists the transcripts that belong to a project, reading no further than each one's first prompt.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::family::Families;
use super::locations::{Walk, gemini_project, is_database};
use super::read::{Extent, read};
use super::repository::Repository;
use super::sample::sample;
use super::{DAY_MS, Header, RepositoryTie, TranscriptClient, TranscriptEnvironment};
use crate::host::{Host, path};
use crate::{Error, Result};

const LINE_FILES: &[&str] = &[".jsonl", ".jsonl.zst"];
const ALL_FILES: &[&str] = &[".jsonl", ".jsonl.zst", ".ndjson", ".json"];

/// Which transcripts to read.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct TranscriptFilter {
    /// Files or folders to read in place of the clients' own folders.
    pub from: Vec<String>,
    /// Empty for all.
    pub clients: Vec<TranscriptClient>,
    /// Runs idle for longer are left out; 0 keeps all.
    pub since_days: u32,
    pub limit: usize,
    /// Changes which runs are drawn when there are more than `limit`.
    pub salt: String,
    /// Leaves out runs whose tie to the repository is a guess.
    pub strict: bool,
    pub any_project: bool,
    pub environment: TranscriptEnvironment,
}

impl Default for TranscriptFilter {
    fn default() -> Self {
        Self {
            from: Vec::new(),
            clients: Vec::new(),
            since_days: 30,
            limit: 100,
            salt: String::new(),
            strict: false,
            any_project: false,
            environment: TranscriptEnvironment::default(),
        }
    }
}

/// What became of each file, and what was skipped inside those that were read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct TranscriptCounts {
    pub files: usize,
    pub too_old: usize,
    pub other_projects: usize,
    pub other_clients: usize,
    pub own_calls: usize,
    pub duplicates: usize,
    pub not_transcripts: usize,
    pub unreadable: usize,
    pub not_sampled: usize,
    pub too_short: usize,
    pub torn_lines: usize,
    pub unknown_records: usize,
}

impl TranscriptCounts {
    /// Whether there were files, and every one was unreadable or in no known format.
    pub fn all_failed(&self) -> bool {
        self.files > 0 && self.not_transcripts + self.unreadable == self.files
    }

    /// Each count that is not zero, in words.
    pub fn skipped(&self) -> Vec<String> {
        let counts = [
            (self.too_old, "too old (--since)"),
            (self.other_projects, "not tied to this repository (--any-project)"),
            (self.other_clients, "from other clients (--client)"),
            (self.own_calls, "made by loadbearing itself"),
            (self.duplicates, "duplicated"),
            (self.not_transcripts, "in no known format"),
            (self.unreadable, "unreadable"),
            (self.not_sampled, "outside the sample (--limit)"),
            (self.too_short, "too short"),
            (self.torn_lines, if self.torn_lines == 1 { "torn line" } else { "torn lines" }),
            (
                self.unknown_records,
                if self.unknown_records == 1 { "unknown record" } else { "unknown records" },
            ),
        ];
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect()
    }
}

#[derive(Debug, Clone)]
pub struct Listed {
    pub file: String,
    pub header: Header,
    pub tie: RepositoryTie,
    /// Where it ran, relative to the repository.
    pub folder: String,
    pub active_ms: Option<i64>,
    pub sampled: bool,
}

#[derive(Default)]
pub struct Discovery {
    /// Most recently active first.
    pub listed: Vec<Listed>,
    pub counts: TranscriptCounts,
    pub(super) families: Families,
}

pub fn discover(host: &Host, filter: &TranscriptFilter) -> Result<Discovery> {
    if filter.limit == 0 {
        return Err(Error::usage(
            "bad-limit",
            "A limit of 0 transcripts leaves nothing to read. Use 1 or more.",
        ));
    }
    let mut found = Discovery::default();
    let mut repository = Repository::open(host, filter.environment.project.as_deref().unwrap_or_default());
    let mut identities = BTreeSet::new();
    for file in candidates(host, filter, &mut found.counts)? {
        if host.cancel.requested() {
            return Err(Error::cancelled());
        }
        found.counts.files += 1;
        match list(host, filter, &file, &mut repository, &mut found.counts) {
            Ok(Some(run)) if !identities.insert(run.header.identity()) => found.counts.duplicates += 1,
            Ok(run) => found.listed.extend(run),
            Err(fault) => skip_unreadable(host, &fault, &mut found.counts),
        }
    }
    found.listed.iter().for_each(|run| found.families.link(&run.header));
    found.listed.sort_by_cached_key(|run| (std::cmp::Reverse(run.active_ms), run.header.identity()));
    sample(&mut found.listed, filter.limit, &filter.salt, host.clock.now_ms());
    found.counts.not_sampled = found.listed.len().saturating_sub(filter.limit);
    Ok(found)
}

pub(super) fn skip_unreadable(host: &Host, fault: &Error, counts: &mut TranscriptCounts) {
    counts.unreadable += 1;
    host.warn(format!("Skipped: {fault}"));
}

/// Where one run has several files, the one to prefer comes first.
fn candidates(host: &Host, filter: &TranscriptFilter, counts: &mut TranscriptCounts) -> Result<Vec<String>> {
    use TranscriptClient::{Claude, Codex, Gemini, Opencode, Pi};
    let (files, mut walk) = (&*host.files, Walk::default());
    for named in &filter.from {
        let missing = || {
            Error::input(
                "file-missing",
                format!("{named} does not exist. Name a transcript or a folder of them."),
            )
        };
        let stat = files.stat(named)?.ok_or_else(missing)?;
        if stat.is_dir {
            walk.folder(files, named, ALL_FILES, 0);
        } else if is_database(path::file_name(named)) {
            let message =
                format!("{named} is a database, which only the command line reads. Use `opencode export`.");
            return Err(Error::input("transcript-database", message));
        } else {
            walk.found.push(named.clone());
        }
    }
    for client in [Claude, Codex, Gemini, Pi, Opencode] {
        if filter.from.is_empty() && filter.wants(client) {
            for folder in filter.environment.folders(files, client) {
                walk.folder(files, &folder, if client == Gemini { ALL_FILES } else { LINE_FILES }, 0);
            }
        }
    }
    counts.files += walk.faults.len();
    walk.faults.iter().for_each(|fault| skip_unreadable(host, fault, counts));
    walk.found.sort_by_key(|file| (file.contains("archived_sessions/"), !file.ends_with(".jsonl")));
    Ok(walk.found)
}

impl TranscriptFilter {
    fn wants(&self, client: TranscriptClient) -> bool {
        self.clients.is_empty() || self.clients.contains(&client)
    }

    /// A folder that the user named is trusted, except for runs known to be another project's.
    fn accepts(&self, tie: RepositoryTie) -> bool {
        self.any_project
            || match tie {
                RepositoryTie::Worktree | RepositoryTie::Clone | RepositoryTie::Remote => true,
                RepositoryTie::Guess => !self.strict,
                RepositoryTie::Unknown => !self.strict && !self.from.is_empty(),
                RepositoryTie::Elsewhere => false,
            }
    }
}

fn list(
    host: &Host,
    filter: &TranscriptFilter,
    file: &str,
    repository: &mut Repository,
    counts: &mut TranscriptCounts,
) -> Result<Option<Listed>> {
    let skip = |count: &mut usize| {
        *count += 1;
        Ok(None)
    };
    let is_named = filter.from.iter().any(|named| named == file);
    let stat = host.files.stat(file)?;
    // Files held in memory have no time of their own.
    let modified = stat.map(|stat| stat.modified_ms).filter(|ms| *ms > 0);
    let oldest = host.clock.now_ms() - i64::from(filter.since_days) * DAY_MS;
    if !is_named && filter.since_days > 0 && modified.is_some_and(|ms| ms < oldest) {
        return skip(&mut counts.too_old);
    }
    let Some(mut header) = read(&*host.files, file, Extent::Head)?.map(|head| head.header) else {
        if stat.is_some_and(|stat| stat.bytes > 0) && (is_named || !file.ends_with(".json")) {
            host.warn(format!(
                "Skipped: {file} has no record in a known format. docs/transcripts.md lists them."
            ));
        }
        return skip(&mut counts.not_transcripts);
    };
    if header.client == TranscriptClient::Gemini {
        header.cwd = gemini_project(&*host.files, file);
    }
    if !filter.wants(header.client) {
        return skip(&mut counts.other_clients);
    }
    if header.own_call {
        return skip(&mut counts.own_calls);
    }
    let (tie, folder) = repository.place(&header);
    if !is_named && !filter.accepts(tie) {
        return skip(&mut counts.other_projects);
    }
    let active_ms = modified.or(header.started_ms);
    Ok(Some(Listed { file: file.to_owned(), header, tie, folder, active_ms, sampled: false }))
}
