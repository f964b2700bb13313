//! Testing the edits on cases that the person confirms.

use leptos::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::job::{Job, JobStatus};
use crate::state::App;
use crate::ui::{Badge, Checkbox, TextArea, Tone};

#[derive(Clone, Deserialize)]
struct Tests {
    edits: Vec<Measurement>,
    caveat: String,
}

#[derive(Clone, Deserialize)]
struct Measurement {
    item: String,
    effect: String,
    details: Vec<String>,
}

#[derive(Deserialize)]
struct Drafted {
    cases: Vec<Value>,
}

/// The latest test of a proposal.
#[derive(Clone, Copy)]
pub struct Measured(RwSignal<Option<Tests>>);

impl Measured {
    pub fn new() -> Self {
        Self(RwSignal::new(None))
    }

    pub fn label(self, item: String) -> impl IntoView {
        move || {
            let edit = self.0.get()?.edits.into_iter().find(|edit| edit.item == item)?;
            let tone = match edit.effect.as_str() {
                "helped" => Tone::Good,
                "worse" => Tone::Bad,
                _ => Tone::Neutral,
            };
            let details = edit.details.join("\n");
            Some(view! {
                <div class="row"><Badge tone text=edit.effect.replace('-', " ") /> <p class="hint lines">{details}</p></div>
            })
        }
    }
}

#[derive(Clone)]
struct Draft {
    case: Value,
    input: RwSignal<String>,
    rubric: RwSignal<String>,
    kept: RwSignal<bool>,
}

impl Draft {
    fn new(case: Value) -> Self {
        let text = |value: &Value| RwSignal::new(value.as_str().unwrap_or_default().to_owned());
        Self {
            input: text(&case["input"]),
            rubric: text(&case["expect"]["rubric"]),
            kept: RwSignal::new(true),
            case,
        }
    }

    fn edited(mut self) -> Option<Value> {
        self.case["input"] = self.input.get_untracked().into();
        self.case["expect"]["rubric"] = self.rubric.get_untracked().into();
        self.kept.get_untracked().then_some(self.case)
    }

    fn view(self) -> impl IntoView {
        view! {
            <li class="stack tight">
                <Checkbox label=format!("Case {}", self.case["id"].as_str().unwrap_or_default()) value=self.kept />
                <div class="columns">
                    <TextArea label="Request" value=self.input />
                    <TextArea label="A good answer" value=self.rubric />
                </div>
            </li>
        }
    }
}

#[component]
pub fn Testing(proposal: String, measured: Measured) -> impl IntoView {
    let (endpoint, job, drafts) = (App::get().endpoint, Job::new(), RwSignal::new(None::<Vec<Draft>>));
    let proposal = StoredValue::new(proposal);
    let request = move || json!({ "proposal": proposal.get_value(), "model": endpoint.settings() });
    let draft = move || {
        job.run("learn-cases", request(), move |Drafted { cases }| {
            drafts.try_set(Some(cases.into_iter().map(Draft::new).collect()));
        })
    };
    let run = move |shown: Vec<Draft>| {
        let cases: Vec<Value> = shown.into_iter().filter_map(Draft::edited).collect();
        let (confirmation, request) =
            (json!({ "proposal": proposal.get_value(), "cases": cases, "confirm": true }), request());
        job.spawn(async move {
            job.call::<Drafted>("learn-cases", confirmation).await?;
            measured.0.try_set(Some(job.call("learn-test", request).await?));
            Ok(())
        });
    };
    let label =
        move || if drafts.read().is_some() { "Confirm the cases and run them" } else { "Draft cases" };
    view! {
        <section class="card">
            <h2>"Test the edits"</h2>
            <p class="muted">"Each edit runs against the file without it, on cases drafted from its quotes. Until then it is unmeasured."</p>
            {move || drafts.get().map(|drafts| view! { <ul class="list">{drafts.into_iter().map(Draft::view).collect_view()}</ul> })}
            <div class="row">
                <button class="button" disabled=move || job.running() on:click=move |_| drafts.get().map_or_else(draft, run)>
                    {label}
                </button>
            </div>
            <JobStatus job />
            {move || measured.0.get().map(|tests| view! { <p role="status">"The edits above are labelled. " {tests.caveat}</p> })}
        </section>
    }
}
