//! From a corpus to a rendition: invariants, a candidate, what became of each block, and the ruling.

mod candidate;
mod commit;
mod corpus;
mod marking;

use leptos::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::job::{Job, Query, failure};
use crate::state::App;
use crate::ui::{Empty, NeedsDocument, Page};

#[derive(Deserialize)]
struct Status {
    corpus_entry_count: Option<usize>,
    consumers: Vec<Consumer>,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Consumer {
    consumer: String,
    setpoint: String,
    budget: usize,
    output: String,
    candidate: Option<String>,
    candidate_bytes: Option<usize>,
    notes: Vec<String>,
}

/// The document on show, and the consumer that is named.
#[derive(Clone, Copy)]
struct Target {
    surface: Memo<Option<String>>,
    consumer: RwSignal<String>,
    /// `None` until that consumer is declared.
    status: Memo<Option<Consumer>>,
}

impl Target {
    fn on_surface(self, mut request: Value) -> Value {
        request["surface"] = json!(self.surface.get());
        request
    }

    fn request(self, mut request: Value) -> Value {
        request["consumer"] = json!(self.consumer.read().trim());
        self.on_surface(request)
    }

    fn is_staged(self) -> bool {
        self.status.with(|status| status.as_ref().is_some_and(|status| status.candidate.is_some()))
    }
}

pub fn view() -> AnyView {
    view! {
        <Page
            title="Compose"
            lead="Make a smaller rendition of this file. No condition disappears unless you give it up. It needs no model."
        >
            <NeedsDocument>{steps()}</NeedsDocument>
        </Page>
    }
    .into_any()
}

fn steps() -> AnyView {
    let (surface, consumer) = (App::get().document, RwSignal::new("claude".to_owned()));
    let query = Query::<Status>::new("compose-status", move || Some(json!({ "surface": surface.get()? })));
    let status = Memo::new(move |_| {
        query.get()?.consumers.into_iter().find(|known| known.consumer == consumer.read().trim())
    });
    let target = Target { surface, consumer, status };
    let imported =
        Memo::new(move |_| Some(query.result()?.map(|status| status.corpus_entry_count.is_some())));
    let staged = Memo::new(move |_| target.is_staged());
    let decide = move || staged.get().then(|| [marking::view(target), commit::view(target)]);
    let shown = move || match imported.get() {
        Some(Ok(true)) => view! { {corpus::view(target)} {candidate::view(target)} {decide} }.into_any(),
        Some(Ok(false)) => import(target),
        Some(Err(error)) => failure(error),
        None => view! { <p class="muted">"Loading…"</p> }.into_any(),
    };
    shown.into_any()
}

fn import(target: Target) -> AnyView {
    let job = Job::new();
    let import = move || act(job, "corpus-import", target.on_surface(json!({})));
    view! {
        <Empty
            title="No corpus yet"
            text="A corpus keeps every block of the file, so that nothing you leave out of a rendition is lost."
        >
            {button("Import this file", "button primary", move || !job.running(), import)}
        </Empty>
        {job.failure()}
    }
    .into_any()
}

/// Runs a command whose effect the queries show.
fn act(job: Job, name: &'static str, request: Value) {
    job.run(name, request, |_: IgnoredAny| ());
}

fn button(
    label: &'static str,
    class: &'static str,
    enabled: impl Fn() -> bool + Send + Sync + 'static,
    click: impl Fn() + Send + Sync + 'static,
) -> AnyView {
    fn erased(
        label: &'static str,
        class: &'static str,
        enabled: Signal<bool>,
        click: Callback<()>,
    ) -> AnyView {
        view! { <button class=class disabled=move || !enabled.get() on:click=move |_| click.run(())>{label}</button> }
            .into_any()
    }
    erased(label, class, Signal::derive(enabled), Callback::new(move |()| click()))
}

fn filled(text: RwSignal<String>) -> bool {
    !text.read().trim().is_empty()
}

/// A file's words, with invisible characters spelled out.
fn quoted(text: &str) -> AnyView {
    view! { <p class="mono lines">{loadbearing_core::diff::printable(text)}</p> }.into_any()
}

fn hint(text: impl Into<String>) -> AnyView {
    view! { <p class="hint lines">{text.into()}</p> }.into_any()
}
