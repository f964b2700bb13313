//! After a comparison: mark changes as intended, or draft cases for those that nothing tested.

use leptos::prelude::*;
use loadbearing_core::diff::{excerpt, printable};
use loadbearing_core::report::InstructionChange;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Run;
use super::plan::items;
use crate::job::{Job, JobStatus};
use crate::route;
use crate::state::Handoff;
use crate::ui::{Badge, Tone};

/// Core's `Comparison`, without the replies.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Comparison {
    old: String,
    new: String,
    changes: Vec<InstructionChange>,
}

pub fn view(run: Run, comparison: Comparison) -> Option<AnyView> {
    let Comparison { old, new, changes } =
        Some(comparison).filter(|comparison| !comparison.changes.is_empty())?;
    let (app, job, sides) = (run.app, Job::new(), StoredValue::new((old, new)));
    let untested: Vec<String> =
        changes.iter().filter(|change| !change.tested).map(|change| change.id.clone()).collect();
    let has_untested = !untested.is_empty();
    let draft = move |_| {
        let (old, new) = sides.get_value();
        let request = json!({ "file": new, "old": old, "only": untested, "model": app.endpoint.settings() });
        job.run("cases-diff", request, move |_: IgnoredAny| {
            app.choose(new.clone());
            route::go("cases", "");
            app.handoff.set(Some(Handoff::Compare { old, new }));
        });
    };
    let again = move |_| {
        app.choose(sides.get_value().0);
        run.start();
    };
    let view = view! {
        <section class="card" aria-label="Changed instructions">
            <h2>"Changed instructions"</h2>
            <ul class="list">{changes.into_iter().map(|change| row(run, change)).collect_view()}</ul>
            <div class="row">
                <button class="button" on:click=again>"Compare again"</button>
                {has_untested.then(|| view! { <button class="button" on:click=draft>"Draft cases for the untested"</button> })}
            </div>
            <JobStatus job />
        </section>
    };
    Some(view.into_any())
}

fn row(run: Run, change: InstructionChange) -> impl IntoView {
    let (intended, id) = (run.plan.intended, StoredValue::new(change.id.clone()));
    let toggle = move |event| {
        let (typed, id) = (intended.get_untracked(), id.get_value());
        let mut ids = items(&typed);
        ids.retain(|other| *other != id);
        ids.extend(event_target_checked(&event).then_some(id.as_str()));
        intended.set(ids.join(", "));
    };
    let checked = move || items(&intended.read()).contains(&id.read_value().as_str());
    let (tone, label) = if change.tested { (Tone::Good, "tested") } else { (Tone::Warn, "untested") };
    view! {
        <li class="row spread">
            <p class="row">
                <Badge text=change.kind() /> <Badge tone text=label />
                <span class="mono">{printable(&excerpt(change.text(), 200))}</span>
            </p>
            <label class="check"><input type="checkbox" prop:checked=checked on:change=toggle /> "Intended"</label>
        </li>
    }
}
