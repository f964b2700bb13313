//! Starting a run, watching it, and reading its result.

mod answers;
mod changes;
mod live;
mod plan;
mod setup;

use leptos::prelude::*;
use loadbearing_core::Result;
use loadbearing_core::report::{ReportMode, ReportVerdict};
use serde::Deserialize;

use super::report::Report;
use crate::bridge;
use crate::job::{Job, JobStatus};
use crate::route::{Route, href};
use crate::state::{App, Handoff, OnShow};
use crate::ui::{Notice, Page, Tone};
use live::{Live, Progress};
use plan::{Mode, Plan};

/// The parts of a `SavedReport` that this screen needs. The engine renders the rest.
#[derive(Clone, PartialEq, Deserialize)]
struct Saved {
    json_path: String,
    proposal_id: Option<String>,
    report: Excerpt,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Excerpt {
    mode: ReportMode,
    verdict: ReportVerdict,
    conclusion: String,
    models: Models,
    comparison: Option<changes::Comparison>,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Models {
    runner: String,
}

#[derive(Deserialize)]
struct Compared {
    reports: Vec<Saved>,
}

#[derive(Clone, Copy)]
struct Run {
    app: App,
    plan: Plan,
    job: Job,
    live: RwSignal<Live>,
    /// What is running, or last ran.
    title: RwSignal<String>,
    /// One for each runner model.
    results: RwSignal<Vec<Saved>>,
}

impl Run {
    fn start(self) {
        let Some(file) = self.app.document.get_untracked() else { return };
        let (mode, request) = (self.plan.mode(), untrack(|| self.plan.request(self.app, &file)));
        self.plan.remember(&file);
        self.launch(format!("{} {file}", mode.title()), async move {
            let results = match mode {
                Mode::Compare => self.job.call::<Compared>("compare", request).await?.reports,
                _ => vec![self.job.call(mode.command(), request).await?],
            };
            Plan::forget();
            Ok(results)
        });
    }

    /// Captures the baseline and stops, to show how much a distill may cut. A later run replays it.
    fn forecast(self) {
        let Some(file) = self.app.document.get_untracked() else { return };
        let mut request = untrack(|| self.plan.request(self.app, &file));
        (request["rounds"], request["untested"]) = (0.into(), false.into());
        self.launch(format!("Forecast for {file}"), async move {
            self.job.call::<Saved>("distill", request).await.map(|_| Vec::new())
        });
    }

    fn demo(self) {
        self.launch("A recorded run".to_owned(), async move {
            Ok(vec![self.job.call("demo", serde_json::json!({})).await?])
        });
    }

    fn launch(self, title: String, work: impl Future<Output = Result<Vec<Saved>>> + 'static) {
        if untrack(|| self.job.running()) {
            return;
        }
        self.reset();
        self.title.set(title);
        self.job.spawn(async move {
            let results = work.await;
            self.live.write().stop();
            results.map(|results| self.results.set(results))
        });
    }

    fn reset(self) {
        self.job.clear();
        self.title.set(String::new());
        self.live.set(Live::default());
        self.results.set(Vec::new());
        bridge::focus("h1");
    }
}

pub fn view() -> AnyView {
    let (app, on_show, live) = (App::get(), OnShow::get(), RwSignal::new(Live::default()));
    let job = Job::observed(move |event| live.write().observe(event));
    let run =
        Run { app, plan: Plan::new(), job, live, title: RwSignal::default(), results: RwSignal::default() };
    let unfinished = run.plan.recall().map(|file| unfinished(run, file));
    Effect::new(move || {
        // When this screen hands off to itself on the way out, the address changes before `on_show` does.
        if !on_show.now() || job.running() || app.handoff.read().is_none() || Route::current().screen != "run"
        {
            return;
        }
        match app.handoff.try_update(Option::take).flatten() {
            Some(Handoff::Demo) => run.demo(),
            Some(Handoff::Compare { old, new }) => {
                run.reset();
                app.choose(old);
                run.plan.mode.set(Mode::Compare.command().to_owned());
                run.plan.other.set(new);
            }
            None => {}
        }
    });
    let busy = Memo::new(move |_| job.running() || !run.results.read().is_empty());
    let heading = move || {
        let again = (!job.running() && busy.get())
            .then(|| view! { <button class="button" on:click=move |_| run.reset()>"New run"</button> });
        let title = Some(run.title.get()).filter(|title| !title.is_empty());
        title.map(|title| view! { <div class="row spread"><h2>{title}</h2> {again}</div> })
    };
    view! {
        <Page title="Run" lead="Each version of the file is put through your cases, and judged against what the original made the model do." wide=true>
            {unfinished}
            {heading}
            {move || run.results.read().iter().map(verdict).collect_view()}
            <JobStatus job />
            {move || (!busy.get()).then(|| view! { <setup::Setup run /> })}
            <Progress live />
            {move || results(run, run.results.get())}
        </Page>
    }
    .into_any()
}

/// A run that a reload cut short. It waits for a click, since it spends and may need the key again.
fn unfinished(run: Run, file: String) -> impl IntoView {
    let dismissed = RwSignal::new(false);
    let waiting =
        Memo::new(move |waited| waited != Some(&false) && !dismissed.get() && run.title.read().is_empty());
    let dismiss = move |_| {
        Plan::forget();
        dismissed.set(true);
    };
    let (file, app) = (StoredValue::new(file), run.app);
    let resume = move |_| {
        app.choose(file.get_value());
        run.start();
    };
    move || {
        (waiting.get() && app.project.documents.read().contains(&file.read_value())).then(|| {
            view! {
                <Notice tone=Tone::Info>
                    <p>"A run on " {file.get_value()} " has not finished. The calls it made are saved, and are not paid for again."</p>
                    <div class="row">
                        <button class="button quiet" on:click=dismiss>"Dismiss"</button>
                        <button class="button primary" disabled=move || !app.endpoint.is_set() on:click=resume>"Resume"</button>
                    </div>
                </Notice>
            }
        })
    }
}

/// The end of the run and the next step, above the detail.
fn verdict(saved: &Saved) -> AnyView {
    let tone = match saved.report.verdict {
        ReportVerdict::Pass => Tone::Good,
        ReportVerdict::Fail => Tone::Bad,
        ReportVerdict::Inconclusive => Tone::Warn,
        ReportVerdict::NoGain => Tone::Neutral,
    };
    let review = saved
        .proposal_id
        .as_ref()
        .map(|id| view! { <a class="button primary" href=href("review", id)>"Review the edits"</a> });
    view! {
        <div class=format!("outcome {}", tone.class()) role="status">
            // A map that finishes has judged no candidate, so it has no PASS to claim.
            {(saved.report.mode != ReportMode::Map || tone != Tone::Good).then(|| view! { <strong>{saved.report.verdict.name()}</strong> })}
            <p>{saved.report.conclusion.clone()}</p>
            {review}
        </div>
    }
    .into_any()
}

fn results(run: Run, results: Vec<Saved>) -> Option<AnyView> {
    let chosen = RwSignal::new(results.first()?.json_path.clone());
    let tab = |saved: &Saved| {
        let path = StoredValue::new(saved.json_path.clone());
        view! {
            <button class="button" aria-pressed=move || (chosen.get() == path.get_value()).to_string() on:click=move |_| chosen.set(path.get_value())>
                {saved.report.models.runner.clone()}
            </button>
        }
    };
    let tabs = (results.len() > 1)
        .then(|| view! { <div class="segments">{results.iter().map(tab).collect_view()}</div> });
    let changes = results[0].report.comparison.clone().map(|comparison| changes::view(run, comparison));
    Some(
        view! { {changes} {tabs} {move || view! { <Report source=chosen.get() proposal=None /> }} }
            .into_any(),
    )
}
