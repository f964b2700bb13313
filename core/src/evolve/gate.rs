//! The holdout gate. Neither an error nor one lucky case can pass it.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use super::guards::{self, GuardRejection};
use super::trials::{MOST_RUNS, MOST_VOTES, Trials};
use super::{Kind, Settings, candidate, targets};
use crate::cases::{Case, ConfirmedSet, LEAST_HOLDOUT, SetFile, Split};
use crate::check::clients::{self, Client};
use crate::document::{Document, sha256, text::count};
use crate::evidence::{Artifact, Instruction};
use crate::harness::{DocumentVersion, Loader, Runner, Wrapper};
use crate::host::Host;
use crate::model::{self, ModelSettings, Models, Role, Spent};
use crate::proposal::{Gate, Passed, ProposalEvidence};
use crate::{Error, Result, store};

const LEAST_WINS: usize = 2;
/// Hashes and counts of candidates that lost. It holds no text, so it can be committed.
const REJECTED: &str = ".loadbearing/evolve/rejected.jsonl";
const VERSION: u32 = 1;
pub(super) const UNTRUSTED: &str = "overlay_not_sandboxable";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "HoldoutResult"))]
pub struct GateResult {
    /// Holdout cases passed. Train cases never count.
    pub baseline_score: usize,
    pub candidate_score: usize,
    pub total: usize,
    pub wins: usize,
    pub losses: usize,
    pub accepted: bool,
    pub regressed: bool,
    /// Characters gained.
    pub size_delta: i32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "ts", ts(optional))]
    pub guard_rejection: Option<GuardRejection>,
    /// The candidate lost on this baseline and these cases before, and was not run again.
    pub remembered: bool,
    pub cases: Vec<CaseOutcome>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "HoldoutCase"))]
pub struct CaseOutcome {
    pub case_id: String,
    pub split: Split,
    pub baseline: bool,
    pub candidate: bool,
    /// The versions differed once and not again, so the case is a tie.
    pub unrepeated: bool,
}

#[derive(Serialize, Deserialize)]
struct Rejected {
    version: u32,
    key: String,
    cases: Vec<CaseOutcome>,
}

/// What the gate found for one text. Only this module makes one.
pub(super) struct Verdict {
    result: GateResult,
    tested: (String, String),
}

impl Verdict {
    pub fn result(&self) -> &GateResult {
        &self.result
    }
}

impl Gate for Verdict {
    fn passed(&self) -> Option<Passed> {
        let GateResult { baseline_score: baseline, candidate_score: candidate, total, accepted, .. } =
            self.result;
        accepted.then(|| Passed {
            evidence: ProposalEvidence::Holdout { baseline, candidate, total },
            texts: vec![self.tested.clone()],
        })
    }
}

impl GateResult {
    fn of(cases: Vec<CaseOutcome>) -> Self {
        let count = |counts: fn(&CaseOutcome) -> bool| {
            cases.iter().filter(|case| case.split == Split::Holdout && counts(case)).count()
        };
        let (baseline_score, candidate_score, total) =
            (count(|case| case.baseline), count(|case| case.candidate), count(|_| true));
        let (wins, losses) =
            (count(|case| case.candidate && !case.baseline), count(|case| case.baseline && !case.candidate));
        let accepted =
            total >= LEAST_HOLDOUT && wins >= LEAST_WINS && losses == 0 && candidate_score > baseline_score;
        Self {
            baseline_score,
            candidate_score,
            total,
            wins,
            losses,
            accepted,
            regressed: losses > 0,
            cases,
            ..Self::default()
        }
    }
}

/// Everything a run needs to test candidates. Work that needs no model needs no endpoint either.
pub(super) struct Bench<'a> {
    pub host: &'a Host,
    pub settings: &'a Settings,
    model: &'a ModelSettings,
    cases: Option<&'a str>,
    models: OnceCell<Models>,
}

impl<'a> Bench<'a> {
    pub fn new(
        host: &'a Host,
        settings: &'a Settings,
        model: &'a ModelSettings,
        cases: Option<&'a str>,
    ) -> Self {
        Self { host, settings, model, cases, models: OnceCell::new() }
    }

    pub fn models(&self) -> Result<&Models> {
        if let Some(models) = self.models.get() {
            return Ok(models);
        }
        let models = Models::open(self.host, self.model)?;
        Ok(self.models.get_or_init(|| models))
    }

