//! Findings, as underlines and as a list that the keyboard can reach.

use leptos::prelude::*;
use loadbearing_core::check::{Finding, Verdict};
use loadbearing_core::document::Document;
use loadbearing_core::document::text::{clip, fold_whitespace};
use serde::Serialize;

use super::Latest;
use crate::ui::{Badge, EditorHandle, Tone, count, counted};

const ROWS: usize = 12;
/// The rest appear as these are dealt with.
const NOTICES: usize = 20;

/// Findings by what the author should do about them.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    Rewrite,
    Question,
    Scar,
    Kept,
}

impl Group {
    const ALL: [Self; 4] = [Self::Rewrite, Self::Question, Self::Scar, Self::Kept];

    fn of(finding: &Finding) -> Self {
        match finding.verdict {
            Verdict::Convert => Self::Rewrite,
            Verdict::Confirm => Self::Question,
            Verdict::Preserve if finding.is_battle_scar() => Self::Scar,
            Verdict::Preserve => Self::Kept,
        }
    }

    fn name(self) -> &'static str {
        ["Rewrite", "Needs you", "Battle-scar", "Kept"][self as usize]
    }

    fn tone(self) -> Tone {
        [Tone::Info, Tone::Ask, Tone::Warn, Tone::Neutral][self as usize]
    }
}

/// The `Mark` of `ts/marks.ts`.
#[derive(Serialize)]
struct Mark<'a> {
    from: (usize, usize),
    to: (usize, usize),
    kind: &'a str,
    group: &'a str,
    title: &'a str,
    reason: &'a str,
    help: &'a str,
}

pub fn marks(document: &Document, findings: &[Finding]) -> String {
    let place = |offset| {
        let position = document.position(offset);
        (position.line, position.utf16_offset)
    };
    let marks = findings.iter().map(|finding| Mark {
        from: place(finding.span.start),
        to: place(finding.span.end),
        kind: Group::of(finding).tone().class(),
        group: Group::of(finding).name(),
        title: finding.pattern.summary(),
        reason: &finding.reason,
        help: &finding.help,
    });
    serde_json::to_string(&marks.collect::<Vec<_>>()).unwrap_or_default()
}

#[derive(Clone, PartialEq)]
struct Row {
    group: Group,
    line: usize,
    text: String,
    advice: String,
}

#[component]
pub fn List(latest: Latest, editor: EditorHandle) -> impl IntoView {
    let (only, limit) = (RwSignal::new(None::<Group>), RwSignal::new(ROWS));
    let totals = latest.part(|checked| {
        Group::ALL.map(|group| checked.findings.iter().filter(|finding| Group::of(finding) == group).count())
    });
    let rows = latest.part(move |checked| {
        let wanted = Group::ALL.into_iter().filter(|group| only.get().is_none_or(|only| only == *group));
        let findings =
            wanted.flat_map(|group| checked.findings.iter().filter(move |found| Group::of(found) == group));
        let row = |finding: &Finding| Row {
            group: Group::of(finding),
            line: finding.line,
            text: clip(&fold_whitespace(&finding.text), 140),
            advice: format!("{} {}", finding.reason, finding.help),
        };
        findings.take(limit.get()).map(row).collect::<Vec<_>>()
    });
    let total = move || only.get().map_or(totals.get().iter().sum(), |group| totals.get()[group as usize]);
    let filter = move |group: Group| {
        let chosen = move || only.get() == Some(group);
        view! {
            <button
                class=format!("chip {}", group.tone().class())
                aria-pressed=move || chosen().to_string()
                on:click=move |_| only.set((!chosen()).then_some(group))
            >
                {group.name()} " " <b>{move || count(totals.get()[group as usize])}</b>
            </button>
        }
    };
    let row = move |Row { group, line, text, advice }: Row| {
        view! {
            <li>
                <button class="place" on:click=move |_| editor.with(|editor| editor.reveal(line, true))>
                    <span class="row spread"><Badge tone=group.tone() text=group.name() /> <span class="hint">"Line " {line}</span></span>
                    <span class="mono">{text}</span>
                    <span class="hint">{advice}</span>
                </button>
            </li>
        }
    };
    let rest = Memo::new(move |_| (total() == 0, total() > limit.get()));
    let ending = move || {
        match rest.get() {
        (true, _) => view! { <p class="hint">"Nothing here. Findings appear as you type, and your text stays on this machine."</p> }.into_any(),
        (_, true) => view! { <button class="button quiet" on:click=move |_| *limit.write() *= 4>"Show more findings"</button> }.into_any(),
        _ => ().into_any(),
    }
    };
    view! {
        <section class="stack tight">
            <div class="row chips" role="group" aria-label="Show only">{Group::ALL.map(filter)}</div>
            <ul class="list places" aria-label="Findings">{move || rows.get().into_iter().map(row).collect_view()}</ul>
            {ending}
        </section>
    }
}

/// Facts about the file as a whole, such as a missing import or a rule stated twice.
#[component]
pub fn Notices(latest: Latest, editor: EditorHandle) -> impl IntoView {
    let total = latest.part(|checked| checked.notices.len());
    let notices = latest.part(|checked| {
        checked
            .notices
            .iter()
            .take(NOTICES)
            .map(|notice| (notice.line, notice.message.clone()))
            .collect::<Vec<_>>()
    });
    let row = move |(line, message): (usize, String)| {
        view! {
            <li>
                <button class="place small" on:click=move |_| editor.with(|editor| editor.reveal(line, true))>
                    <span><span class="muted">"Line " {line} " · "</span> {message}</span>
                </button>
            </li>
        }
    };
    view! {
        <details class="notices" hidden=move || total.get() == 0>
            <summary class="small toned warn">{move || counted(total.get(), "notice")}</summary>
            <ul class="list places">{move || notices.get().into_iter().map(row).collect_view()}</ul>
        </details>
    }
}
