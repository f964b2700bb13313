//! The A/B test of a candidate, and what a commit makes of its stored result.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::retention::{Kind, Rewrite, Violation, text_hash};
use super::target::Target;
use crate::cases::{SetFile, TransferSet};
use crate::document::tokens_estimate;
use crate::harness::{Baseline, CaseVerdict, Harness, Loader, Rigor, TrialPlan, WorstCase};
use crate::host::{Files, Host};
use crate::model::{ModelSettings, Models, Role};
use crate::store::{self, Transaction};
use crate::{Error, Result};

const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "RenditionBehavior"))]
#[serde(rename_all = "kebab-case")]
pub enum Behavior {
    Equivalent,
    Diverged,
    Regressed,
    /// There are confirmed cases, and no result for these texts.
    Untested,
    /// There are no confirmed cases, or the text is the same.
    Unmeasured,
}

impl Behavior {
    pub fn name(self) -> &'static str {
        ["equivalent", "diverged", "regressed", "untested", "unmeasured"][self as usize]
    }

    pub fn violation(self, waived: bool) -> Option<Violation> {
        let (kind, message) = match self {
            Self::Regressed => (
                Kind::BehaviorRegressed,
                "The candidate lost behaviour in a test, which a later pass does not undo.",
            ),
            Self::Diverged if !waived => {
                (Kind::BehaviorDiverged, "The candidate behaved differently in a test.")
            }
            Self::Untested if !waived => {
                (Kind::BehaviorUntested, "The candidate has not been run on the confirmed cases.")
            }
            _ => return None,
        };
        Some(Violation::new(kind, message))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RenditionTest {
    pub version: u32,
    pub old_sha256: String,
    pub new_sha256: String,
    /// Of the cases that were run.
    pub cases_sha256: String,
    /// Of the project's own cases at that time, whichever were run.
    pub own_cases_sha256: Option<String>,
    pub model: String,
    pub rigor: Rigor,
    pub behavior: Behavior,
    pub cases: Vec<RenditionCase>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct RenditionCase {
    pub id: String,
    pub verdict: CaseVerdict,
    /// Empty when equivalent.
    pub difference: String,
}

/// The output file's cases if it has any, else the surface's.
fn own_cases(files: &dyn Files, target: &Target) -> Result<SetFile> {
    let of_output = SetFile::of(&target.output, None);
    Ok(if files.stat(&of_output.path)?.is_some() { of_output } else { SetFile::of(&target.surface, None) })
}

/// The project's own cases if they were ever signed off, even if they have been edited since.
fn signed_cases(files: &dyn Files, target: &Target) -> Result<Option<TransferSet>> {
    Ok(own_cases(files, target)?.read(files)?.filter(|set| set.user_confirmed))
}

impl RenditionTest {
    /// A pass must be on the project's own cases, if it has any. A failure on any cases stands
    /// until a person confirms changed cases for the project.
    fn stands(&self, own_hash: Option<&String>, confirmed: bool) -> bool {
        match self.behavior {
            Behavior::Equivalent => own_hash.is_none_or(|own| *own == self.cases_sha256),
            _ => !confirmed || own_hash == self.own_cases_sha256.as_ref(),
        }
    }
}

/// The worst result that stands for these two texts, so that no later run can undo a failure.
pub fn stored(files: &dyn Files, target: &Target, rewrite: &Rewrite) -> Result<Behavior> {
    let lines = store::read_lines::<RenditionTest>(files, &target.tests_path(), VERSION)?;
    if let Some((line, fault)) = lines.malformed.first() {
        let message =
            format!("line {line}: {fault}. Delete the file, and run `loadbearing compose test` again.");
        return Err(Error::input("bad-json", message).in_file(&target.tests_path()));
    }
    let hashes = (text_hash(&rewrite.old), text_hash(&rewrite.new));
    let own = signed_cases(files, target)?;
    let (own_hash, confirmed) =
        (own.as_ref().map(TransferSet::hash), own.is_some_and(|set| set.is_confirmed()));
    let standing: Vec<Behavior> = (lines.records.iter().map(|(_, test)| test))
        .filter(|test| (&test.old_sha256, &test.new_sha256) == (&hashes.0, &hashes.1))
        .filter(|test| test.stands(own_hash.as_ref(), confirmed))
        .map(|test| test.behavior)
        .collect();
    let worst_first = [Behavior::Regressed, Behavior::Diverged, Behavior::Equivalent];
    Ok(match worst_first.into_iter().find(|behavior| standing.contains(behavior)) {
        Some(worst) => worst,
        _ if own_hash.is_none() => Behavior::Unmeasured,
        // A test of a text against itself would measure only noise.
        _ if hashes.0 == hashes.1 => Behavior::Unmeasured,
        _ => Behavior::Untested,
    })
}

fn require_conclusive(baseline: &Baseline) -> Result<()> {
    baseline.inconclusive().map_or(Ok(()), |why| Err(Error::refused("inconclusive", why)))
}

pub async fn test(
    host: &Host,
    target: &Target,
    cases: Option<&str>,
    rigor: Rigor,
    model: &ModelSettings,
) -> Result<RenditionTest> {
    let files = &*host.files;
    let rewrite = target.rewrite(files)?;
    let file = if cases.is_some() { SetFile::of(&target.surface, cases) } else { own_cases(files, target)? };
    let set = file.require(files)?.confirmed()?;
    let own_cases_sha256 = signed_cases(files, target)?.map(|own| own.hash());
    let models = Models::open(host, model)?;
    let worst = WorstCase::of(set.cases().len(), 1, tokens_estimate(rewrite.old.text()), rigor);
    models.announce(worst.calls, worst.tokens);

    let loader = Loader { files, path: &target.output, client: None };
    let (old, new) = (loader.load(&rewrite.old), loader.load(&rewrite.new));
    let harness = Harness::new(host, &models, &set, &target.output, rigor);
    let mut baseline = harness.baseline(&rewrite.old, &old).await?;
    require_conclusive(&baseline)?;
    host.stage("Running the candidate");
    let first = harness.trial(&mut baseline, &old, &new, TrialPlan::round(1)).await?;
    let (_, again) = harness.certify(&mut baseline, &old, &new, &first, 1).await?;
    let trial = again.filter(|again| again.summary.equivalents < again.cases.len()).unwrap_or(first);
    if trial.summary.regressions == 0 {
        // Rechecks can show that nothing in the baseline was stable.
        require_conclusive(&baseline)?;
    }

    let result = RenditionTest {
        version: VERSION,
        old_sha256: text_hash(&rewrite.old),
        new_sha256: text_hash(&rewrite.new),
        cases_sha256: set.set().hash(),
        own_cases_sha256,
        model: models.name(Role::Runner),
        rigor,
        behavior: match (trial.summary.regressions, trial.summary.divergences) {
            (0, 0) => Behavior::Equivalent,
            (0, _) => Behavior::Diverged,
            _ => Behavior::Regressed,
        },
        cases: (trial.cases.into_iter())
            .map(|case| RenditionCase {
                id: case.case_id,
                verdict: case.verdict,
                difference: case.behaviour_delta,
            })
            .collect(),
    };
    let mut transaction = Transaction::begin(files)?;
    transaction.append(&target.tests_path(), &store::to_line(&result))?;
    let facts = json!({ "old_sha256": result.old_sha256, "new_sha256": result.new_sha256, "behavior": result.behavior });
    target.log(host, &mut transaction, "rendition_tested", facts)?;
    transaction.commit()?;
    Ok(result)
}