    pub fn spent(&self) -> Spent {
        self.models.get().map(Models::spent).unwrap_or_default()
    }

    /// Whether the file, or one that it imports, may not be shown to the runner.
    pub fn is_untrusted(&self, instruction: &Instruction) -> Result<bool> {
        let (files, path) = (&*self.host.files, instruction.path());
        if self.settings.is_untrusted(files, path) {
            return Ok(true);
        }
        let imports = clients::loaded(Client::Gemini, path, candidate::document(instruction)?, files).imports;
        Ok(imports.iter().any(|import| {
            self.settings.is_untrusted(files, &files.resolve(&import.path).unwrap_or_default())
        }))
    }

    /// The file's confirmed cases, or why the gate cannot run on them.
    pub fn cases(
        &self,
        path: &str,
        splits: &[Split],
    ) -> Result<std::result::Result<ConfirmedSet, GuardRejection>> {
        let file = SetFile::of(path, self.cases);
        let set = if self.cases.is_some() {
            Some(file.require(&*self.host.files)?)
        } else {
            file.read(&*self.host.files)?
        };
        let held =
            set.iter().flat_map(|set| &set.cases).filter(|case| case.split == Some(Split::Holdout)).count();
        let Some(set) = set.filter(|_| held >= LEAST_HOLDOUT || !splits.contains(&Split::Holdout)) else {
            let message = format!(
                "{path} has {}, and the gate needs {LEAST_HOLDOUT}. Draft them with `loadbearing cases {path} --expect`.",
                count(held, "holdout case"),
            );
            return Ok(Err(GuardRejection::new("insufficient_holdout", message)));
        };
        let set = set.confirmed_any_size().map_err(|error| error.in_file(&file.path))?;
        set.cases()
            .iter()
            .try_for_each(Case::check_expectation)
            .map_err(|error| error.in_file(&file.path))?;
        Ok(Ok(set))
    }

    /// Runs both versions on the cases of `splits`. The candidate has passed the guards.
    pub async fn gate(
        &self,
        instruction: &Instruction,
        changed: &Document,
        kind: Kind,
        set: &ConfirmedSet,
        splits: &[Split],
    ) -> Result<Verdict> {
        let (original, path, models) =
            (candidate::document(instruction)?, instruction.path(), self.models()?);
        let loader = Loader { files: &*self.host.files, path, client: None };
        let nothing = Document::parse("")?;
        let without = kind == Kind::Retire && guards::is_archived(changed);
        let versions = [loader.load(original), loader.load(if without { &nothing } else { changed })];

        let key = rejection_key(models, &versions, set);
        let remembered = if splits.contains(&Split::Holdout) { self.earlier_rejection(&key)? } else { None };
        let is_due =
            |split: &Split| splits.contains(split) && !(*split == Split::Holdout && remembered.is_some());
        let trials = Trials { models, runner: Runner::new(self.host, models, Wrapper::for_path(path)) };
        let due = set.cases().iter().filter_map(|case| Some((case, case.split.filter(is_due)?)));
        let mut cases = model::all(due.map(|(case, split)| compare(&trials, &versions, case, split))).await?;
        cases.extend(remembered.iter().flatten().cloned());

        let result = GateResult {
            remembered: remembered.is_some(),
            size_delta: size_delta(original, changed),
            ..GateResult::of(cases)
        };
        if !result.accepted && !result.remembered && result.total > 0 {
            let cases = result.cases.iter().filter(|case| case.split == Split::Holdout).cloned().collect();
            store::append_line(&*self.host.files, REJECTED, &Rejected { version: VERSION, key, cases })?;
        }
        Ok(Verdict { result, tested: (path.to_owned(), changed.text().to_owned()) })
    }

    /// Running a loser again until it wins would turn noise into evidence.
    fn earlier_rejection(&self, key: &str) -> Result<Option<Vec<CaseOutcome>>> {
        let earlier = store::read_lines::<Rejected>(&*self.host.files, REJECTED, VERSION)?.records;
        // The file can come with a clone. It may stop a candidate, and never pass one.
        let lost =
            |rejected: &Rejected| rejected.key == key && !GateResult::of(rejected.cases.clone()).accepted;
        Ok(earlier.into_iter().map(|(_, rejected)| rejected).find(lost).map(|rejected| rejected.cases))
    }
}

