//! Each removed block beside the new text, and what became of it.

use leptos::prelude::*;
use loadbearing_core::compose::marking::{Counterpart, Mark, MarkChoice, WorksheetBlock};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Target, act, button, filled, hint, quoted};
use crate::job::{Job, JobStatus, Query};
use crate::state::App;
use crate::ui::{Badge, Checkbox, Notice, TextField, Tone, counted};

#[derive(Clone, Default, Deserialize)]
struct Sheet {
    blocks: Vec<WorksheetBlock>,
    mapped_by: String,
    unmarked: usize,
    unverified: usize,
}

#[derive(Clone, Copy)]
struct Marker {
    target: Target,
    job: Job,
    sheet: RwSignal<Sheet>,
    author: RwSignal<String>,
    reviewer: RwSignal<String>,
}

impl Marker {
    fn marks(self) -> Vec<Mark> {
        self.sheet.read().blocks.iter().flat_map(|block| block.marks.clone()).collect()
    }

    fn save(self, marks: Vec<Mark>, mut marking: Value) {
        (marking["marks"], marking["mapped_by"], marking["save"]) =
            (json!(marks), json!(self.author.get()), json!(true));
        let request = self.target.request(json!({ "marking": marking }));
        self.job.run("compose-mark", request, move |sheet| self.sheet.set(sheet));
    }
}

pub fn view(target: Target) -> AnyView {
    let (endpoint, models) = (App::get().endpoint, Job::new());
    let marker = Marker {
        target,
        job: Job::new(),
        sheet: RwSignal::default(),
        author: RwSignal::default(),
        reviewer: RwSignal::default(),
    };
    let Marker { sheet, author, .. } = marker;
    let saved = Query::<Sheet>::new("compose-mark", move || Some(target.request(json!({}))));
    Effect::new(move || {
        let Some(saved) = saved.get() else { return };
        if author.read_untracked().is_empty() {
            author.set(saved.mapped_by.clone());
        }
        sheet.set(saved);
    });
    let progress = move || match (sheet.read().blocks.len(), sheet.read().unmarked) {
        (0, _) => "No block is removed or changed.".to_owned(),
        (blocks, 0) => format!("Every passage of {} is marked.", counted(blocks, "block")),
        (_, left) => format!("{} left to mark.", counted(left, "passage")),
    };
    let open = Memo::new(move |_| sheet.read().unmarked > 0);
    let unverified = Memo::new(move |_| !open.get() && sheet.read().unverified > 0);
    let extract = move || {
        act(
            models,
            "compose-map",
            target.request(json!({ "extract": true, "restart": true, "model": endpoint.settings() })),
        );
    };
    view! {
        <section class="card">
            <div class="row spread">
                <h2>"3. What became of each block"</h2>
                {button("Replace the marks with a model’s", "button quiet", move || endpoint.is_set() && open.get(), extract)}
            </div>
            <JobStatus job=models />
            <p role="status">{progress}</p>
            <TextField label="Your name" value=author hint="Recorded as the author of the marks." />
            {move || open.get().then(|| question(marker))}
            {move || unverified.get().then(|| review(marker))}
            {marker.job.failure()}
            <details open=move || unverified.get()>
                <summary>"Marks so far"</summary>
                <ul class="list">
                    {move || marker.marks().into_iter().enumerate().map(|(index, mark)| marked(marker, index, mark)).collect_view()}
                </ul>
            </details>
        </section>
    }
    .into_any()
}

