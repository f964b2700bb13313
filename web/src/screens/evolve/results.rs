//! What a run proposed, what lost at the gate, and what it left alone.

use leptos::prelude::*;
use serde::Deserialize;

use crate::route::href;
use crate::ui::{Badge, Tone};

#[derive(Clone, Deserialize)]
pub struct Passes {
    rewrite: Pass,
    score: Pass,
}

#[derive(Clone, Deserialize)]
struct Pass {
    accepted: Vec<Row>,
    not_accepted: Vec<Row>,
    gate_ineligible: Vec<Row>,
    skipped: Vec<Row>,
}

/// The fields shown, of whichever kind of entry.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Row {
    id: Option<String>,
    title: String,
    reason: Option<String>,
    message: Option<String>,
}

pub fn view(Passes { rewrite, score }: Passes) -> AnyView {
    let groups = [
        ("Proposed", Tone::Good, [rewrite.accepted, score.accepted]),
        ("Not accepted", Tone::Warn, [rewrite.not_accepted, score.not_accepted]),
        ("Gate-ineligible", Tone::Neutral, [rewrite.gate_ineligible, score.gate_ineligible]),
        ("Skipped", Tone::Neutral, [rewrite.skipped, score.skipped]),
    ];
    let rows: Vec<AnyView> = groups
        .into_iter()
        .flat_map(|(label, tone, rows)| rows.into_iter().flatten().map(move |entry| row(label, tone, entry)))
        .collect();
    view! {
        <section class="card">
            <h2>"Results"</h2>
            {rows.is_empty().then(|| view! { <p>"No instruction is a target yet."</p> })}
            <ul class="list">{rows}</ul>
        </section>
    }
    .into_any()
}

fn row(label: &'static str, tone: Tone, entry: Row) -> AnyView {
    let detail = [entry.reason, entry.message].into_iter().flatten().collect::<Vec<_>>().join(". ");
    view! {
        <li class="stack tight">
            <div class="row spread">
                <p class="lines"><Badge tone text=label /> " " {entry.title}</p>
                {entry.id.map(|id| view! { <a class="button" href=href("review", &id)>"Review"</a> })}
            </div>
            <p class="hint lines">{detail}</p>
        </li>
    }
    .into_any()
}
