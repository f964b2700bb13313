//! What a screen shows while something that it depends on is missing.

use leptos::prelude::*;

use super::{Empty, Notice, Tone};
use crate::state::App;

/// Shows its children once the project has a document.
#[component]
pub fn NeedsDocument(children: ChildrenFn) -> impl IntoView {
    let present = App::get().has_document;
    move || match present.get() {
        true => children(),
        false => view! { <NoDocument /> }.into_any(),
    }
}

#[component]
pub fn NoDocument() -> impl IntoView {
    view! {
        <Empty title="No document yet" text="Open or write an instruction file first.">
            <a class="button primary" href="#/write">"Open a file"</a>
        </Empty>
    }
}

/// Stands beside a button that calls a model, until an endpoint is set.
#[component]
pub fn NeedsEndpoint() -> impl IntoView {
    let endpoint = App::get().endpoint;
    move || {
        (!endpoint.is_set()).then(|| {
            view! {
                <Notice tone=Tone::Info>
                    <p>"This step calls a model, and none is set."</p>
                    <a href="#/endpoint">"Set an endpoint"</a>
                </Notice>
            }
        })
    }
}
