//! What the runs showed, and the edits that follow from it.

use leptos::prelude::*;
use loadbearing_core::diff::DiffPiece;
use loadbearing_core::proposal::{Item, ItemQuote};
use serde::Deserialize;

use super::testing::{Measured, Testing};
use crate::route::href;
use crate::screens::review::item::piece;
use crate::ui::{Badge, Notice, Stat, Tone, count};

#[derive(Clone, Deserialize)]
pub struct Learned {
    tokens: usize,
    budget: usize,
    evidence: Evidence,
    notes: Vec<String>,
    failures: Vec<String>,
    refusal: Option<String>,
    proposal: Option<Proposal>,
}

#[derive(Clone, Deserialize)]
struct Evidence {
    analysed: usize,
    blocks: Vec<Tally>,
}

#[derive(Clone, Deserialize)]
struct Tally {
    excerpt: String,
    positive: usize,
    ignored: usize,
    harm: usize,
    transcripts: usize,
}

#[derive(Clone, Deserialize)]
struct Proposal {
    summary: Summary,
    items: Vec<ItemView>,
}

#[derive(Clone, Deserialize)]
struct Summary {
    id: String,
}

#[derive(Clone, Deserialize)]
struct ItemView {
    item: Item,
    words: Vec<DiffPiece>,
}

#[component]
pub fn Findings(learned: Learned) -> impl IntoView {
    let Learned { tokens, budget, evidence, notes, failures, refusal, proposal } = learned;
    let tone = if refusal.is_some() || !failures.is_empty() { Tone::Bad } else { Tone::Neutral };
    let notes = (!notes.is_empty()).then(|| {
        view! { <Notice tone>{notes.into_iter().map(|note| view! { <p>{note}</p> }).collect_view()}</Notice> }
    });
    let edits = proposal.as_ref().map_or(0, |proposal| proposal.items.len());
    view! {
        <section class="card">
            <h2>"What the runs show"</h2>
            <div class="stats">
                <Stat value=count(evidence.analysed) label="unrelated runs" />
                <Stat value=count(edits) label="edits proposed" />
                <Stat value=count(tokens) label=format!("of {} tokens", count(budget)) />
            </div>
            {tallies(evidence.blocks)}
            {notes}
        </section>
        {proposal.map(proposed)}
    }
}

fn tallies(mut blocks: Vec<Tally>) -> Option<impl IntoView> {
    blocks.retain(|block| block.transcripts > 0);
    let badge =
        |(runs, what, tone)| (runs > 0).then(|| view! { <Badge tone text=format!("{what} in {runs}") /> });
    let row = move |block: Tally| {
        let counts = [
            (block.positive, "followed", Tone::Good),
            (block.ignored, "ignored", Tone::Warn),
            (block.harm, "harm", Tone::Bad),
        ];
        view! { <li class="row spread"><p>{block.excerpt}</p> <div class="row">{counts.map(badge)}</div></li> }
    };
    (!blocks.is_empty()).then(|| view! { <ul class="list">{blocks.into_iter().map(row).collect_view()}</ul> })
}

fn proposed(Proposal { summary, items }: Proposal) -> AnyView {
    let measured = Measured::new();
    let edit = move |ItemView { item, words }| {
        let quote = |quote: ItemQuote| {
            view! { <li><q>{quote.text}</q> <p class="hint">{quote.source}</p></li> }
        };
        view! {
            <section class="card">
                <div class="row spread">
                    <h2>{item.title}</h2>
                    <Badge text=format!("{} · {} · {:+} tokens", item.id, item.kind, item.tokens) />
                </div>
                <pre class="diff">{words.into_iter().map(piece).collect_view()}</pre>
                <p>{item.reason}</p>
                <ul class="list">{item.quotes.into_iter().map(quote).collect_view()}</ul>
                {measured.label(item.id)}
            </section>
        }
    };
    view! {
        {items.into_iter().map(edit).collect_view()}
        <Testing proposal=summary.id.clone() measured />
        <div class="row">
            <a class="button primary" href=href("review", &summary.id)>"Review and apply"</a>
        </div>
    }
    .into_any()
}
