//! Every workflow ends in a proposal, and every proposal is decided here.

pub(super) mod item;
mod proposal;

use leptos::prelude::*;
use loadbearing_core::commands::proposal::ReviewOutcome;
use loadbearing_core::host::path;
use loadbearing_core::proposal::{ProposalStatus, ProposalSummary};
use loadbearing_core::store;
use serde_json::json;

use crate::job::Query;
use crate::route::{self, href};
use crate::state::{App, OnShow};
use crate::ui::{Badge, Empty, FilePicker, Page, PickedFile, Tone, counted};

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
            <Reports />
        </Page>
    }
}

/// Every run leaves a report, also one that proposes nothing.
#[component]
fn Reports() -> impl IntoView {
    let project = App::get().project;
    let paths = Memo::new(move |_| {
        project.track();
        let mut paths = project.under(&format!("{}/proposals/", store::DIR));
        paths.retain(|path| path.ends_with("report.json"));
        paths
    });
    let link = |file: String| view! { <li><a class="mono" href=href("report", &file)>{path::file_name(path::parent(&file)).to_owned()}</a></li> };
    let picked = move |files: Vec<PickedFile>| {
        for PickedFile { name, bytes } in files {
            // Another report of the same name must not be taken for the one already on show.
            let path = format!("/{}/{name}", js_sys::Date::now() as u64);
            project.write(&path, &bytes);
            route::go("report", &path);
        }
    };
    view! {
        <section class="card">
            <div class="row spread">
                <h2>"Reports"</h2>
                <FilePicker label="Open a report" on_pick=picked />
            </div>
            <p class="muted">"Every run leaves one, whatever its verdict. A report that you were sent, as HTML or JSON, is verified as it opens."</p>
            <ul class="list" hidden=move || paths.read().is_empty()>{move || paths.get().into_iter().map(link).collect_view()}</ul>
        </section>
    }
}

fn row(summary: ProposalSummary) -> impl IntoView {
    view! {
        <li class="stack tight">
            <div class="row spread">
                <a href=href("review", &summary.id)>{summary.title.clone()}</a>
                {badges(summary.status, summary.gated)}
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

fn badges(status: ProposalStatus, is_tested: bool) -> AnyView {
    let tone = match status {
        ProposalStatus::Open => Tone::Info,
        ProposalStatus::Applied => Tone::Good,
        ProposalStatus::Stale => Tone::Warn,
        ProposalStatus::Rejected | ProposalStatus::Undone => Tone::Neutral,
    };
    view! { <span class="row"><Badge tone text=status.name() /> {tested(is_tested)}</span> }.into_any()
}

fn tested(tested: bool) -> AnyView {
    let (tone, text) = if tested { (Tone::Good, "tested") } else { (Tone::Warn, "untested") };
    view! { <Badge tone text /> }.into_any()
}
