//! The document, with a chart beside each rule that has a score.

use leptos::prelude::*;
use loadbearing_core::evidence::Unscored;
use loadbearing_core::evolve::{BlockScore, Kind};
use serde::Deserialize;

use crate::ui::{Badge, Empty, Tone, counted};

const MOST_LISTED: usize = 50;

#[derive(Clone, Deserialize)]
pub struct Board {
    times: Vec<String>,
    blocks: Vec<BlockScore>,
    outcomes: usize,
    unscored: Vec<Unscored>,
    applied: Vec<Tracked>,
}

#[derive(Clone, Deserialize)]
struct Tracked {
    proposal_id: String,
    verdict: String,
    message: String,
}

pub fn view(board: Board) -> AnyView {
    let tracked =
        board.applied.iter().map(|it| format!("{}: {}. {}", it.proposal_id, it.verdict, it.message));
    let unscored = board
        .unscored
        .iter()
        .take(MOST_LISTED)
        .map(|it| format!("Line {}: {}: {}", it.line, it.reason.as_str(), it.detail));
    let lists = [
        list("Applied changes".to_owned(), tracked.collect(), true),
        list(format!("{} not scored", counted(board.unscored.len(), "line")), unscored.collect(), false),
    ];
    view! { {scores(board)} {lists} }.into_any()
}

fn list(title: String, lines: Vec<String>, open: bool) -> Option<AnyView> {
    let items: Vec<_> = lines.into_iter().map(|line| view! { <li class="small lines">{line}</li> }).collect();
    (!items.is_empty()).then(|| view! { <details class="card" open=open><summary>{title}</summary><ul class="list">{items}</ul></details> }.into_any())
}

fn scores(board: Board) -> AnyView {
    let (Some(first), Some(last)) = (board.times.first(), board.times.last()) else {
        let text =
            "Add an outcomes.jsonl from your CI or review tool, or let Learn read your agent's sessions.";
        return view! { <Empty title="No outcomes for this text yet" text /> }.into_any();
    };
    let day = |time: &str| time.split('T').next().unwrap_or_default().to_owned();
    let span = format!("{}, {} to {}", counted(board.outcomes, "outcome"), day(first), day(last));
    // One scale for every chart, so that they can be compared by eye.
    let reach = board
        .blocks
        .iter()
        .flat_map(|block| &block.history)
        .fold(3.0, |reach: f64, score| reach.max(score.abs()));
    view! {
        <section class="card">
            <div class="row spread"><h2>"Scores over time"</h2><p class="hint">{span}</p></div>
            <ol class="scoreboard">{board.blocks.into_iter().map(|block| row(block, reach)).collect::<Vec<_>>()}</ol>
        </section>
    }
    .into_any()
}

fn row(block: BlockScore, reach: f64) -> AnyView {
    let badges = [
        (block.nomination == Some(Kind::Retire), Tone::Bad, "Retire?".to_owned()),
        (block.nomination == Some(Kind::Reinforce), Tone::Good, "Reinforce?".to_owned()),
        (block.ignored > 0, Tone::Warn, format!("Ignored in {}", counted(block.ignored, "build"))),
        (block.reinforced > 0, Tone::Info, format!("Reinforced {}", counted(block.reinforced, "time"))),
    ];
    let badges: Vec<_> = badges
        .into_iter()
        .filter(|badge| badge.0)
        .map(|(_, tone, text)| view! { <Badge tone text /> })
        .collect();
    let scored = block.net_score.is_some() || !badges.is_empty();
    view! {
        <li class:scored=scored>
            <p class="mono lines" class:heading=block.is_heading>{block.text.clone()}</p>
            <div class="row">{block.net_score.map(|net| chart(&block, net, reach))} {badges}</div>
        </li>
    }
    .into_any()
}

fn chart(block: &BlockScore, net: f64, reach: f64) -> AnyView {
    let steps = block.history.len().max(2) - 1;
    let point = |(index, score): (usize, &f64)| {
        format!("{},{} ", 2 + index * 116 / steps, (16.0 - score / reach * 14.0).round() as i32)
    };
    let points: String = block.history.iter().enumerate().map(point).collect();
    let label = format!("From {} to {}", signed(block.history.first().copied().unwrap_or(net)), signed(net));
    let tone = if net < 0.0 { Tone::Bad } else { Tone::Good };
    view! {
        <svg class=tone.class() viewBox="0 0 120 32" role="img" aria-label=label>
            <path d="M0 16H120" />
            <polyline points=points />
        </svg>
        <strong>{signed(net)}</strong>
        <span class="hint">{counted(block.builds, "build")}</span>
    }
    .into_any()
}

/// To two places, by way of integers: formatting a float would add to the page's first load.
fn signed(score: f64) -> String {
    let hundredths = (score.abs() * 100.0).round() as u32;
    format!("{}{}.{:02}", if score < 0.0 { '−' } else { '+' }, hundredths / 100, hundredths % 100)
}
