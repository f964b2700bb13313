//! Appending one outcome.

use std::rc::Rc;

use serde::Deserialize;

use crate::commands::Outcome;
use crate::document::text::excerpt;
use crate::evidence::{self, Artifact, Instruction, Observation, Severity, Signal};
use crate::evolve as workflow;
use crate::host::{Host, time};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct RecordOutcomeRequest {
    pub build: String,
    pub path: String,
    pub signal: Option<Signal>,
    /// An id or a unique excerpt.
    pub block: Option<String>,
    /// Now if absent.
    pub at: Option<String>,
    /// The instruction's present hash if absent.
    pub hash: Option<String>,
    pub severity: Option<Severity>,
    pub verdict: Option<String>,
    pub role: Option<String>,
    pub step: Option<String>,
    pub adversarial: Option<bool>,
    pub external: Option<bool>,
    pub ignored: Option<bool>,
    pub quote: Option<String>,
}

pub async fn record(host: &Host, request: RecordOutcomeRequest) -> Result<Observation> {
    let named = !request.build.trim().is_empty() && !request.path.trim().is_empty();
    let Some(signal) = request.signal.filter(|_| named) else {
        return Err(Error::usage(
            "incomplete-outcome",
            "An outcome needs a path, a build and a signal. Give all three.",
        ));
    };
    let at_ms = request.at.as_deref().map(workflow::parse_time).transpose()?.unwrap_or(host.clock.now_ms());
    if at_ms > host.clock.now_ms() + evidence::CLOCK_SKEW_MS {
        let message =
            "That time is in the future, and every other outcome would be aged from it. Correct it.";
        return Err(Error::input("bad-time", message));
    }
    let instruction = named_instruction(host, &request.path, request.block.as_deref())?;
    let line = Observation {
        version: Some(evidence::VERSION),
        build: request.build,
        at: time::format(at_ms),
        path: instruction.path().to_owned(),
        signal,
        block: instruction.block_id().map(str::to_owned),
        hash: request.hash.or(instruction.hash().map(str::to_owned)),
        severity: request.severity,
        verdict: request.verdict,
        role: request.role,
        step: request.step,
        adversarial: request.adversarial,
        external: request.external,
        ignored: request.ignored,
        quote: request.quote,
        learned: None,
    };
    evidence::append(&*host.files, &line)?;
    Ok(line)
}

fn named_instruction(host: &Host, path: &str, block: Option<&str>) -> Result<Instruction> {
    let artifact = Rc::new(Artifact::read(&*host.files, path));
    if !artifact.exists {
        return Err(Error::input(
            "file-missing",
            format!("{path} is not a file in this project. Check the path."),
        ));
    }
    let find = |name: &str| {
        let message = || {
            format!(
                "No single block of {path} matches {:?}. Quote words that stand in one block only.",
                excerpt(name)
            )
        };
        artifact.find_block(name).ok_or_else(|| Error::input("unknown-block", message()))
    };
    let block = block.map(find).transpose()?;
    Ok(Instruction::new(artifact, block))
}

impl Outcome for Observation {
    fn text(&self) -> String {
        let block = self.block.as_ref().map(|block| format!("#{block}")).unwrap_or_default();
        format!("Recorded for {}{block} in build {}.", self.path, self.build)
    }
}
