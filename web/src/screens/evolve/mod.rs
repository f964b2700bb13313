//! Each rule's score over time, beside the document, and the run that acts on the scores.

mod board;
mod results;

use leptos::prelude::*;
use loadbearing_core::evidence::OUTCOMES;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::job::{Job, JobStatus, Query};
use crate::state::App;
use crate::ui::{FilePicker, NeedsDocument, NeedsEndpoint, Notice, Page, PickedFile, Tone};

pub fn view() -> AnyView {
    view! {
        <Page
            title="Evolve"
            lead="Rules are scored by what happened in real builds. A rewrite or a retirement is proposed only if it wins on cases that its writer never saw."
        >
            <NeedsDocument>{content()}</NeedsDocument>
        </Page>
    }
    .into_any()
}

fn content() -> AnyView {
    let app = App::get();
    let (job, passes, drafted) = (Job::new(), RwSignal::new(None), RwSignal::new(false));
    let board =
        Query::<board::Board>::new("evolve-board", move || Some(json!({ "file": app.document.get()? })));
    let clear = move || {
        passes.set(None);
        drafted.set(false);
    };
    let evolve = move |_| {
        clear();
        job.run("evolve", json!({ "model": app.endpoint.settings() }), move |done: results::Passes| {
            passes.set(Some(done))
        });
    };
    let draft = move |_| {
        clear();
        let request = json!({ "file": app.document.get_untracked(), "model": app.endpoint.settings() });
        job.run("cases-expect", request, move |_: IgnoredAny| drafted.set(true));
    };
    let confirm = || {
        view! {
            <Notice tone=Tone::Good>
                <p>"Every case now has an expectation and a split. Nothing runs until you confirm them."</p>
                <a href="#/cases">"Read and confirm the cases"</a>
            </Notice>
        }
    };
    view! {
        <div class="row">
            <button class="button primary" disabled=move || job.running() on:click=evolve>"Evolve"</button>
            <button class="button" disabled=move || job.running() || !app.endpoint.is_set() on:click=draft>
                "Draft holdout cases"
            </button>
            <FilePicker label="Add outcomes" multiple=true on_pick=move |files| add_outcomes(app, files) />
        </div>
        <NeedsEndpoint />
        <JobStatus job />
        {move || drafted.get().then(confirm)}
        {move || passes.get().map(results::view)}
        {board.view(board::view)}
    }
    .into_any()
}

/// A build counts once, so adding the same file twice changes no score.
fn add_outcomes(app: App, files: Vec<PickedFile>) {
    let mut lines = app.project.read(OUTCOMES).unwrap_or_default();
    for file in files {
        match loadbearing_core::document::decode_text(&file.bytes) {
            Ok(text) => {
                lines.extend(lines.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
                lines.extend(text.bytes());
            }
            Err(error) => app.report(error.in_file(&file.name)),
        }
    }
    app.project.write(OUTCOMES, &lines);
}
