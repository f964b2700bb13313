//! `corpus import`, `add`, `tier`, `retire` and `list`.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::commands::Outcome;
use crate::compose::ledger;
use crate::compose::target::project_path;
use crate::corpus::{self, Corpus, Row, Tier};
use crate::diff::printable;
use crate::document::text::{count, excerpt};
use crate::host::Host;
use crate::store::{self, Transaction};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct CorpusRequest {
    pub surface: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct CorpusAddRequest {
    pub surface: String,
    /// A title, or titles joined by ` > `. Blank is the top of the file.
    pub section: String,
    pub text: String,
    pub tier: Tier,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct CorpusTierRequest {
    pub surface: String,
    pub ids: Vec<String>,
    /// Also every entry that holds one of these texts.
    pub matching: Vec<String>,
    pub tier: Tier,
    pub reason: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct CorpusRetireRequest {
    pub surface: String,
    pub ids: Vec<String>,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CorpusEntry {
    pub id: String,
    pub section: Vec<String>,
    pub tier: Tier,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CorpusOutcome {
    pub surface: String,
    pub summary: String,
    /// The entries that were added, moved or retired.
    pub entries: Vec<CorpusEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct CorpusListing {
    pub surface: String,
    pub fingerprint: String,
    /// The live entries, in the order of the full rendering.
    pub entries: Vec<CorpusEntry>,
    /// The full rendering.
    pub text: String,
    pub invariant_bytes: usize,
}

impl CorpusEntry {
    fn line(&self) -> String {
        format!(
            "{} {} {}",
            self.id,
            if self.tier == Tier::Invariant { '!' } else { ' ' },
            excerpt(&self.text)
        )
    }
}

impl Outcome for CorpusOutcome {
    fn text(&self) -> String {
        let shown = self.entries.iter().filter(|_| self.entries.len() <= 10).map(CorpusEntry::line);
        shown.chain([self.summary.clone()]).collect::<Vec<_>>().join("\n")
    }
}

impl Outcome for CorpusListing {
    fn text(&self) -> String {
        let invariants = self.entries.iter().filter(|entry| entry.tier == Tier::Invariant).count();
        let total = format!(
            "\n{} in {} bytes. Marked !: {} in {} bytes.",
            count(self.entries.len(), "block"),
            self.text.len(),
            count(invariants, "invariant"),
            self.invariant_bytes
        );
        printable(&self.entries.iter().map(CorpusEntry::line).chain([total]).collect::<Vec<_>>().join("\n"))
    }
}

pub async fn import(host: &Host, request: CorpusRequest) -> Result<CorpusOutcome> {
    let surface = project_path(&*host.files, &request.surface)?;
    let document = store::read_document(&*host.files, &surface)?;
    if document.blocks().is_empty() {
        return Err(Error::input(
            "empty-surface",
            format!("{surface} is empty. Start its corpus with `loadbearing corpus add`."),
        ));
    }
    let rows = append(host, &surface, "corpus_imported", |corpus, ts| corpus.import(&document, ts))?;
    let summary = match rows.len() {
        0 => format!("The corpus of {surface} has held every block of the file already."),
        added => format!(
            "Imported {} of {surface}. `loadbearing corpus list` shows their ids.",
            count(added, "block")
        ),
    };
    Ok(outcome(surface, rows, summary))
}

pub async fn add(host: &Host, request: CorpusAddRequest) -> Result<CorpusOutcome> {
    let surface = project_path(&*host.files, &request.surface)?;
    let add = |corpus: &mut Corpus, ts: &str| corpus.add(&request.section, &request.text, request.tier, ts);
    let rows = append(host, &surface, "corpus_entry_added", add)?;
    let place = match rows.first().map(|row| row.section.join(" > ")).unwrap_or_default() {
        section if section.is_empty() => "before the first heading".to_owned(),
        section => format!("under {section}"),
    };
    let summary = format!("Added {} {place}.", count(rows.len(), "block"));
    Ok(outcome(surface, rows, summary))
}

pub async fn tier(host: &Host, request: CorpusTierRequest) -> Result<CorpusOutcome> {
    let surface = existing(host, &request.surface)?;
    if request.ids.is_empty() && request.matching.is_empty() {
        return Err(Error::usage(
            "no-entries",
            "Name the entries by their ids, or by their words with --matching.",
        ));
    }
    let set = |corpus: &mut Corpus, ts: &str| {
        let mut ids = request.ids.clone();
        for words in &request.matching {
            ids.extend(corpus.matching(words)?);
        }
        corpus.set_tier(&ids, request.tier, &request.reason, ts)
    };
    let rows = append(host, &surface, "corpus_tier_changed", set)?;
    let tier = if request.tier == Tier::Invariant { "invariant" } else { "compressible" };
    let summary = format!("Made {} {tier}.", count(rows.len(), "block"));
    Ok(outcome(surface, rows, summary))
}

pub async fn retire(host: &Host, request: CorpusRetireRequest) -> Result<CorpusOutcome> {
    let surface = existing(host, &request.surface)?;
    let rows = append(host, &surface, "corpus_entry_retired", |corpus, ts| {
        corpus.retire(&request.ids, &request.reason, ts)
    })?;
    let summary =
        format!("Retired {}. No rendition changes until you compose and commit.", count(rows.len(), "block"));
    Ok(outcome(surface, rows, summary))
}

pub async fn list(host: &Host, request: CorpusRequest) -> Result<CorpusListing> {
    let surface = project_path(&*host.files, &request.surface)?;
    listing(surface.clone(), &Corpus::require(&*host.files, &surface)?)
}

fn listing(surface: String, corpus: &Corpus) -> Result<CorpusListing> {
    let full = corpus.full()?;
    let view = |index: usize| {
        let corpus::Entry { id, section, tier, text, .. } = corpus.entries()[index].clone();
        CorpusEntry { id, section, tier, text }
    };
    Ok(CorpusListing {
        surface,
        fingerprint: corpus.fingerprint.clone(),
        entries: full.order().into_iter().map(view).collect(),
        text: full.document.text().to_owned(),
        invariant_bytes: corpus.floor().len(),
    })
}

fn existing(host: &Host, surface: &str) -> Result<String> {
    let surface = project_path(&*host.files, surface)?;
    Corpus::require(&*host.files, &surface).map(|_| surface)
}

/// Appends the rows that `change` makes, and one event, under the project's lock.
fn append(
    host: &Host,
    surface: &str,
    event: &str,
    change: impl Fn(&mut Corpus, &str) -> Result<Vec<Row>>,
) -> Result<Vec<Row>> {
    let (files, ts) = (&*host.files, host.timestamp());
    if files.stat(store::DIR)?.is_none() {
        // Taking the lock makes the state folder, which a failure should not leave behind.
        change(&mut Corpus::default(), &ts)?;
    }
    let mut transaction = Transaction::begin(files)?;
    let rows = change(&mut Corpus::load(files, surface)?.unwrap_or_default(), &ts)?;
    if !rows.is_empty() {
        transaction.append(&corpus::path(surface), &rows.iter().map(store::to_line).collect::<String>())?;
        let ids: Vec<&String> = rows.iter().map(|row| row.retires.as_ref().unwrap_or(&row.id)).collect();
        ledger::log(host, &mut transaction, event, [json!({ "surface": surface, "ids": ids })])?;
        transaction.commit()?;
    }
    Ok(rows)
}

fn outcome(surface: String, rows: Vec<Row>, summary: String) -> CorpusOutcome {
    let view = |Row { id, section, tier, text, retires, .. }| CorpusEntry {
        id: retires.unwrap_or(id),
        section,
        tier,
        text,
    };
    CorpusOutcome { surface, summary, entries: rows.into_iter().map(view).collect() }
}
