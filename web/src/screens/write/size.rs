//! What the file costs: as a whole against each client's limit, and by section.

use leptos::prelude::*;
use loadbearing_core::check::ClientLoad;
use loadbearing_core::check::clients::{LimitUse, SectionSize};

use super::Latest;
use crate::ui::{ClientSelect, EditorHandle, Meter, Tone, count};

/// More sections than this are listed only on request, since each keystroke can move them all.
const ROWS: usize = 30;

#[component]
pub fn Cost(latest: Latest) -> impl IntoView {
    let figures =
        latest.part(|checked| [checked.size.tokens_estimate, checked.size.characters, checked.size.lines]);
    let limits = latest.part(|checked| checked.limits.clone());
    let loads = latest.part(|checked| {
        let load = |load: &ClientLoad| match (load.tokens_always, load.tokens_on_demand) {
            (always, 0) => format!("{} {}", load.client.name(), count(always)),
            (always, later) => {
                format!("{} {} (+{} on demand)", load.client.name(), count(always), count(later))
            }
        };
        match checked.loads.iter().map(load).collect::<Vec<_>>().join(" · ") {
            none if none.is_empty() => "No client loads a file at this path by itself.".to_owned(),
            all => format!("Tokens in every session: {all}"),
        }
    });
    let figure = move |(index, label): (usize, &'static str)| {
        view! { <p class="stat"><strong>{move || count(figures.get()[index])}</strong> " " <span>{label}</span></p> }
    };
    view! {
        <section class="stack">
            <h2 class="unseen">"Size"</h2>
            <div class="stats">{["est. tokens", "characters", "lines"].into_iter().enumerate().map(figure).collect_view()}</div>
            {move || limits.get().into_iter().map(limit).collect_view()}
            <p class="hint">{loads}</p>
            <div class="inline"><ClientSelect label="Limits of" unset="The file's own clients" /></div>
        </section>
    }
}

fn limit(usage: LimitUse) -> impl IntoView {
    let tone = match usage.passed_at_line {
        None => Tone::Info,
        Some(_) if usage.cuts => Tone::Bad,
        Some(_) => Tone::Warn,
    };
    let passed = usage.passed_at_line.map(|line| {
        let section = usage.passed_in_section.map(|name| format!(", in “{name}”")).unwrap_or_default();
        let what = if usage.cuts { "It stops reading" } else { "The advice is passed" };
        view! { <p class=format!("small toned {}", tone.class())>{format!("{what} at line {}{section}.", count(line))}</p> }
    });
    view! {
        <div class="stack tight">
            <p class="row spread small">
                <span>{usage.owner} {if usage.cuts { "" } else { " (advice)" }}</span>
                <span class="muted">{format!("{} of {} {}", count(usage.used), count(usage.limit), usage.unit.name())}</span>
            </p>
            <Meter part=usage.used whole=usage.limit tone />
            {passed}
        </div>
    }
}

#[component]
pub fn Sections(latest: Latest, editor: EditorHandle) -> impl IntoView {
    let all = RwSignal::new(false);
    let sections = latest.part(move |checked| {
        let heaviest = checked.sections.iter().map(|section| section.tokens_estimate).max().unwrap_or(0);
        let cut =
            checked.limits.iter().filter(|limit| limit.cuts).filter_map(|limit| limit.passed_at_line).min();
        let is_cut = |index: usize| {
            cut.is_some_and(|cut| checked.sections.get(index + 1).is_none_or(|next| next.line > cut))
        };
        let shown = checked.sections.iter().enumerate().take(if all.get() { usize::MAX } else { ROWS });
        shown.map(|(index, section)| (section.clone(), heaviest, is_cut(index))).collect::<Vec<_>>()
    });
    let more = latest.part(move |checked| !all.get() && checked.sections.len() > ROWS);
    let row = move |(section, heaviest, cut): (SectionSize, usize, bool)| {
        let (line, tokens) = (section.line, section.tokens_estimate);
        view! {
            <li>
                <button class="place" on:click=move |_| editor.with(|editor| editor.reveal(line, true))>
                    <span class="row spread small">
                        <span>{section.name}</span>
                        <span class="muted">{if cut { "cut · " } else { "" }} {count(tokens)}</span>
                    </span>
                    <Meter part=tokens whole=heaviest tone=if cut { Tone::Bad } else { Tone::Info } />
                </button>
            </li>
        }
    };
    view! {
        <section class="stack tight">
            <ul class="places" aria-label="Sections">{move || sections.get().into_iter().map(row).collect_view()}</ul>
            {move || more.get().then(|| view! { <button class="button quiet" on:click=move |_| all.set(true)>"Show every section"</button> })}
        </section>
    }
}
