//! One proposal: decide on its edits, then apply, undo or download them.

use leptos::prelude::*;
use loadbearing_core::commands::proposal::ReviewOutcome;
use loadbearing_core::host::path;
use loadbearing_core::proposal::{Choice, FileView, ProposalStatus, ProposalView};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{badges, facts, item};
use crate::bridge;
use crate::job::{Job, Query};
use crate::route::{self, href};
use crate::state::{App, Handoff};
use crate::ui::{Notice, TextField, Tone};

#[derive(Clone, Copy)]
struct Actions {
    app: App,
    job: Job,
    id: StoredValue<String>,
    /// Recorded with the next rejection.
    reason: RwSignal<String>,
}

impl Actions {
    /// The screen follows the project, so the outcome itself is not needed.
    fn send(self, command: &'static str, mut request: Value) {
        request["id"] = self.id.get_value().into();
        self.job.run(command, request, |_: IgnoredAny| ());
    }

    fn decide(self, item: String, choice: Choice) {
        self.send(
            "review",
            match choice {
                Choice::Accepted => json!({ "accept": [item] }),
                Choice::Rejected => json!({ "reject": [item], "reason": self.reason.get_untracked() }),
            },
        );
    }

    /// The person opened these documents themselves, whatever their names.
    fn allowed(self) -> Vec<String> {
        self.app.project.documents.get_untracked()
    }
}

#[component]
pub fn Proposal(id: String) -> impl IntoView {
    let actions =
        Actions { app: App::get(), job: Job::new(), id: StoredValue::new(id), reason: RwSignal::default() };
    let query = Query::<ReviewOutcome>::new("review", move || Some(json!({ "id": actions.id.get_value() })));
    view! {
        <div class="page">
            <a href="#/review">"← All proposals"</a>
            {query.view(move |outcome| outcome.proposal.map(|proposal| body(proposal, actions)).into_any())}
        </div>
    }
}

fn body(proposal: ProposalView, actions: Actions) -> AnyView {
    let summary = &proposal.summary;
    let open = summary.status != ProposalStatus::Applied;
    let decide = (open && proposal.divisible)
        .then(|| Callback::new(move |(item, choice)| actions.decide(item, choice)));
    let stale = (summary.status == ProposalStatus::Stale).then(|| {
        let message = format!(
            "A file has changed since, so this can no longer be applied. Run {} again.",
            summary.workflow
        );
        view! { <Notice tone=Tone::Warn>{message}</Notice> }
    });
    let all = move |label: &'static str, choice| {
        view! { <button class="button" on:click=move |_| actions.decide("all".to_owned(), choice)>{label}</button> }
    };
    let choices = open.then(|| {
        view! {
            <div class="row decide">
                {all("Accept all", Choice::Accepted)} {all("Reject all", Choice::Rejected)}
                <TextField label="Reason for the next rejection" value=actions.reason placeholder="Optional" />
            </div>
        }
    });
    let footer = footer(&proposal, actions);
    view! {
        <header class="stack tight">
            <h1 tabindex="-1">{summary.title.clone()}</h1>
            <p class="row">{badges(summary.status, proposal.tested)} <span class="hint">{facts(summary)}</span></p>
            <p class="lead">{format!("Evidence · {}.", summary.evidence)}</p>
            <p class="row">{attachments(&proposal, actions.app)}</p>
        </header>
        {stale}
        {choices}
        {proposal.items.into_iter().map(|view| item::view(view, decide)).collect_view()}
        {footer}
    }
    .into_any()
}

fn attachments(proposal: &ProposalView, app: App) -> AnyView {
    let report = proposal.attachments.iter().find(|path| path.ends_with("report.json"));
    if let Some(report) = report {
        return view! { <a href=href("report", report)>"Read the report"</a> }.into_any();
    }
    let button = |path: &String| {
        let (label, path) = (format!("Download {}", path::file_name(path)), path.clone());
        view! { <button class="button quiet" on:click=move |_| app.project.download(&path)>{label}</button> }
    };
    proposal.attachments.iter().map(button).collect_view().into_any()
}

fn footer(proposal: &ProposalView, actions: Actions) -> AnyView {
    let (applied, untested) = (proposal.summary.status == ProposalStatus::Applied, proposal.needs_untested);
    let nothing = proposal.items.iter().all(|item| !item.selected);
    let (label, standing) = match (applied, proposal.tested) {
        (true, _) => ("Undo", "Applied to the files in this browser. Download them to use them.".to_owned()),
        (false, true) => ("Apply", proposal.standing.clone()),
        (false, false) => ("Apply untested", proposal.standing.clone()),
    };
    let act = move |_| match applied {
        true => actions.send("undo", json!({ "allow": actions.allowed() })),
        false => actions.send("apply", json!({ "allow": actions.allowed(), "untested": untested })),
    };
    let blocked = !applied && (nothing || proposal.summary.status == ProposalStatus::Stale);
    let downloads = proposal.files.iter().filter(|file| file.after.is_some()).cloned().map(|file| {
        let label = format!("Download {}", file.path);
        view! { <button class="button" on:click=move |_| download(actions.app, &file, applied)>{label}</button> }
    });
    view! {
        <footer class="dock stack">
            {actions.job.failure()}
            <div class="row spread">
                <p role="status">{standing}</p>
                <div class="row">
                    {downloads.collect_view()}
                    {retest(proposal, actions.app)}
                    <button class="button" class:primary=!applied && !untested disabled=blocked on:click=act>{label}</button>
                </div>
            </div>
        </footer>
    }
    .into_any()
}

/// An untested selection is a new candidate. If it is one file, it can be compared with the original.
fn retest(proposal: &ProposalView, app: App) -> Option<AnyView> {
    let [file] = proposal.files.as_slice() else { return None };
    let open = matches!(proposal.summary.status, ProposalStatus::Open | ProposalStatus::Undone);
    let file = Some(file.clone())
        .filter(|file| open && !proposal.tested && file.before.is_some() && file.after.is_some())?;
    let test = move |_| {
        let Some(bytes) = candidate(app, &file) else { return };
        let new = app.project.add_beside(&file.path, "candidate", &bytes);
        app.handoff.set(Some(Handoff::Compare { old: file.path.clone(), new }));
        route::go("run", "");
    };
    Some(view! { <button class="button" class:primary=proposal.needs_untested on:click=test>"Test this candidate"</button> }.into_any())
}

/// The file as the selected edits leave it, in its own encoding.
fn candidate(app: App, file: &FileView) -> Option<Vec<u8>> {
    let text = file.after.clone().unwrap_or_default();
    let edited = app.project.document(&file.path).and_then(|document| document.with_text(text));
    edited.map(|document| document.to_bytes()).map_err(|error| app.report(error)).ok()
}

fn download(app: App, file: &FileView, applied: bool) {
    let bytes = if applied { app.project.read(&file.path) } else { candidate(app, file) };
    if let Some(bytes) = bytes {
        bridge::download(path::file_name(&file.path), &bytes);
    }
}
