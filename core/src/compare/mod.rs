//! The A/B gate on any two versions of a file. It proposes nothing and is unguarded.

mod changes;
mod revision;
mod summary;
#[cfg(test)]
mod tests;

use crate::cases::{ConfirmedSet, SetFile, TransferSet};
use crate::check::clients::{Client, FileKind};
use crate::document::text::count;
use crate::document::{Document, SizeDelta, tokens_estimate};
use crate::harness::{DocumentVersion, Harness, Loader, OnDemandFile, Rigor, TrialPlan, WorstCase};
use crate::host::Host;
use crate::report::{
    ClientView, Comparison, InstructionChange, Report, ReportMode, ReportVerdict, RunBudget,
};
use crate::{Error, Result, check, store};
use changes::Differences;
pub use revision::Source;
pub use summary::{github_summary, terminal_summary};

/// One version, read with its imports from its own revision.
pub struct Side {
    source: Source,
    pub document: Document,
    version: DocumentVersion,
    /// What the runner is given or can open, as one text.
    pub loaded: Document,
}

impl Side {
    fn read(source: Source, loads_at: &str, client: Option<Client>) -> Result<Self> {
        let files = &*source.host.files;
        let document = store::read_document(files, &source.path).map_err(|error| match &source.revision {
            Some(revision) => error.in_file(revision),
            None => error,
        })?;
        let version = Loader { files, path: loads_at, client }.load(&document);
        let references = version.on_demand.iter().map(|file| format!("\n\n# {}\n\n{}", file.path, file.text));
        let loaded = Document::parse(&(version.loaded_text().to_owned() + &references.collect::<String>()))?;
        Ok(Self { loaded, source, document, version })
    }

    pub fn path(&self) -> &str {
        &self.source.path
    }

    pub fn name(&self) -> String {
        self.source.name()
    }

    fn loader(&self, client: Option<Client>) -> Loader<'_> {
        Loader { files: &*self.source.host.files, path: &self.version.path, client }
    }

    /// The files that it imports, under the client that follows imports furthest.
    fn imported(&self) -> Result<Vec<OnDemandFile>> {
        let files = &*self.source.host.files;
        let mut imported = Vec::new();
        for import in
            check::clients::loaded(Client::Gemini, &self.version.path, &self.document, files).imports
        {
            let path = files.resolve(&import.path)?;
            if store::is_ordinary_path(&path) {
                imported
                    .push(OnDemandFile { text: store::read_document(files, &path)?.text().to_owned(), path });
            }
        }
        Ok(imported)
    }

    /// The cases of this side's own revision. `named` is a file that the user chose.
    pub fn cases(&self, named: Option<&str>) -> Result<Option<TransferSet>> {
        SetFile::of(self.path(), named).read(&*self.source.host.files)
    }
}

pub struct Pair {
    pub old: Side,
    pub new: Side,
    pub client: Option<Client>,
}

impl Pair {
    /// Each name is a path or `REV:path`.
    pub fn read(host: &Host, old: &str, new: &str, client: Option<Client>) -> Result<Self> {
        let (old, new) = (Source::open(host, old)?, Source::open(host, new)?);
        // A copy such as `candidate.md` stands in for the file that a client knows: it has that
        // file's imports and caps.
        let loads_at = |own: &str, other: &str| {
            if FileKind::of(own).is_none() && FileKind::of(other).is_some() { other } else { own }.to_owned()
        };
        let (old_at, new_at) = (loads_at(&old.path, &new.path), loads_at(&new.path, &old.path));
        Ok(Self { old: Side::read(old, &old_at, client)?, new: Side::read(new, &new_at, client)?, client })
    }

    pub fn loads_the_same(&self) -> bool {
        self.old.loaded.lf_text() == self.new.loaded.lf_text()
    }

    /// The path that both versions stand at when they run.
    pub fn path(&self) -> &str {
        &self.old.version.path
    }

    /// The instructions that differ, before any has been tested.
    pub fn changes(&self) -> Vec<InstructionChange> {
        Differences::between(&self.old.loaded, &self.new.loaded).changes(None, None)
    }

    /// The old side's cases, whole, and any confirmed ones that the new side adds. So a change can
    /// strengthen its own test and never weaken it. The notes say where the cases came from.
    pub fn cases(&self, host: &Host, named: Option<&str>) -> Result<(ConfirmedSet, Vec<String>)> {
        let newer = self.new.cases(named);
        let Some(mut set) = self.old.cases(named)? else {
            let set = newer?.map_or_else(|| SetFile::of(self.path(), named).require(&*host.files), Ok)?;
            let note =
                format!("{} has no cases of its own, so these came with the new version.", self.old.name());
            return Ok((set.confirmed()?, self.old.source.revision.iter().map(|_| note.clone()).collect()));
        };
        set.confirmed().map_err(|error| error.in_file(&self.old.name()))?;
        let Some(newer) = newer? else { return Ok((set.confirmed()?, Vec::new())) };
        let is_confirmed = newer.is_confirmed();
        let mut extra = newer.cases;
        extra.retain(|case| set.cases.iter().all(|known| known.input != case.input));
        let added = count(extra.len(), "case");
        let note = match (extra.is_empty(), is_confirmed) {
            (true, _) => None,
            (_, false) => Some(format!(
                "Left out {added} that the new version adds. Run `loadbearing confirm {}`.",
                self.new.path()
            )),
            (_, true) => {
                let confirmed_at = newer.confirmation_timestamp.unwrap_or_default();
                set.extend(extra);
                set.confirm(confirmed_at)?;
                Some(format!("The new version adds {added} to those of {}.", self.old.name()))
            }
        };
        Ok((set.confirmed()?, Vec::from_iter(note)))
    }

