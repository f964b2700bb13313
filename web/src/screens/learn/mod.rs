//! Past runs in, a proposal out.

mod findings;
mod gaps;
mod picking;
mod testing;

use leptos::ev::DragEvent;
use leptos::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::job::{Job, JobStatus};
use crate::state::App;
use crate::ui::{NeedsDocument, NeedsEndpoint, Page};
use findings::{Findings, Learned};
use picking::{FOLDER, Picked, Picker};

#[derive(Clone, Deserialize)]
struct Outcome {
    reading: String,
    files: Vec<Learned>,
    prompts: Vec<Prompt>,
}

#[derive(Clone, Deserialize)]
struct Prompt {
    purpose: String,
    system: String,
    user: String,
}

pub fn view() -> AnyView {
    let picked = Picked::new();
    // Left to the shell, a dropped transcript would be opened and stored as a document.
    let hold = |event: &DragEvent| {
        event.prevent_default();
        event.stop_propagation();
    };
    let dropped = move |event: DragEvent| {
        hold(&event);
        picked.take(&event);
    };
    view! {
        <div on:dragover=move |event| hold(&event) on:drop=dropped>
            <Page
                title="Learn"
                lead="Your agents' transcripts show where this file failed them. Mistakes that recur become edits, each with its quotes."
            >
                <NeedsDocument>
                    <Picker picked />
                    <Run picked />
                    <gaps::Gaps />
                </NeedsDocument>
            </Page>
        </div>
    }
    .into_any()
}

#[component]
fn Run(picked: Picked) -> impl IntoView {
    let (app, job, outcome) = (App::get(), Job::new(), RwSignal::new(None::<Outcome>));
    Effect::new(move || {
        app.document.track();
        picked.files.track();
        outcome.set(None);
    });
    let start = move |dry_run: bool| {
        outcome.set(None);
        let request = json!({
            "files": [app.document.get_untracked()],
            "transcripts": { "from": [FOLDER] },
            "dry_run": dry_run,
            "model": if dry_run { json!({}) } else { json!(app.endpoint.settings()) },
        });
        job.run("learn", request, move |done| outcome.set(Some(done)));
    };
    let is_blocked = move || picked.files.get() == 0 || job.running();
    view! {
        <NeedsEndpoint />
        <div class="row">
            <button
                class="button primary"
                disabled=move || is_blocked() || !app.endpoint.is_set()
                on:click=move |_| start(false)
            >
                "Learn from these runs"
            </button>
            <button class="button" disabled=is_blocked on:click=move |_| start(true)>
                "Show what would be sent"
            </button>
        </div>
        <JobStatus job />
        {move || outcome.get().map(show)}
    }
}

fn show(Outcome { reading, files, prompts }: Outcome) -> AnyView {
    let prompt = |Prompt { purpose, system, user }| {
        view! {
            <details class="card">
                <summary>"Prompt for the " {purpose}</summary>
                <p class="mono lines small">{format!("{system}\n\n{user}")}</p>
            </details>
        }
    };
    view! {
        <p role="status">{reading}</p>
        {prompts.into_iter().map(prompt).collect_view()}
        {files.into_iter().map(|learned| view! { <Findings learned /> }).collect_view()}
    }
    .into_any()
}
