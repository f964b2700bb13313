//! Outcomes that `learn` reads out of transcripts.

use std::collections::BTreeSet;

use super::{LEARNED, Observation, Severity, Signal, VERSION};
use crate::document::{Document, sha256};
use crate::host::{Files, time};
use crate::{Result, store};

/// Irrelevant and unclassified negatives say nothing about a rule, and have no variant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    Positive,
    Harm,
    NonCompliance,
}

/// What one transcript showed about one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Analysed {
    /// The transcript's id, or its family's, since a build counts once.
    pub build: String,
    /// When the agent ran.
    pub at_ms: i64,
    /// A block's index, the finding, and the redacted quote that shows it.
    pub findings: Vec<(usize, Finding, String)>,
}

/// Replaces what these transcripts were said to show about the file's present blocks. Lines about
/// blocks that have since changed stay, because tracking compares before with after.
pub fn feed(files: &dyn Files, path: &str, document: &Document, transcripts: &[Analysed]) -> Result<()> {
    let lock = format!("{LEARNED}.lock");
    store::prepare(files, &lock)?;
    let _lock = files.lock(&lock)?;
    let builds: BTreeSet<&str> = transcripts.iter().map(|transcript| transcript.build.as_str()).collect();
    let blocks: BTreeSet<&str> = (0..document.blocks().len()).map(|block| document.block_id(block)).collect();
    let is_replaced = |line: &Observation| {
        line.path == path
            && builds.contains(line.build.as_str())
            && blocks.contains(line.block.as_deref().unwrap_or(""))
    };
    let stored = store::read_lines::<Observation>(files, LEARNED, VERSION)?.records;
    let mut lines: Vec<_> =
        stored.into_iter().map(|(_, line)| line).filter(|line| !is_replaced(line)).collect();
    for transcript in transcripts {
        let known = transcript.findings.iter().filter(|(block, ..)| *block < document.blocks().len());
        lines.extend(known.map(|(block, finding, quote)| Observation {
            version: Some(VERSION),
            build: transcript.build.clone(),
            at: time::format(transcript.at_ms),
            path: path.to_owned(),
            signal: if *finding == Finding::Positive { Signal::Honored } else { Signal::Violation },
            block: Some(document.block_id(*block).to_owned()),
            hash: Some(sha256(document.block_text(*block))),
            severity: (*finding == Finding::Harm).then_some(Severity::Blocking),
            role: Some("author".to_owned()),
            ignored: (*finding == Finding::NonCompliance).then_some(true),
            quote: Some(quote.clone()),
            learned: Some(true),
            ..Observation::default()
        }));
    }
    store::write(files, LEARNED, lines.iter().map(store::to_line).collect::<String>().as_bytes())
}
