//! `compose status`: where each consumer of a surface stands.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::commands::Outcome;
use crate::compose::retention::text_hash;
use crate::compose::settings::{self, Setpoint};
use crate::compose::target::{Provenance, Target, project_path, read_if_present};
use crate::corpus::Corpus;
use crate::document::text::count;
use crate::host::{Files, Host};

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct ComposeStatusRequest {
    pub surface: String,
    /// `None` is every consumer that the config declares, and a missing corpus is then no error.
    pub consumer: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ComposeStatus {
    pub surface: String,
    /// `None` if there is no corpus.
    pub corpus_entry_count: Option<usize>,
    pub consumers: Vec<ConsumerStatus>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ConsumerStatus {
    pub consumer: String,
    pub setpoint: Setpoint,
    pub budget: usize,
    pub output: String,
    /// The path and the size of the staged candidate.
    pub candidate: Option<String>,
    pub candidate_bytes: Option<usize>,
    pub committed: Option<Provenance>,
    /// Since the last commit.
    pub corpus_changed: bool,
    /// Whether the output file holds the committed rendition.
    pub applied: bool,
    /// The same in sentences.
    pub notes: Vec<String>,
}

impl Outcome for ComposeStatus {
    fn text(&self) -> String {
        let surface = &self.surface;
        let mut text = match self.corpus_entry_count {
            Some(entries) => format!("The corpus of {surface} has {}.\n", count(entries, "live block")),
            None => return format!("{surface} has no corpus. Make one with `loadbearing corpus import`."),
        };
        if self.consumers.is_empty() {
            text += "No consumer is declared. Run compose with --consumer and --setpoint.";
        }
        for ConsumerStatus { consumer, setpoint, budget, output, notes, .. } in &self.consumers {
            text += &format!("\n{consumer}: {}, at most {budget} bytes, for {output}\n", setpoint.name());
            notes.iter().for_each(|note| text += &format!("  {note}\n"));
        }
        text
    }
}

pub async fn status(host: &Host, request: ComposeStatusRequest) -> Result<ComposeStatus> {
    let files = &*host.files;
    let surface = project_path(files, &request.surface)?;
    let corpus_entry_count = Corpus::load(files, &surface)?.map(|corpus| corpus.live().count());
    let names: Vec<String> = match request.consumer {
        Some(consumer) => vec![consumer],
        None if corpus_entry_count.is_none() => Vec::new(),
        None => settings::declared(files, &surface)?.into_keys().collect(),
    };
    let consumers = names
        .iter()
        .map(|name| consumer(files, Target::open(files, &surface, name)?))
        .collect::<Result<_>>()?;
    Ok(ComposeStatus { surface, corpus_entry_count, consumers })
}

fn consumer(files: &dyn Files, target: Target) -> Result<ConsumerStatus> {
    let (committed, candidate) =
        (target.provenance(files)?, read_if_present(files, &target.candidate_path())?);
    let rendition = committed.as_ref().map(|last| &last.rendition_fingerprint);
    let output_hash = read_if_present(files, &target.output)?.as_ref().map(text_hash);
    let applied = rendition.is_some() && output_hash.as_ref() == rendition;
    let corpus_changed =
        committed.as_ref().is_some_and(|last| last.corpus_fingerprint != target.corpus.fingerprint);

    let mut notes = Vec::new();
    if let Some(last) = &committed {
        let (output, entries) = (&target.output, target.corpus.live().count());
        notes.push(format!(
            "Committed at {} by {}; behaviour {}.",
            last.committed_ts,
            last.attestor,
            last.behavior.name()
        ));
        notes.push(match corpus_changed {
            true => format!(
                "The corpus has changed since: {} then, {entries} now.",
                count(last.corpus_entry_count, "live block")
            ),
            false => "The corpus has not changed since.".to_owned(),
        });
        notes.push(match (applied, output_hash == last.output_fingerprint) {
            (true, _) => format!("{output} holds this rendition."),
            (_, true) => format!("{output} does not hold it yet. Review and apply its proposal."),
            _ => format!(
                "{output} has been edited since. Import it again to add the new blocks to the corpus."
            ),
        });
    } else {
        notes.push("Nothing is committed.".to_owned());
    }
    let candidate_bytes = candidate.as_ref().map(|candidate| candidate.lf_text().len());
    if let Some(bytes) = candidate_bytes.filter(|_| candidate.as_ref().map(text_hash).as_ref() != rendition) {
        notes.push(format!("A candidate of {bytes} bytes is staged."));
    }
    Ok(ConsumerStatus {
        budget: target.budget(),
        candidate: candidate.map(|_| target.candidate_path()),
        consumer: target.consumer,
        setpoint: target.setpoint,
        output: target.output,
        candidate_bytes,
        committed,
        corpus_changed,
        applied,
        notes,
    })
}
