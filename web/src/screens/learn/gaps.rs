//! The gaps remembered from all runs so far.

use leptos::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::job::{Job, Query};
use crate::state::App;
use crate::ui::{Badge, counted};

#[derive(Deserialize)]
struct Status {
    gaps: Vec<Gap>,
}

#[derive(Deserialize)]
struct Gap {
    id: String,
    phrasings: Vec<String>,
    transcripts: usize,
}

#[component]
pub fn Gaps() -> impl IntoView {
    let (document, job) = (App::get().document, Job::new());
    let status = Query::<Status>::new("learn-status", move || Some(json!({ "file": document.get()? })));
    let gap = move |Gap { id, phrasings, transcripts }| {
        let is_merged = phrasings.len() > 1;
        let phrasing = |(text, number): (String, usize)| {
            let request = json!({ "gap": id, "phrasing": number });
            let split = move |_| job.run("learn-split", request.clone(), |_: Status| ());
            let button = is_merged
                .then(|| view! { <button class="button quiet" on:click=split>"Not the same gap"</button> });
            view! { <div class="row spread"><p>{text}</p> {button}</div> }
        };
        view! {
            <li class="stack tight">
                <div><Badge text=counted(transcripts, "run") /></div>
                {phrasings.into_iter().zip(1..).map(phrasing).collect_view()}
            </li>
        }
    };
    move || {
        let gaps = status.get().map(|status| status.gaps).filter(|gaps| !gaps.is_empty())?;
        Some(view! {
            <section class="card">
                <h2>"Gaps seen so far"</h2>
                <ul class="list">{gaps.into_iter().map(gap).collect_view()}</ul>
                {job.failure()}
            </section>
        })
    }
}
