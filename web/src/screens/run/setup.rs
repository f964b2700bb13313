//! The choices before a run, with its cost.

use leptos::prelude::*;
use loadbearing_core::commands::cases::CasesView;
use loadbearing_core::host::path;
use serde_json::json;

use super::Run;
use super::plan::{Mode, Plan};
use crate::endpoint::number;
use crate::job::{Query, failure};
use crate::route;
use crate::ui::{
    Checkbox, ClientSelect, Empty, NeedsEndpoint, Notice, Select, TextField, Tone, cost, counted, options,
};

#[component]
pub fn Setup(run: Run) -> impl IntoView {
    move || {
        match run.app.has_document.get() {
        true => view! { <Choices run /> }.into_any(),
        false => view! {
            <Empty title="Nothing to run yet" text="A run needs a document and its cases. The recorded one needs neither, and no key.">
                <a class="button primary" href="#/write">"Open a file"</a>
                <button class="button" on:click=move |_| run.demo()>"See a recorded run"</button>
            </Empty>
        }
        .into_any(),
    }
    }
}

#[component]
fn Choices(run: Run) -> impl IntoView {
    let plan = run.plan;
    let mode = Memo::new(move |_| plan.mode());
    let choice = move |own: Mode| {
        view! {
            <label class="mode">
                <input type="radio" name="mode" prop:checked=move || mode.get() == own on:change=move |_| plan.mode.set(own.command().to_owned()) />
                <strong>{own.title()}</strong> " "
                <span class="hint">{own.purpose()}</span>
            </label>
        }
    };
    let own_options = move || match mode.get() {
        Mode::Distill => distill_options(plan),
        Mode::Compare => compare_options(run),
        Mode::Clarify => super::answers::view(run),
        Mode::Map => ().into_any(),
    };
    let rigors = options(&[
        ("basic", "Basic: no rechecks"),
        ("standard", "Standard: recheck each omission"),
        ("strict", "Strict: add control runs"),
    ]);
    view! {
        <div class="stack">
            <div class="modes" role="radiogroup" aria-label="Kind of run">{Mode::ALL.map(choice)}</div>
            <section class="card">
                {own_options}
                <div class="columns">
                    <Select label="Rigor" value=plan.rigor options=rigors />
                    <ClientSelect label="Test what this client loads" unset="The whole file" />
                </div>
            </section>
            <NeedsEndpoint />
            <Start run />
            <div><button class="button quiet" on:click=move |_| run.demo()>"See a recorded run"</button></div>
        </div>
    }
}

fn distill_options(plan: Plan) -> AnyView {
    view! {
        <div class="columns">
            <TextField label="Target" value=plan.target placeholder="As small as passes" hint="A percentage to cut. The run stops once it is met." />
            <TextField label="Rounds" value=plan.rounds placeholder="5" hint="Each round tries one candidate." />
        </div>
        <Checkbox label="Move situational sections to files loaded on demand" value=plan.extract hint="They move word for word, and one line says when to read each." />
        <Checkbox label="Also offer edits to untested text" value=plan.untested hint="They are listed apart for you to judge, and never count toward a PASS." />
    }
    .into_any()
}

fn compare_options(run: Run) -> AnyView {
    let (app, plan) = (run.app, run.plan);
    let others = Memo::new(move |_| {
        let mut paths = app.project.documents.get();
        paths.retain(|path| Some(path) != app.document.read().as_ref());
        paths
    });
    Effect::new(move || {
        if !others.read().contains(&plan.other.get_untracked()) {
            plan.other.set(others.read().first().cloned().unwrap_or_default());
        }
    });
    let choices = Signal::derive(move || others.get().into_iter().map(|path| (path.clone(), path)).collect());
    let copy = move |_| {
        let Some(old) = app.document.get_untracked() else { return };
        let new = app.project.add_beside(&old, "edited", &app.project.read(&old).unwrap_or_default());
        app.choose(new.clone());
        app.handoff.set(Some(crate::state::Handoff::Compare { old, new }));
        route::go("write", "");
    };
    let old = move || app.document.get().map(|file| path::file_name(&file).to_owned());
    view! {
        <p class="row spread">
            <span class="muted">{old} " is the old version, and its cases are the test."</span>
            <button class="button" on:click=copy>"Make a copy to edit"</button>
        </p>
        <div class="columns">
            <Select label="New version" value=plan.other options=choices hint="Any other document of the project." />
            <TextField label="Runner models" value=plan.runners placeholder="The main model" hint="Several, with commas, give a report each." />
        </div>
        <TextField label="Intended changes" value=plan.intended placeholder="None" hint="Ids of changes or cases from an earlier result, with commas." />
    }
    .into_any()
}

/// The cost and the button, or what stands in their way.
#[component]
fn Start(run: Run) -> impl IntoView {
    let (app, plan) = (run.app, run.plan);
    let cases = Query::<CasesView>::new("show-cases", move || {
        let rounds = if plan.mode() == Mode::Distill { number(&plan.rounds.get()) } else { 1.into() };
        Some(
            json!({ "file": app.document.get()?, "rigor": plan.rigor.get(), "rounds": rounds, "extract": plan.extract.get() }),
        )
    });
    move || match cases.result() {
        None => view! { <p class="muted">"Loading…"</p> }.into_any(),
        Some(Err(error)) => failure(error),
        Some(Ok(view)) if !view.confirmed => view! {
            <Notice tone=Tone::Info>
                <p>{view.file} " has no confirmed cases, and nothing runs without them."</p>
                <a href="#/cases">"Go to the cases"</a>
            </Notice>
        }
        .into_any(),
        Some(Ok(view)) => ready(run, &view),
    }
}

fn ready(run: Run, view: &CasesView) -> AnyView {
    let (mode, cases) = (run.plan.mode(), counted(view.set.cases.len(), "case"));
    let estimate = match mode {
        Mode::Distill => format!("On {cases}, it takes {}.", cost(view.estimate)),
        _ => format!(
            "On {cases}, one trial takes {}. The run states its own worst case as it starts.",
            cost(view.estimate)
        ),
    };
    let blocked =
        move || !run.app.endpoint.is_set() || (mode == Mode::Compare && run.plan.other.read().is_empty());
    let forecast = (mode == Mode::Distill).then(|| {
        view! {
            <button class="button" title="Runs only the baseline, and says how much may be cut" disabled=blocked on:click=move |_| run.forecast()>
                "Forecast first"
            </button>
        }
    });
    view! {
        <footer class="dock row spread">
            <p class="small">{estimate}</p>
            <div class="row">
                {forecast}
                <button class="button primary" disabled=blocked on:click=move |_| run.start()>"Start the run"</button>
            </div>
        </footer>
    }
    .into_any()
}
