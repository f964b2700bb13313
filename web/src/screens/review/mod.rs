//! Every workflow ends in a proposal, and every proposal is decided here.

mod item;
mod proposal;

use leptos::prelude::*;
use loadbearing_core::commands::proposal::ReviewOutcome;
use loadbearing_core::proposal::{ProposalStatus, ProposalSummary};
use serde_json::json;

use crate::job::Query;
use crate::route::href;
use crate::state::OnShow;
use crate::ui::{Badge, Empty, Page, Tone, counted};

pub fn view() -> AnyView {
    let id = OnShow::get().argument();
    (move || match id.get() {
        id if id.is_empty() => view! { <List /> }.into_any(),
        id => view! { <proposal::Proposal id /> }.into_any(),
    })
    .into_any()
}

#[component]
fn List() -> impl IntoView {
    let proposals = Query::<ReviewOutcome>::new("review", || Some(json!({})));
    let show = |outcome: ReviewOutcome| {
        match outcome.proposals {
        none if none.is_empty() => view! {
            <Empty title="No proposals yet" text="A run that finds a better version of a file leaves it here, with its evidence.">
                <a class="button primary" href="#/run">"Start a run"</a>
            </Empty>
        }
        .into_any(),
        all => view! { <div class="card"><ul class="list">{all.into_iter().rev().map(row).collect_view()}</ul></div> }.into_any(),
    }
    };
    view! {
        <Page title="Review" lead="A change to a file is a proposal until you apply it. Read the edits, leave out any you dislike, and undo whenever you want.">
            {proposals.view(show)}
        </Page>
    }
}

fn row(summary: ProposalSummary) -> impl IntoView {
    view! {
        <li class="stack tight">
            <div class="row spread">
                <a href=href("review", &summary.id)>{summary.title.clone()}</a>
                {badges(&summary)}
            </div>
            <p class="hint">{facts(&summary)}</p>
        </li>
    }
}

fn facts(summary: &ProposalSummary) -> String {
    let day = summary.created_at.split('T').next().unwrap_or_default();
    format!(
        "{} · {} · {} · {day}",
        summary.workflow,
        counted(summary.edits, "edit"),
        summary.paths.join(", ")
    )
}

fn badges(summary: &ProposalSummary) -> AnyView {
    let tone = match summary.status {
        ProposalStatus::Open => Tone::Info,
        ProposalStatus::Applied => Tone::Good,
        ProposalStatus::Stale => Tone::Warn,
        ProposalStatus::Rejected | ProposalStatus::Undone => Tone::Neutral,
    };
    view! { <span class="row"><Badge tone text=summary.status.name() /> {tested(summary.gated)}</span> }
        .into_any()
}

fn tested(tested: bool) -> AnyView {
    let (tone, text) = if tested { (Tone::Good, "tested") } else { (Tone::Warn, "untested") };
    view! { <Badge tone text /> }.into_any()
}
