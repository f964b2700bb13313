//! The editor.

mod draft;

use leptos::prelude::*;

use crate::state::App;
use crate::ui::{EditorHandle, NeedsDocument};

pub fn view() -> AnyView {
    let editor = EditorHandle::new();
    let pane = editor.pane("Document", Some(draft::connect(App::get(), editor, |_, _| ())));
    view! { <NeedsDocument><p></p></NeedsDocument> <div class="workspace"><h1 class="unseen" tabindex="-1">"Write"</h1>{pane}</div> }.into_any()
}