fn rejection_key(models: &Models, versions: &[DocumentVersion; 2], set: &ConfirmedSet) -> String {
    let holdout = set.cases().iter().filter(|case| case.split == Some(Split::Holdout));
    let mut cases: Vec<String> =
        holdout.map(|case| store::to_line(&(&case.input, &case.gate_responses, &case.expect))).collect();
    cases.sort();
    sha256(store::to_line(&(
        models.name(Role::Runner),
        versions.each_ref().map(DocumentVersion::loaded_text),
        cases,
    )))
}

async fn compare(
    trials: &Trials<'_>,
    versions: &[DocumentVersion; 2],
    case: &Case,
    split: Split,
) -> Result<CaseOutcome> {
    let round = async |round| {
        let arms = versions.iter().zip(["holdout-baseline", "holdout-candidate"]);
        let passed = model::all(arms.map(|(version, arm)| trials.passes(version, arm, case, round))).await?;
        Ok::<_, Error>((passed[0], passed[1]))
    };
    let first = round(0).await?;
    let second = if first.0 == first.1 { first } else { round(1).await? };
    let tie = second.0 && second.1;
    let (baseline, candidate) = if first == second { first } else { (tie, tie) };
    Ok(CaseOutcome { case_id: case.id.clone(), split, baseline, candidate, unrepeated: first != second })
}

fn size_delta(original: &Document, changed: &Document) -> i32 {
    changed.size().characters as i32 - original.size().characters as i32
}

pub(super) fn rejected_by(rejection: GuardRejection, original: &Document, changed: &Document) -> GateResult {
    GateResult {
        guard_rejection: Some(rejection),
        size_delta: size_delta(original, changed),
        ..GateResult::default()
    }
}

/// The calls and tokens of one gate if every case differs and every majority needs its third.
pub(super) fn worst_case(set: &ConfirmedSet, splits: &[Split], document: &Document) -> (usize, usize) {
    const RUN_TOKENS: usize = 1_500;
    const VOTE_TOKENS: usize = 1_200;
    const ARMS_AND_ROUNDS: usize = 4;
    let cases = || set.cases().iter().filter(|case| case.split.is_some_and(|split| splits.contains(&split)));
    let judged = cases().filter(|case| case.expect.as_ref().is_some_and(|expect| expect.rubric().is_some()));
    let (runs, votes) =
        (cases().count() * ARMS_AND_ROUNDS * MOST_RUNS, judged.count() * ARMS_AND_ROUNDS * MOST_VOTES);
    (
        runs + votes,
        runs.saturating_mul(document.size().tokens_estimate + RUN_TOKENS).saturating_add(votes * VOTE_TOKENS),
    )
}

/// The guards and the gate alone, for a candidate that the user wrote.
pub async fn evaluate(
    host: &Host,
    model: &ModelSettings,
    cases: Option<&str>,
    (path, changed): (&str, &Document),
    kind: Kind,
    splits: &[Split],
) -> Result<GateResult> {
    let settings = Settings::load(&*host.files)?;
    let bench = Bench::new(host, &settings, model, cases);
    let instruction = Instruction::new(Artifact::read(&*host.files, path).into(), None);
    if let Some(reason) = targets::ineligibility(&instruction, cases) {
        let message = format!(
            "{path} cannot go through the gate ({reason}). Name an instruction file inside the project."
        );
        return Err(Error::input(reason, message));
    }
    let original = candidate::document(&instruction)?;
    let reject = |rejection| Ok(rejected_by(rejection, original, changed));
    if let Some(rejection) = guards::check(host, &settings, &instruction, changed, kind)? {
        return reject(rejection);
    }
    if bench.is_untrusted(&instruction)? {
        let message = format!(
            "{path}, or a file it imports, is in evolve.untrusted and is never run. Judge the change yourself."
        );
        return reject(GuardRejection::new(UNTRUSTED, message));
    }
    let set = match bench.cases(instruction.path(), splits)? {
        Ok(set) => set,
        Err(rejection) => return reject(rejection),
    };
    let (calls, tokens) = worst_case(&set, splits, original);
    bench.models()?.announce(calls, tokens);
    Ok(bench.gate(&instruction, changed, kind, &set, splits).await?.result)
}
