//! The first thing a visitor sees.

use leptos::ev;
use leptos::prelude::*;

use crate::route;
use crate::state::{App, Handoff, OnShow};
use crate::ui::FilePicker;

const STEPS: [(&str, &str); 3] = [
    (
        "Write",
        "Rules that hide their action are underlined as you type, and hard-won warnings are marked to keep. It all runs in this tab.",
    ),
    (
        "Test",
        "You confirm a set of cases. A model of your choice runs them on the file before and after each edit.",
    ),
    (
        "Decide",
        "You get a smaller or clearer file with the evidence for it, or a plain FAIL. Nothing changes until you apply it.",
    ),
];

pub fn view() -> AnyView {
    let (app, on_show) = (App::get(), OnShow::get());
    let start = move |text: &str| app.choose(app.project.add("AGENTS.md", text.as_bytes()));
    let paste = window_event_listener(ev::paste, move |event| {
        let text = event.clipboard_data().and_then(|data| data.get_data("text/plain").ok());
        if let Some(text) = text.filter(|text| !text.is_empty() && untrack(|| on_show.now())) {
            event.prevent_default();
            start(&text);
        }
    });
    on_cleanup(move || paste.remove());
    let demo = move |_| {
        app.handoff.set(Some(Handoff::Demo));
        route::go("run", "");
    };
    let step = |(title, text)| view! { <li><h2>{title}</h2> <p class="muted">{text}</p></li> };
    view! {
        <div class="page welcome">
            <header class="stack">
                <h1 tabindex="-1">"Find out which lines of your AGENTS.md " <em>"carry weight"</em> "."</h1>
                <p class="lead">
                    "Your agent reads its instructions before every task. Learn which ones change what it does, and cut the rest with evidence that it behaves the same."
                </p>
            </header>
            <div class="stack tight">
                <div class="row">
                    <FilePicker label="Open a file" class="button primary" multiple=true on_pick=move |files| app.open(files) />
                    <button class="button" on:click=move |_| start("")>"Start a new one"</button>
                    <button class="button" on:click=demo>"See a recorded run"</button>
                </div>
                <p class="hint">"Or paste text, or drop a file here: AGENTS.md, CLAUDE.md, SKILL.md or a Cursor rule."</p>
            </div>
            <ol class="steps">{STEPS.map(step)}</ol>
        </div>
    }
    .into_any()
}
