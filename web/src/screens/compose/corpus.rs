//! The entries, and which of them are invariant.

use leptos::prelude::*;
use serde::Deserialize;
use serde_json::json;

use super::{Target, act, button, filled, hint, quoted};
use crate::job::{Job, Query};
use crate::ui::{TextArea, TextField, counted};

#[derive(Deserialize)]
struct Listing {
    entries: Vec<Entry>,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Entry {
    id: String,
    tier: String,
    text: String,
}

pub fn view(target: Target) -> AnyView {
    let listing = Query::<Listing>::new("corpus-list", move || Some(target.on_surface(json!({}))));
    let entries = Memo::new(move |_| listing.get().map(|listing| listing.entries).unwrap_or_default());
    let invariants = Memo::new(move |_| {
        let fixed = entries.get().into_iter().filter(|entry| entry.tier == "invariant");
        fixed.map(|entry| entry.id).collect::<Vec<_>>()
    });
    // Without the tiers, so that changing one keeps the rows and the focus.
    let rows =
        Memo::new(move |_| entries.get().into_iter().map(|entry| (entry.id, entry.text)).collect::<Vec<_>>());
    let (job, [reason, section, text]) = (Job::new(), [(); 3].map(|()| RwSignal::new(String::new())));
    let row = move |(id, text): (String, String)| {
        let id = StoredValue::new(id);
        let fixed = move || invariants.read().contains(&id.read_value());
        let request = move || target.on_surface(json!({ "ids": [id.get_value()], "reason": reason.get() }));
        let toggle = move |_| {
            let mut request = request();
            request["tier"] = json!(if fixed() { "compressible" } else { "invariant" });
            act(job, "corpus-tier", request);
        };
        view! {
            <li class="compose-entry">
                {quoted(&text)}
                <div class="row">
                    <button class="button quiet" aria-pressed=move || fixed().to_string() on:click=toggle>"Invariant"</button>
                    {button("Retire", "button quiet", move || filled(reason), move || act(job, "corpus-retire", request()))}
                </div>
            </li>
        }
    };
    let add = move || {
        let request = target.on_surface(json!({ "section": section.get(), "text": text.get() }));
        job.run("corpus-add", request, move |_: serde::de::IgnoredAny| text.set(String::new()));
    };
    let summary = move || {
        format!(
            "1. Corpus: {}, {}",
            counted(rows.read().len(), "block"),
            counted(invariants.read().len(), "invariant")
        )
    };
    view! {
        <details class="card">
            <summary>{summary}</summary>
            <div class="stack">
                {hint("An invariant stays word for word in every rendition, and in every other proposal for this file.")}
                <ul class="list compose-scroll">{move || rows.get().into_iter().map(row).collect_view()}</ul>
                {job.failure()}
                <TextField label="Reason to retire or release" value=reason />
                <TextField label="Section" value=section placeholder="Testing > Unit tests" />
                <TextArea label="New entry" value=text />
                <div class="row">
                    {button("Add the entry", "button", move || filled(text), add)}
                    {button("Import new blocks", "button", || true, move || act(job, "corpus-import", target.on_surface(json!({}))))}
                </div>
            </div>
        </details>
    }
    .into_any()
}
