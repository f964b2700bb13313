//! A run as it happens: a grid of cases by rounds, and the size that each round tried.

use leptos::prelude::*;
use loadbearing_core::host::{CellState, ProgressEvent};

use crate::ui::{Meter, Tone, count};

/// The end of a round.
#[derive(Clone, PartialEq)]
struct Round {
    number: usize,
    characters: usize,
    pass: bool,
    message: String,
}

/// What the progress events have said so far.
#[derive(Default)]
pub struct Live {
    /// Each case's state in each round. Round 0 is the baseline.
    cases: Vec<(String, Vec<Option<CellState>>)>,
    rounds: Vec<Round>,
}

impl Live {
    pub fn observe(&mut self, event: ProgressEvent) {
        match event {
            ProgressEvent::Cell { round, case_id, state } => {
                let known = self.cases.iter().position(|(id, _)| *id == case_id);
                let row = known.unwrap_or_else(|| {
                    self.cases.push((case_id, Vec::new()));
                    self.cases.len() - 1
                });
                let cells = &mut self.cases[row].1;
                cells.resize(cells.len().max(round + 1), None);
                cells[round] = Some(state);
            }
            ProgressEvent::Round { round, characters, pass, message } => {
                self.rounds.push(Round { number: round, characters, pass, message });
            }
            _ => {}
        }
    }

    /// Clears the cells that a stopped run left unfinished.
    pub fn stop(&mut self) {
        for cell in self.cases.iter_mut().flat_map(|(_, cells)| cells) {
            cell.take_if(|state| look(*state).2 == Tone::Info);
        }
    }

    fn columns(&self) -> usize {
        self.cases.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0)
    }
}

/// A sign, a word and a tone: colour alone would not tell states apart.
fn look(state: CellState) -> (&'static str, &'static str, Tone) {
    match state {
        CellState::Running => ("…", "running", Tone::Info),
        CellState::Judging => ("?", "judging", Tone::Info),
        CellState::Rechecking => ("↻", "rechecking", Tone::Info),
        CellState::Captured => ("●", "captured", Tone::Neutral),
        CellState::Equivalent => ("✓", "equivalent", Tone::Good),
        CellState::Diverged => ("≈", "diverged", Tone::Warn),
        CellState::Regressed => ("✕", "regressed", Tone::Bad),
    }
}

fn round_name(number: usize) -> String {
    if number == 0 { "Baseline".to_owned() } else { format!("Round {number}") }
}

#[component]
pub fn Progress(live: RwSignal<Live>) -> impl IntoView {
    let started = Memo::new(move |_| !live.read().cases.is_empty());
    let rounds = Memo::new(move |_| live.read().rounds.clone());
    move || {
        started.get().then(|| {
            view! {
                <div class="live">
                    <section class="card">
                        <h2>"Cases by round"</h2>
                        <div class="scroll" tabindex="0" role="group" aria-label="Cases by round">{move || grid(&live.read())}</div>
                    </section>
                    {move || chart(rounds.get())}
                </div>
            }
        })
    }
}

fn grid(live: &Live) -> AnyView {
    let columns = live.columns();
    let cell = |state: Option<CellState>| {
        let content = state.map(look).map(|(sign, word, tone)| {
            view! { <span class=format!("cell {}", tone.class())><b aria-hidden="true">{sign}</b> <span>{word}</span></span> }
        });
        view! { <td>{content}</td> }
    };
    let row = |(id, cells): &(String, Vec<Option<CellState>>)| {
        let cells = (0..columns).map(|round| cell(cells.get(round).copied().flatten()));
        view! { <tr><th scope="row" class="mono">{id.clone()}</th> {cells.collect_view()}</tr> }
    };
    let headings = (0..columns).map(|round| view! { <th scope="col">{round_name(round)}</th> });
    view! {
        <table class="grid">
            <thead><tr><th scope="col">"Case"</th> {headings.collect_view()}</tr></thead>
            <tbody>{live.cases.iter().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

fn chart(rounds: Vec<Round>) -> Option<AnyView> {
    let largest = rounds.iter().map(|round| round.characters).max()?;
    let bar = |Round { number, characters, pass, message }| {
        let (tone, verdict) = match (number, pass) {
            (0, _) => (Tone::Neutral, ""),
            (_, true) => (Tone::Good, " · passed"),
            (_, false) => (Tone::Bad, " · failed"),
        };
        view! {
            <li class="stack tight">
                <p class="row spread small"><span>{round_name(number)} {verdict}</span> <span>{count(characters)} " characters"</span></p>
                <Meter part=characters whole=largest tone />
                <p class="hint">{message}</p>
            </li>
        }
    };
    let card = view! {
        <section class="card">
            <h2>"Size by round"</h2>
            <ol class="chart stack">{rounds.into_iter().map(bar).collect_view()}</ol>
        </section>
    };
    Some(card.into_any())
}
