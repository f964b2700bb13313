//! A report from the project, a file or a link: verified, shown, and ready to share.

use leptos::html::Iframe;
use leptos::prelude::*;
use leptos::task::spawn_local;
use loadbearing_core::commands::report::ReportOutcome;
use loadbearing_core::host::path;
use serde_json::{Value, json};

use crate::bridge;
use crate::job::Query;
use crate::project::Project;
use crate::route::href;
use crate::state::{App, OnShow};
use crate::ui::{Notice, Tone};

pub fn view() -> AnyView {
    let (project, source) = (App::get().project, OnShow::get().argument());
    view! {
        <div class="page wide">
            <h1 class="unseen" tabindex="-1">"Report"</h1>
            {move || view! { <Report source=source.get() proposal=proposal(project, &source.read()) /> }}
        </div>
    }
    .into_any()
}

/// A link's payload is base64url, so only a path holds a slash.
fn request(source: &str) -> Value {
    if source.contains('/') { json!({ "path": source }) } else { json!({ "link": source }) }
}

/// The address of the proposal that a stored report is the evidence for.
fn proposal(project: Project, report: &str) -> Option<String> {
    let folder = path::parent(report);
    project.read(&format!("{folder}/proposal.json")).map(|_| href("review", path::file_name(folder)))
}

/// `source` is a path, or the payload of a link.
#[component]
pub fn Report(source: String, proposal: Option<String>) -> impl IntoView {
    let query = Query::<ReportOutcome>::once("report", request(&source));
    query.view(move |report| show(report, proposal.clone()))
}

fn show(report: ReportOutcome, proposal: Option<String>) -> AnyView {
    let sharing = RwSignal::new(false);
    // Green would read as a PASS, and an honest FAIL verifies too.
    let tone = if report.verification.verified { Tone::Neutral } else { Tone::Bad };
    let (frame, headings) = (NodeRef::<Iframe>::new(), RwSignal::new(Vec::new()));
    let jump = move |(index, heading): (usize, String)| {
        let go = move |_| frame.get_untracked().iter().for_each(|frame| bridge::reveal_heading(frame, index));
        view! { <button class="chip neutral" on:click=go>{heading}</button> }
    };
    let (message, html) = (report.verification.message.clone(), report.html.clone());
    let report = StoredValue::new(report);
    view! {
        <div class="stack">
            <div class="verdict">
                <Notice tone>{message}</Notice>
                <div class="row">
                    <button class="button" aria-expanded=move || sharing.get().to_string() on:click=move |_| sharing.set(!sharing.get())>
                        "Share"
                    </button>
                    {proposal.map(|href| view! { <a class="button primary" href=href>"Review the edits"</a> })}
                </div>
            </div>
            {move || sharing.get().then(|| share(report))}
            <nav class="row chips" aria-label="Parts of the report">{move || headings.get().into_iter().enumerate().map(jump).collect_view()}</nav>
            // The report is the very file that is shared. The sandbox lets nothing in it run.
            <iframe
                class="report"
                title="The report"
                sandbox="allow-same-origin"
                srcdoc=html
                node_ref=frame
                on:load=move |event| headings.set(bridge::fit_frame(&event_target(&event)))
            ></iframe>
        </div>
    }
    .into_any()
}

fn share(report: StoredValue<ReportOutcome>) -> AnyView {
    type Rendering = fn(&ReportOutcome) -> &str;
    let formats: [(&str, &str, Rendering); 3] = [
        ("Download HTML", "html", |report| &report.html),
        ("Download Markdown", "md", |report| &report.markdown),
        ("Download JSON", "json", |report| &report.json),
    ];
    let downloads = formats.map(|(label, extension, text)| {
        let save = move |_| {
            report.with_value(|report| {
                bridge::download(&format!("{}.{extension}", report.file_name), text(report).as_bytes())
            });
        };
        view! { <button class="button" on:click=save>{label}</button> }
    });
    let link = match report.read_value().link.as_deref() {
        Some(payload) => link(payload),
        None => view! { <p class="hint">"This report is too long for a link. Share the HTML file, which opens anywhere."</p> }.into_any(),
    };
    view! {
        <section class="card" aria-label="Share">
            <h2>"Before you share it"</h2>
            <p>{report.read_value().contents.clone()}</p>
            <div class="row">{downloads}</div>
            {link}
        </section>
    }
    .into_any()
}

fn link(payload: &str) -> AnyView {
    let location = window().location();
    let page = location.origin().unwrap_or_default() + &location.pathname().unwrap_or_default();
    let local =
        matches!(location.hostname().unwrap_or_default().as_str(), "localhost" | "127.0.0.1" | "[::1]");
    let (address, label) =
        (StoredValue::new(page + &href("report", payload)), RwSignal::new("Copy the link"));
    let copy = move |_| {
        spawn_local(async move {
            let copied = bridge::copy_text(&address.get_value()).await.is_truthy();
            label.try_set(if copied { "Copied" } else { "Copy it by hand" });
        });
    };
    view! {
        <div class="stack tight">
            <div class="row copy">
                <input class="mono" aria-label="Link" readonly value=address.get_value() />
                <button class="button primary" on:click=copy>{label}</button>
            </div>
            <p class="hint">
                "The report is inside the link, after the #, and no server is sent it."
                {local.then_some(" This address is on your own machine, so the reader must be running “loadbearing ui” too.")}
            </p>
        </div>
    }
    .into_any()
}
