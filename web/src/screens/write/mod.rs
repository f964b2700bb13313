//! The editor, with what `check` finds in the text as it is typed.

mod draft;
mod findings;
mod size;
mod welcome;

use std::time::Duration;

use leptos::prelude::*;
use loadbearing_core::Result;
use loadbearing_core::check::{self, CheckedFile};
use loadbearing_core::document::Document;

use crate::job::failure;
use crate::state::App;
use crate::ui::EditorHandle;

/// Checking a larger file would be felt between keys, so it waits for a pause instead.
const INSTANT_CHARACTERS: usize = 100_000;
const PAUSE: Duration = Duration::from_millis(500);

/// The last check, or why the text cannot be checked.
#[derive(Clone, Copy)]
pub struct Latest(RwSignal<Option<Result<CheckedFile>>>);

impl Latest {
    /// Follows one part of the check, so that a view is drawn again only when that part changes.
    fn part<T: Default + PartialEq + Send + Sync + 'static>(
        self,
        pick: impl Fn(&CheckedFile) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| {
            self.0.with(|latest| latest.iter().flatten().next().map(&pick).unwrap_or_default())
        })
    }
}

pub fn view() -> AnyView {
    let present = App::get().has_document;
    (move || if present.get() { view! { <Workspace /> }.into_any() } else { welcome::view() }).into_any()
}

#[component]
fn Workspace() -> impl IntoView {
    let (app, editor, latest) = (App::get(), EditorHandle::new(), Latest(RwSignal::new(None)));
    let waiting = StoredValue::new(None::<TimeoutHandle>);
    let check_now = move || {
        let Some(path) = app.document.get_untracked().filter(|_| !waiting.is_disposed()) else { return };
        latest
            .0
            .set(Some(app.project.document(&path).map(|document| inspect(app, editor, &path, &document))));
    };
    let characters = latest.part(|checked| checked.size.characters);
    let changed = move |typed: bool| {
        waiting.get_value().inspect(|timer| timer.clear());
        if typed && characters.get_untracked() > INSTANT_CHARACTERS {
            waiting.set_value(set_timeout_with_handle(check_now, PAUSE).ok());
        } else {
            check_now();
        }
    };
    Effect::watch(move || app.client.track(), move |_, _, _| check_now(), false);
    let error = Memo::new(move |_| latest.0.with(|latest| latest.as_ref()?.as_ref().err().cloned()));
    let by_section = RwSignal::new(false);
    let tab = move |label: &'static str, own: bool| {
        view! { <button aria-pressed=move || (by_section.get() == own).to_string() on:click=move |_| by_section.set(own)>{label}</button> }
    };
    let list = move || match by_section.get() {
        true => view! { <size::Sections latest editor /> }.into_any(),
        false => view! { <findings::List latest editor /> }.into_any(),
    };
    view! {
        <h1 class="unseen" tabindex="-1">"Write"</h1>
        <div class="workspace">
            {editor.pane("Document", Some(draft::connect(app, editor, changed)))}
            <aside class="panel" aria-label="Size and findings">
                {move || error.get().map(failure)}
                <size::Cost latest />
                <div class="next">
                    <p>"Which of these lines change what a model does?"</p>
                    <a class="button primary" href="#/cases">"Test it"</a>
                </div>
                <findings::Notices latest editor />
                <div class="tabs">{tab("Findings", false)} {tab("Tokens by section", true)}</div>
                {list}
            </aside>
        </div>
    }
}

fn inspect(app: App, editor: EditorHandle, path: &str, document: &Document) -> CheckedFile {
    let checked =
        check::inspect(Some(&app.project.snapshot()), path, document, untrack(|| app.chosen_client()));
    editor.with(|editor| editor.mark(&findings::marks(document, &checked.findings)));
    checked
}
