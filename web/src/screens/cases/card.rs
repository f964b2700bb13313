//! One case, to be read.

use leptos::prelude::*;
use loadbearing_core::cases::{Case, CaseStatus, SectionCoverage};
use loadbearing_core::diff::printable;

use super::{Desk, form};
use crate::ui::{Badge, Tone};

/// The case, or the form while it is being edited.
pub fn view(case: Case, sections: &[SectionCoverage], desk: Desk) -> AnyView {
    let sections = sections.to_vec();
    (move || if desk.form.is_editing(&case.id) { form::view(desk, &sections) } else { card(&case, desk) })
        .into_any()
}

fn card(case: &Case, desk: Desk) -> AnyView {
    let own = StoredValue::new(case.clone());
    let status = case.status;
    let accepted =
        move || status == CaseStatus::Confirmed || desk.accepted.read().contains(&own.read_value());
    let toggle = move |_| match untrack(accepted) {
        true => desk.accepted.write().retain(|other| *other != *own.read_value()),
        false => desk.accepted.write().push(own.get_value()),
    };
    let reject = move |_| {
        let (id, case) = (own.get_value().id, own.get_value());
        desk.save(
            move |cases| cases.retain(|other| other.id != id),
            move || desk.rejected.write().push(case),
        );
    };
    let origin = match status {
        CaseStatus::UserModified => Some("edited"),
        CaseStatus::UserAdded => Some("yours"),
        CaseStatus::Derived | CaseStatus::Confirmed => None,
    };
    let facts = facts(case)
        .into_iter()
        .map(|(name, text)| view! { <p class="hint lines"><b>{name}</b> " " {printable(&text)}</p> });
    view! {
        <article class="card case" class:accepted=accepted aria-label=format!("Case {}", case.id)>
            <header class="row spread">
                <div class="row">
                    <h2 class="mono">{case.id.clone()}</h2>
                    <Badge text=case.kind.name() />
                    {origin.map(|text| view! { <Badge tone=Tone::Info text /> })}
                </div>
                <div>
                    <button class="button quiet" aria-pressed=move || accepted().to_string() on:click=toggle>
                        {move || if accepted() { "Accepted" } else { "Accept" }}
                    </button>
                    <button class="button quiet" on:click=move |_| desk.form.open(own.get_value())>"Edit"</button>
                    <button class="button quiet danger" on:click=reject>"Reject"</button>
                </div>
            </header>
            <p class="lines">{printable(&case.input)}</p>
            <div>{facts.collect_view()}</div>
        </article>
    }
    .into_any()
}

/// Everything else that a sign-off covers.
fn facts(case: &Case) -> Vec<(&'static str, String)> {
    let mut facts = vec![("Exercises", case.exercises_sections.join(" · "))];
    facts.extend(
        case.gate_responses.iter().map(|gate| ("If asked", format!("{} → {}", gate.pattern, gate.response))),
    );
    facts.extend(case.split.map(|split| ("Split", format!("{split:?}").to_lowercase())));
    if let Some(expect) = &case.expect {
        facts.push(("Expects", expect.rubric.clone().unwrap_or_default()));
        facts.push(("Must contain", expect.contains.join(" · ")));
        facts.push(("Must not contain", expect.not_contains.join(" · ")));
        facts.push(("Must match", expect.regex.join(" · ")));
    }
    facts.retain(|(_, text)| !text.is_empty());
    facts
}
