//! Whether one version passes one case: two of three trials, each by its asserts and two of three votes.

use serde::Deserialize;

use crate::Result;
use crate::cases::Case;
use crate::harness::{DocumentVersion, Runner};
use crate::model::{self, Models, Prompt, Role, fence, schema};

/// The most calls that one version takes on one case in one round: three trials of three votes.
pub(super) const MOST_RUNS: usize = 3;
pub(super) const MOST_VOTES: usize = 9;

pub(super) struct Trials<'a> {
    pub models: &'a Models,
    pub runner: Runner<'a>,
}

#[derive(Deserialize)]
struct Vote {
    pass: bool,
}

/// Asks twice at once. A third answer is fetched only if it would decide.
async fn two_of_three(ask: impl AsyncFn(u32) -> Result<bool>) -> Result<bool> {
    match model::all([ask(0), ask(1)]).await?[..] {
        [first, second] if first == second => Ok(first),
        _ => ask(2).await,
    }
}

impl Trials<'_> {
    /// Each round draws new samples. The baseline's are shared by every candidate for the file.
    pub async fn passes(
        &self,
        version: &DocumentVersion,
        arm: &str,
        case: &Case,
        round: u32,
    ) -> Result<bool> {
        two_of_three(async |trial| self.trial(version, arm, case, round * 3 + trial).await).await
    }

    async fn trial(&self, version: &DocumentVersion, arm: &str, case: &Case, sample: u32) -> Result<bool> {
        // The rest of a self-report restates the rules, and would pass for following them.
        let answer = self.runner.run(version, case, arm, sample).await?.self_report.output_produced;
        let expect = case.expect.clone().unwrap_or_default();
        if !expect.asserts_hold(&answer) {
            return Ok(false);
        }
        let Some(rubric) = expect.rubric() else { return Ok(true) };
        let question =
            [fence("request", &case.input), fence("rubric", rubric), fence("answer", &answer)].join("\n\n");
        two_of_three(async |vote| self.vote(&question, sample * 3 + vote).await).await
    }

    /// The judge is not told the arm, so an answer that both versions give gets one verdict.
    async fn vote(&self, question: &str, sample: u32) -> Result<bool> {
        let shape = schema::object(&[("reason", schema::string()), ("pass", schema::boolean())]);
        let prompt =
            Prompt::new(Role::Judge, include_str!("judge.md").to_owned(), question.to_owned(), shape);
        Ok(self.models.ask::<Vote>(&prompt.sample(sample).max_tokens(4_000), |_| Ok(())).await?.value.pass)
    }
}