/// The first unmarked passage. The controls outlive it, so that the focus stays from one to the next.
fn question(marker: Marker) -> AnyView {
    let current = Memo::new(move |_| {
        marker.sheet.read().blocks.iter().find(|block| !block.unmarked.is_empty()).cloned()
    });
    let (span, reason, split) =
        (RwSignal::new(String::new()), RwSignal::new(String::new()), RwSignal::new(false));
    Effect::new(move || {
        span.set(
            current
                .get()
                .and_then(|block| Some(block.counterparts.first()?.text.replace('\n', " ")))
                .unwrap_or_default(),
        )
    });
    let quote = move || {
        let passage = current.get()?.unmarked.into_iter().next()?;
        if split.get() { passage.sentences.into_iter().next() } else { Some(passage.quote) }
    };
    let choose = move |label, choice| {
        let placed = matches!(choice, MarkChoice::Kept | MarkChoice::Changed);
        let explained = choice != MarkChoice::Kept;
        let ready =
            move || filled(marker.author) && (!placed || filled(span)) && (!explained || filled(reason));
        button(label, "button", ready, move || {
            let (Some(block), Some(quote)) = (current.get(), quote()) else { return };
            let text = |wanted: bool, text: RwSignal<String>| if wanted { text.get() } else { String::new() };
            let mark = Mark {
                block: block.id,
                quote,
                choice,
                span: text(placed, span),
                reason: text(explained, reason),
                verified: false,
            };
            marker.save([marker.marks(), vec![mark]].concat(), json!({}));
        })
    };
    let counterpart = move |Counterpart { line, text, altered }| {
        let (shown, words) = (quoted(&text), text.replace('\n', " "));
        view! {
            <div class="row spread">
                {hint(format!("New, line {line}"))}
                {button("Use these words", "button quiet", || true, move || span.set(words.clone()))}
            </div>
            {shown}
            {altered.map(|why| hint(format!("This counts as changed: {why}.")))}
        }
    };
    let pair = move |WorksheetBlock { old, counterparts, .. }| {
        view! {
            <div class="columns compose-pair">
                <div class="stack tight">
                    <div class="row">
                        <Badge tone=Tone::Warn text=old.kind.name() />
                        {hint(format!("Old, line {}  {}", old.line, old.heading_path.join(" > ")))}
                    </div>
                    {quoted(&old.text)}
                </div>
                <div class="stack tight">
                    {counterparts.is_empty().then(|| hint("The new text has nothing like it."))}
                    {counterparts.into_iter().map(counterpart).collect_view()}
                </div>
            </div>
        }
    };
    let partial = move || split.get() || current.get().is_some_and(|block| !block.marks.is_empty());
    let drop_rest = move || marker.save(marker.marks(), json!({ "drop_rest": reason.get() }));
    view! {
        {move || current.get().map(pair)}
        {move || quote().filter(|_| partial()).map(|quote| quoted(&format!("This part: {quote}")))}
        <Checkbox label="One sentence at a time" value=split />
        <div class="columns">
            <TextField label="The new words" value=span hint="For kept and changed." />
            <TextField label="Why" value=reason hint="For all but kept." />
        </div>
        <div class="row">
            {choose("Kept", MarkChoice::Kept)}
            {choose("Changed", MarkChoice::Changed)}
            {choose("Dropped", MarkChoice::Dropped)}
            {choose("Binds nobody", MarkChoice::NonBinding)}
            {button("Drop all that is left", "button quiet", move || filled(marker.author) && filled(reason), drop_rest)}
        </div>
    }
    .into_any()
}

fn review(marker: Marker) -> AnyView {
    let alone = move || marker.save(marker.marks(), json!({ "rule_on_unverified": true }));
    view! {
        <Notice tone=Tone::Ask>
            <p>"A second person has to verify what is kept in other words, or binds nobody. Without one, you rule on it as a change."</p>
        </Notice>
        <TextField label="Reviewer’s name" value=marker.reviewer />
        <div class="row">{button("There is no reviewer", "button", || true, alone)}</div>
    }
    .into_any()
}

fn marked(marker: Marker, index: usize, mark: Mark) -> AnyView {
    let (label, reviewed) = match mark.choice {
        MarkChoice::Kept => ("kept", true),
        MarkChoice::Changed => ("changed", false),
        MarkChoice::Dropped => ("dropped", false),
        MarkChoice::NonBinding => ("binds nobody", true),
    };
    let verify = move || {
        let mut marks = marker.marks();
        marks.get_mut(index).into_iter().for_each(|mark| mark.verified = true);
        marker.save(marks, json!({ "reviewer": marker.reviewer.get() }));
    };
    let unmark = move || {
        let others = marker.marks().into_iter().enumerate().filter(|(other, _)| *other != index);
        marker.save(others.map(|(_, mark)| mark).collect(), json!({}));
    };
    view! {
        <li class="compose-entry">
            <div class="stack tight">
                {quoted(&mark.quote)}
                {(!mark.span.is_empty()).then(|| quoted(&format!("Now: {}", mark.span)))}
                {(!mark.reason.is_empty()).then(|| hint(mark.reason))}
            </div>
            <div class="row">
                <Badge tone=if mark.verified { Tone::Good } else { Tone::Neutral } text=label />
                {(reviewed && !mark.verified).then(|| button("Verify", "button quiet", move || filled(marker.reviewer), verify))}
                {button("Unmark", "button quiet", || true, unmark)}
            </div>
        </li>
    }
    .into_any()
}
