//! Running one version on one case. The runner is never told what is checked, or which side it is.

use std::cell::Cell;

use async_lock::Semaphore;
use serde::{Deserialize, Serialize};

use super::{DocumentVersion, OnDemandFile, RunRecord, SelfReport};
use crate::cases::Case;
use crate::document::text;
use crate::host::{Host, ProcessRequest, ProgressEvent, path};
use crate::model::{self, Models, Prompt, Role, schema};
use crate::{Error, Result};

/// How many times a runner may ask for more files.
pub const MAX_READS: usize = 2;
/// Each holds a copy of the repository, and may build it.
const AGENTS_AT_ONCE: usize = 4;
/// Characters kept of an agent's output, and of its diff.
const AGENT_TEXT_LIMIT: usize = 40_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wrapper {
    Skill,
    AlwaysLoaded,
}

impl Wrapper {
    pub fn for_path(path: &str) -> Self {
        let is_skill = path::file_name(path).to_lowercase().ends_with("skill.md");
        if is_skill { Self::Skill } else { Self::AlwaysLoaded }
    }
}

/// The user's own agent, for executed behaviour in place of stated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Agent {
    /// A shell command that reads the task on standard input.
    pub command: String,
    /// For one run; 900 if absent.
    #[serde(default)]
    pub timeout_seconds: Option<u32>,
}

pub struct Runner<'a> {
    host: &'a Host,
    models: &'a Models,
    wrapper: Wrapper,
    agent: Option<Agent>,
    agent_slots: Semaphore,
    agent_failed: Cell<bool>,
    runs: Cell<usize>,
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    files_to_read: Vec<String>,
    output_produced: String,
    steps_followed: Vec<String>,
    steps_skipped: Vec<String>,
    ambiguities_hit: Vec<String>,
    improvisations: Vec<String>,
    wanted_to_deviate: Vec<String>,
    gates_hit: Vec<String>,
}

impl<'a> Runner<'a> {
    pub fn new(host: &'a Host, models: &'a Models, wrapper: Wrapper) -> Self {
        let agent_slots = Semaphore::new(AGENTS_AT_ONCE);
        Self {
            host,
            models,
            wrapper,
            agent: None,
            agent_slots,
            agent_failed: Cell::new(false),
            runs: Cell::new(0),
        }
    }

    pub(super) fn with_agent(self, agent: Option<Agent>) -> Self {
        if agent.is_some() {
            let message = "Your agent runs in a throwaway copy of the repository. A copy is not a sandbox: the \
                           agent keeps your permissions, network and credentials, and spending caps do not count it.";
            self.host.progress.emit(ProgressEvent::Warning { message: message.to_owned() });
        }
        Self { agent, ..self }
    }

    pub fn agent(&self) -> Option<&Agent> {
        self.agent.as_ref()
    }

    /// Runs so far, replayed ones included. A run that opens files takes several calls and counts once.
    pub fn runs(&self) -> usize {
        self.runs.get()
    }

    /// Runs with the same arm and sample share one journalled reply.
    pub async fn run(
        &self,
        version: &DocumentVersion,
        case: &Case,
        arm: &str,
        sample: u32,
    ) -> Result<RunRecord> {
        match &self.agent {
            Some(agent) => self.execute(agent, version, case).await,
            None => self.state(version, case, arm, sample).await,
        }
    }

    async fn state(
        &self,
        version: &DocumentVersion,
        case: &Case,
        arm: &str,
        sample: u32,
    ) -> Result<RunRecord> {
        let ask = async |opened: &[&OnDemandFile]| {
            let prompt = self.prompt(version, case, opened).arm(arm).sample(sample);
            let has_output = |reply: &Reply| match reply.output_produced.trim() {
                "" => Err("`output_produced` is empty.".to_owned()),
                _ => Ok(()),
            };
            self.models.ask::<Reply>(&prompt, has_output).await
        };
        let mut answer = ask(&[]).await?;
        self.runs.set(self.runs.get() + 1);
        let input_tokens = answer.input_tokens;
        let mut files_asked = answer.value.files_to_read.clone();
        let mut opened: Vec<&OnDemandFile> = Vec::new();
        for _ in 0..MAX_READS {
            let asked = |file: &OnDemandFile| {
                answer.value.files_to_read.iter().any(|name| names(version, name, file))
            };
            let before = opened.len();
            opened = version.on_demand.iter().filter(|file| opened.contains(file) || asked(file)).collect();
            if opened.len() == before {
                break;
            }
            answer = ask(&opened).await?;
            let mut more = answer.value.files_to_read.clone();
            more.retain(|name| !files_asked.contains(name));
            files_asked.extend(more);
        }
        let reply = answer.value;
        let self_report = SelfReport {
            output_produced: reply.output_produced,
            steps_followed: reply.steps_followed,
            steps_skipped: reply.steps_skipped,
            ambiguities_hit: reply.ambiguities_hit,
            improvisations: reply.improvisations,
            wanted_to_deviate: reply.wanted_to_deviate,
            gates_hit: reply.gates_hit,
        };
        Ok(RunRecord {
            self_report,
            files_read: opened.iter().map(|file| file.path.clone()).collect(),
            input_tokens,
            files_asked,
        })
    }

