//! The project's documents, and its way in and out of this browser.

use leptos::prelude::*;
use loadbearing_core::commands::Outcome;
use loadbearing_core::commands::project::{ExportOutcome, ImportOutcome};
use loadbearing_core::store;
use serde_json::json;

use crate::job::{Job, JobStatus};
use crate::route;
use crate::state::App;
use crate::ui::{FilePicker, Notice, Page, PickedFile, Tone, counted};

const EXPORT: &str = "/loadbearing-project.json";

pub fn view() -> AnyView {
    view! {
        <Page
            title="Project"
            lead="Your documents, cases and runs are kept in this browser only. Export them to keep a copy, or to carry on in a terminal."
        >
            <Documents />
            <div class="columns">
                <Export />
                <Import />
            </div>
            <SavedCalls />
        </Page>
    }
    .into_any()
}

#[component]
fn Documents() -> impl IntoView {
    let app = App::get();
    let row = move |path: String| {
        let path = StoredValue::new(path);
        let edit = move |_| {
            app.choose(path.get_value());
            route::go("write", "");
        };
        let remove = move |_| {
            if confirmed(&format!("Delete {} from this browser? It cannot be undone.", path.read_value())) {
                app.project.remove(&path.get_value());
            }
        };
        let labelled = move |verb| format!("{verb} {}", path.read_value());
        view! {
            <li class="row spread">
                <span class="mono">{path.get_value()}</span>
                <span>
                    <button class="button quiet" aria-label=labelled("Edit") on:click=edit>"Edit"</button>
                    <button class="button quiet" aria-label=labelled("Rename") on:click=move |_| rename(app, &path.get_value())>"Rename"</button>
                    <button class="button quiet" aria-label=labelled("Download") on:click=move |_| app.project.download(&path.get_value())>"Download"</button>
                    <button class="button quiet danger" aria-label=labelled("Delete") on:click=remove>"Delete"</button>
                </span>
            </li>
        }
    };
    let rows = move || {
        match app.project.documents.get() {
        paths if paths.is_empty() => {
            view! { <p class="muted">"There are none yet. " <a href="#/write">"Open a file"</a> ", or import a project."</p> }.into_any()
        }
        paths => view! { <ul class="list">{paths.into_iter().map(row).collect_view()}</ul> }.into_any(),
    }
    };
    view! { <section class="card"><h2>"Documents"</h2> {rows}</section> }
}

fn confirmed(question: &str) -> bool {
    window().confirm_with_message(question).unwrap_or(false)
}

fn rename(app: App, from: &str) {
    let question = "New path. The name decides which clients load the file, as with CLAUDE.md or SKILL.md.";
    let Ok(Some(typed)) = window().prompt_with_message_and_default(question, from) else { return };
    match app.project.rename(from, &typed) {
        Ok(path) => app.choose(path),
        Err(error) => app.report(error),
    }
}

#[component]
fn Export() -> impl IntoView {
    let (app, job) = (App::get(), Job::new());
    let ready = RwSignal::new(None);
    // An export that is waiting to be saved is out of date once anything changes.
    let shown = crate::state::OnShow::get();
    Effect::new(move || {
        shown.now();
        app.project.documents.track();
        ready.set(None);
    });
    let prepare = move |_| {
        let request = json!({ "files": app.project.documents.get_untracked(), "output": EXPORT });
        job.run("export", request, move |outcome: ExportOutcome| ready.set(Some(outcome.contents)));
    };
    let offer = move |contents: String| {
        view! {
            <Notice tone=Tone::Info>{contents}</Notice>
            <div class="row">
                <button class="button primary" on:click=move |_| app.project.download(EXPORT)>"Download the project"</button>
            </div>
        }
    };
    view! {
        <section class="card">
            <h2>"Export"</h2>
            <p class="muted">"One file. " <code>"loadbearing import"</code> " reads it, and a run goes on from the calls already made."</p>
            <div class="row"><button class="button" on:click=prepare>"Prepare an export"</button></div>
            <JobStatus job />
            {move || ready.get().map(offer)}
        </section>
    }
}

#[component]
fn Import() -> impl IntoView {
    let (app, job) = (App::get(), Job::new());
    let (file, outcome) = (StoredValue::new(String::new()), RwSignal::new(None::<ImportOutcome>));
    let import = move |dry_run: bool| {
        let request = json!({ "file": file.get_value(), "dry_run": dry_run, "overwrite": !dry_run });
        outcome.set(None);
        job.run("import", request, move |done: ImportOutcome| {
            if let Some(path) = done.documents.first().filter(|_| done.written) {
                app.choose(path.clone());
            }
            outcome.set(Some(done));
        });
    };
    let picked = move |files: Vec<PickedFile>| {
        for PickedFile { name, bytes } in files {
            file.set_value(format!("/picked/{name}"));
            app.project.write(&file.read_value(), &bytes);
            import(true);
        }
    };
    let show = move |outcome: ImportOutcome| {
        let plain = outcome.replaced.is_empty();
        let tone = match outcome.written {
            true => Tone::Good,
            false if plain && outcome.skipped.is_empty() => Tone::Info,
            false => Tone::Warn,
        };
        let label = if plain { "Import" } else { "Import, replacing these files" };
        let button = (!outcome.written)
            .then(|| view! { <div class="row"><button class="button primary" on:click=move |_| import(false)>{label}</button></div> });
        view! { <Notice tone>{outcome.text()}</Notice> {button} }
    };
    view! {
        <section class="card">
            <h2>"Import"</h2>
            <p class="muted">"A file from this page or from " <code>"loadbearing export"</code> ". You see what it would change first."</p>
            <div class="row"><FilePicker label="Choose an export" on_pick=picked /></div>
            <JobStatus job />
            {move || outcome.get().map(show)}
        </section>
    }
}

#[component]
fn SavedCalls() -> impl IntoView {
    let (project, shown) = (App::get().project, crate::state::OnShow::get());
    let calls = Memo::new(move |_| {
        project.track();
        shown.now();
        let mut paths = project.under(&format!("{}/journal/", store::DIR));
        paths.retain(|path| path.ends_with(".json"));
        paths
    });
    let forget = move |_| {
        if confirmed("Forget the saved calls? Runs will pay for them again.") {
            calls.get().iter().for_each(|path| project.remove(path));
        }
    };
    view! {
        <section class="card">
            <h2>"Journal"</h2>
            <div class="row spread">
                <p class="muted">{move || counted(calls.read().len(), "model call")} " saved. A run replays them for free."</p>
                <button class="button danger" disabled=move || calls.read().is_empty() on:click=forget>"Forget them"</button>
            </div>
        </section>
    }
}