    /// A misspelt id is refused before it costs a call.
    pub fn check_accepted(&self, set: &ConfirmedSet, accepted: &[String]) -> Result<()> {
        let differences = Differences::between(&self.old.loaded, &self.new.loaded);
        let known = |id: &&String| differences.has_id(id) || set.cases().iter().any(|case| case.id == **id);
        accepted.iter().find(|id| !known(id)).map_or(Ok(()), |id| {
            let message = format!("{id:?} names no change and no case here. An id changes with its text; run without it to see the current ones.");
            Err(Error::usage("unknown-change", message))
        })
    }

    fn to_run(&self, side: &Side, harness: &Harness) -> Result<DocumentVersion> {
        // An agent reads imports from its copy of the repository, which must hold this side's.
        let imports = if harness.runner.agent().is_some() { side.imported()? } else { Vec::new() };
        let on_demand = [side.version.on_demand.clone(), imports].concat();
        Ok(DocumentVersion { path: self.path().to_owned(), on_demand, ..side.version.clone() })
    }

    /// For one model.
    pub fn worst_case(&self, cases: usize, rigor: Rigor) -> WorstCase {
        let tokens = tokens_estimate(self.old.loaded.text()).max(tokens_estimate(self.new.loaded.text()));
        let gate = WorstCase::of(cases, 1, tokens, rigor);
        if self.changes().iter().all(|change| change.after.is_none()) {
            return gate;
        }
        let second = WorstCase::of(cases, 0, tokens, rigor);
        WorstCase {
            runner_calls: gate.runner_calls + second.runner_calls,
            recheck_calls: gate.recheck_calls + second.recheck_calls,
            calls: gate.calls + second.calls,
            tokens: gate.tokens.saturating_add(second.tokens),
        }
    }
}

/// Holds the new version to the old one's behaviour, and labels every instruction that differs.
pub async fn compare(harness: &Harness<'_>, pair: &Pair, accepted: &[String]) -> Result<Report> {
    let (old, new) = (pair.to_run(&pair.old, harness)?, pair.to_run(&pair.new, harness)?);
    let differences = Differences::between(&pair.old.loaded, &pair.new.loaded);
    let mut baseline = harness.baseline(&pair.old.document, &old).await?;
    let (mut trial, mut new_baseline) = (None, None);
    if baseline.inconclusive().is_none() {
        harness.host.stage("Running the new version");
        trial = Some(harness.trial(&mut baseline, &old, &new, TrialPlan::round(1)).await?);
        // Only a run of the new text can show that a case acts on an instruction that the old one lacks.
        let unexplained = |change: &InstructionChange| {
            change.after.is_some() && !change.tested && !accepted.contains(&change.id)
        };
        if differences.changes(Some(&baseline), None).iter().any(unexplained) {
            new_baseline = Some(harness.baseline(&pair.new.document, &new).await?);
        }
    }

    let mut report = Report::new(ReportMode::Compare, harness, &pair.old.document, old.clone(), baseline);
    (report.candidate, report.trial, report.client) = (
        Some(new.clone()),
        trial,
        ClientView::of(pair.old.loader(pair.client), &pair.old.document, Some(&new)),
    );
    report.candidate_size = pair.new.document.size();
    report.delta = SizeDelta::between(report.original_size, report.candidate_size);
    let mut comparison = Comparison {
        old: pair.old.name(),
        new: pair.new.name(),
        changes: differences.changes(Some(&report.baseline), new_baseline.as_ref()),
        accepted: accepted.to_vec(),
        new_baseline,
    };
    if harness.rigor == Rigor::Strict && comparison.decide(&report).0 == ReportVerdict::Pass {
        harness.host.stage("Confirming on new samples");
        let plan = TrialPlan { round: 1, arm: "confirmation", only: None };
        report.confirmation = Some(harness.trial(&mut report.baseline, &old, &new, plan).await?);
        comparison.changes = differences.changes(Some(&report.baseline), comparison.new_baseline.as_ref());
    }
    (report.verdict, report.conclusion) = comparison.decide(&report);
    let cases = harness.set.cases().len();
    let passes = 1 + usize::from(report.trial.is_some()) + usize::from(comparison.new_baseline.is_some());
    report.budget = RunBudget::used(harness, pair.worst_case(cases, harness.rigor), cases * passes);
    report.comparison = Some(comparison);
    Ok(report)
}