    fn prompt(&self, version: &DocumentVersion, case: &Case, opened: &[&OnDemandFile]) -> Prompt {
        let (wrapper, label) = match self.wrapper {
            Wrapper::Skill => (include_str!("runner-skill.md"), "skill"),
            Wrapper::AlwaysLoaded => (include_str!("runner-standing.md"), "file"),
        };
        let document = model::fence(label, &version.loaded_text().replace("\r\n", "\n"));
        let mut request = model::fence("request", &case.input);
        if !case.gate_responses.is_empty() {
            request += &format!("\n\n{}", model::fence("scripted-answers", &scripted_answers(case)));
        }
        for file in opened {
            let name = path::relative(path::parent(&version.path), &file.path);
            request += &format!(
                "\n\nYou opened {name}:\n{}",
                model::fence("opened", &file.text.replace("\r\n", "\n"))
            );
        }
        let list = || schema::array(schema::string());
        let reply = schema::object(&[
            ("files_to_read", list()),
            ("output_produced", schema::string()),
            ("steps_followed", list()),
            ("steps_skipped", list()),
            ("ambiguities_hit", list()),
            ("improvisations", list()),
            ("wanted_to_deviate", list()),
            ("gates_hit", list()),
        ]);
        let shared = format!("{wrapper}\n{}\n{document}", include_str!("runner.md"));
        Prompt::new(Role::Runner, shared, request, reply).max_tokens(8_000)
    }

    async fn execute(&self, agent: &Agent, version: &DocumentVersion, case: &Case) -> Result<RunRecord> {
        let _slot = self.agent_slots.acquire().await;
        if self.host.cancel.requested() || self.agent_failed.get() {
            return Err(Error::cancelled());
        }
        let target = self.host.files.resolve(&version.path)?;
        if !path::is_inside(&target) {
            let message = format!(
                "{} is outside the project, so no copy can hold it. Run from its repository.",
                version.path
            );
            return Err(Error::usage("agent-outside-project", message));
        }
        let mut workspace = vec![(target, (!version.text.is_empty()).then(|| version.text.clone()))];
        workspace.extend(version.on_demand.iter().map(|file| (file.path.clone(), Some(file.text.clone()))));
        let mut stdin = case.input.clone();
        if !case.gate_responses.is_empty() {
            stdin += &format!(
                "\n\nShould you need to ask me something, these are my answers:\n{}",
                scripted_answers(case)
            );
        }
        let seconds = agent.timeout_seconds.unwrap_or(900);
        let (command, timeout_ms) = (agent.command.clone(), seconds.saturating_mul(1000));
        let output = self
            .host
            .process
            .run(ProcessRequest { command, stdin, timeout_ms, workspace: Some(workspace) })
            .await?;
        self.runs.set(self.runs.get() + 1);

        let fault = match output.status {
            _ if output.timed_out => format!("ran past its limit of {seconds} s. Raise --agent-timeout"),
            Some(0) if output.stdout.trim().is_empty() && output.diff.is_empty() => {
                "printed nothing and changed nothing. Check that it reads the task on standard input"
                    .to_owned()
            }
            Some(0) => {
                let changes = if output.diff.is_empty() {
                    "(none)".to_owned()
                } else {
                    text::clip(&output.diff, AGENT_TEXT_LIMIT)
                };
                let said = text::clip(output.stdout.trim(), AGENT_TEXT_LIMIT);
                let output_produced = format!("{said}\n\nChanges to the repository:\n{changes}");
                return Ok(RunRecord {
                    self_report: SelfReport { output_produced, ..SelfReport::default() },
                    ..RunRecord::default()
                });
            }
            status => {
                let how = status.map_or("was killed".to_owned(), |status| format!("exited with {status}"));
                format!(
                    "{how}: {}. Run the command by hand to see why",
                    text::clip(output.stderr.trim(), 400)
                )
            }
        };
        self.agent_failed.set(true);
        Err(Error::model("agent-failed", format!("On case {}, the agent {fault}.", case.id)))
    }
}

/// Whether `name`, from the document's folder or from the project root, is this file.
fn names(version: &DocumentVersion, name: &str, file: &OnDemandFile) -> bool {
    let name = name.trim().trim_matches('`');
    file.path == path::join(path::parent(&version.path), name) || file.path == path::normalise(name)
}

fn scripted_answers(case: &Case) -> String {
    let lines = case
        .gate_responses
        .iter()
        .map(|gate| format!("- Asked about \"{}\": {}", gate.pattern, gate.response));
    lines.collect::<Vec<_>>().join("\n")
}
