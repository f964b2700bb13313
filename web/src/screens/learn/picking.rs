//! Choosing transcripts.

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen_futures::JsFuture;

use crate::bridge;
use crate::job::Query;
use crate::state::App;
use crate::ui::{Badge, Notice, Tone};

/// Outside the project, so that nothing in it is stored or exported.
pub const FOLDER: &str = "/transcripts/";

#[derive(Clone, Copy)]
pub struct Picked {
    app: App,
    pub files: RwSignal<usize>,
    faults: RwSignal<String>,
}

impl Picked {
    pub fn new() -> Self {
        Self { app: App::get(), files: RwSignal::new(0), faults: RwSignal::default() }
    }

    /// Takes the files of a drop, or of a file input's change.
    pub fn take(self, event: &web_sys::Event) {
        let taking = JsFuture::from(bridge::add_transcripts(event, FOLDER));
        spawn_local(async move {
            self.faults.set(taking.await.ok().and_then(|faults| faults.as_string()).unwrap_or_default());
            self.files.set(self.app.project.under(FOLDER).len());
        });
    }

    fn clear(self) {
        self.files.set(0);
        self.faults.set(String::new());
        self.app.project.under(FOLDER).iter().for_each(|path| self.app.project.remove(path));
    }
}

#[derive(Deserialize)]
struct Scan {
    summary: String,
    transcripts: Vec<Scanned>,
}

#[derive(Deserialize)]
struct Scanned {
    client: String,
    file: String,
    sampled: bool,
}

#[component]
pub fn Picker(picked: Picked) -> impl IntoView {
    let scan = Query::<Scan>::new("learn-scan", move || {
        (picked.files.get() > 0).then(|| json!({ "from": [FOLDER] }))
    });
    let folder_input = NodeRef::<leptos::html::Input>::new();
    folder_input.on_load(|input| input.set_webkitdirectory(true));
    let found = move || {
        view! {
            {scan.view(listing)}
            <div class="row">
                <button class="button quiet" on:click=move |_| picked.clear()>"Forget these files"</button>
            </div>
        }
    };
    let faults = move || Some(picked.faults.get()).filter(|faults| !faults.is_empty());
    view! {
        <section class="card">
            <div class="empty">
                <h2>"Drop transcripts or a folder here"</h2>
                <p>
                    "From Claude Code, Codex, Gemini CLI, pi, an opencode export, or plain JSONL. Pick this project's runs only. "
                    "They stay in this tab, and keys are masked before anything is sent."
                </p>
                <div class="row">
                    <label class="button">
                        "Choose files" <input class="unseen" type="file" multiple on:change=move |event| picked.take(&event) />
                    </label>
                    <label class="button">
                        "Choose a folder"
                        <input class="unseen" type="file" node_ref=folder_input on:change=move |event| picked.take(&event) />
                    </label>
                </div>
            </div>
            {move || faults().map(|faults| view! { <Notice tone=Tone::Warn>{faults}</Notice> })}
            <Show when=move || picked.files.get() != 0>{found()}</Show>
        </section>
    }
}

fn listing(scan: Scan) -> AnyView {
    let row = |Scanned { client, file, .. }| {
        view! { <li><Badge text=client /> " " <span class="mono small">{file.replacen(FOLDER, "", 1)}</span></li> }
    };
    view! {
        <details>
            <summary>{scan.summary}</summary>
            <ul class="list">{scan.transcripts.into_iter().filter(|run| run.sampled).map(row).collect_view()}</ul>
        </details>
    }
    .into_any()
}
