//! The ruling on each change and drop, and the commit.

use leptos::prelude::*;
use serde::Deserialize;
use serde_json::json;

use super::{Target, act, button, filled, hint, quoted};
use crate::job::{Job, JobStatus, Query};
use crate::route::href;
use crate::state::App;
use crate::ui::{Notice, TextArea, TextField, Tone};

const SHOWN_VIOLATIONS: usize = 5;

#[derive(Clone, Default, PartialEq, Deserialize)]
struct Outcome {
    passed: bool,
    behavior: String,
    retention: Retention,
    proposal: Option<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
struct Retention {
    conditions: Vec<Condition>,
    added: Vec<Added>,
    violations: Vec<Violation>,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Condition {
    id: String,
    disposition: String,
    quote: String,
    span: String,
    reason: String,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Added {
    text: String,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Violation {
    kind: String,
    block: String,
    message: String,
    remedy: String,
}

pub fn view(target: Target) -> AnyView {
    let (endpoint, job) = (App::get().endpoint, Job::new());
    let [attestor, text, waiver] = [(); 3].map(|()| RwSignal::new(String::new()));
    let (accept, done) = (RwSignal::new(Vec::<String>::new()), RwSignal::new(None::<Outcome>));
    let rehearsal = Query::<Outcome>::new("commit", move || Some(target.request(json!({ "dry_run": true }))));
    let state = Memo::new(move |_| rehearsal.get().unwrap_or_default());
    let given_up = Memo::new(move |_| {
        state
            .get()
            .retention
            .conditions
            .into_iter()
            .filter(|condition| condition.disposition != "kept")
            .collect::<Vec<_>>()
    });
    // Ids are renumbered when marks change, and a ruling must not slide onto other words.
    Effect::new(move || {
        given_up.track();
        accept.set(Vec::new());
        text.set(String::new());
    });
    let ruled = move |Condition { id, disposition, quote, span, reason }| {
        let (label, id) = (format!("Give up {id} ({disposition})"), StoredValue::new(id));
        let toggle = move |event| {
            accept.write().retain(|other| *other != *id.read_value());
            accept.write().extend(event_target_checked(&event).then(|| id.get_value()));
        };
        view! {
            <li class="stack tight">
                <label class="check">
                    <input type="checkbox" prop:checked=move || accept.read().contains(&id.read_value()) on:change=toggle />
                    {label}
                </label>
                {quoted(&quote)}
                {(!span.is_empty()).then(|| quoted(&format!("Now: {span}")))}
                {hint(reason)}
            </li>
        }
    };
    let ids = move || given_up.get().into_iter().map(|condition| condition.id).collect::<Vec<_>>();
    let select_all = move || {
        view! {
            <div class="row spread">
                {hint(format!("Name each of these in your attestation: {}", ids().join(" ")))}
                {button("Tick all", "button quiet", || true, move || accept.set(ids()))}
            </div>
        }
    };
    let commit = move || {
        let request = json!({
            "attestor": attestor.get(),
            "attestation_text": text.get(),
            "accept": accept.get(),
            "waive_behavior": filled(waiver).then(|| waiver.get()),
        });
        done.set(None);
        job.run("commit", target.request(request), move |outcome| done.set(Some(outcome)));
    };
    let test = move || act(job, "compose-test", target.request(json!({ "model": endpoint.settings() })));
    let waivable = Memo::new(move |_| matches!(state.read().behavior.as_str(), "untested" | "diverged"));
    // Those that the marking above and the fields below are there to settle need no alarm.
    let obstacles = move || {
        let expected =
            ["missing-retention-map", "unmapped-removed-block", "unverified-pair", "dropped-id-not-attested"];
        let mut found = state.get().retention.violations;
        found.retain(|violation| !expected.contains(&violation.kind.as_str()));
        violations(found, Tone::Warn)
    };
    let added = move || {
        state
            .get()
            .retention
            .added
            .into_iter()
            .map(|added| quoted(&format!("Added: {}", added.text)))
            .collect_view()
    };
    view! {
        <section class="card">
            <h2>"4. Your ruling"</h2>
            {added}
            <ul class="list">{move || given_up.get().into_iter().map(ruled).collect_view()}</ul>
            {move || (!given_up.read().is_empty()).then(select_all)}
            {obstacles}
            {move || waivable.get().then(|| view! { <TextField label="Reason to waive the test" value=waiver /> })}
            <TextField label="Attestor" value=attestor hint="Your name." />
            <TextArea label="Attestation" value=text hint="In your own words. It is stored exactly as you write it." />
            <div class="row">
                {button("Commit", "button primary", move || filled(attestor) && filled(text), commit)}
                {button("Test on the cases", "button", move || endpoint.is_set(), test)}
                {move || hint(format!("Behaviour: {}", state.read().behavior))}
            </div>
            <JobStatus job />
            {move || done.get().map(result)}
        </section>
    }
    .into_any()
}

fn result(outcome: Outcome) -> AnyView {
    if !outcome.passed {
        return violations(outcome.retention.violations, Tone::Bad);
    }
    let link = outcome.proposal.map(|id| view! { <a href=href("review", &id)>"Review and apply it"</a> });
    view! { <Notice tone=Tone::Good><p>"Committed."</p> {link}</Notice> }.into_any()
}

fn violations(all: Vec<Violation>, tone: Tone) -> AnyView {
    let more = all.len().saturating_sub(SHOWN_VIOLATIONS);
    let notice = |Violation { block, message, remedy, .. }| {
        let text = format!("{block}\n{message} {remedy}").trim_start().to_owned();
        view! { <Notice tone>{text}</Notice> }
    };
    let shown = all.into_iter().take(SHOWN_VIOLATIONS).map(notice).collect_view();
    view! { {shown} {(more > 0).then(|| hint(format!("And {more} more.")))} }.into_any()
}
