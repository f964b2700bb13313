//! Keeps the editor's text and the project's file the same, in both directions.

use leptos::prelude::*;
use loadbearing_core::document::{Document, Encoding, decode_text};

use crate::state::{App, OnShow};
use crate::ui::{EditorHandle, Tone};

/// The file in the editor.
#[derive(Default)]
struct Draft {
    path: String,
    bytes: Vec<u8>,
    /// The file as it was opened, if it is not plain UTF-8. Edits are written in its encoding.
    encoded: Option<Document>,
}

/// Loads the chosen document whenever it changes, and returns what the editor calls with each
/// edit. `changed` is called after either, with whether the change was typed.
pub fn connect(
    app: App,
    editor: EditorHandle,
    changed: impl Fn(bool) + Copy + 'static,
) -> Box<dyn Fn(String)> {
    let (draft, on_show) = (StoredValue::new_local(Draft::default()), OnShow::get());
    Effect::new(move || {
        app.project.track();
        let Some(path) = app.document.get().filter(|_| on_show.now() && editor.ready()) else { return };
        let bytes = app.project.read(&path).unwrap_or_default();
        if draft.with_value(|draft| draft.path == path && draft.bytes == bytes) {
            return;
        }
        let text = decode_text(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned());
        editor.with(|editor| editor.open(&path, &text));
        untrack(|| changed(false));
        let encoded = (text.as_bytes() != bytes).then(|| Document::decode(&bytes).ok()).flatten();
        draft.set_value(Draft { path, bytes, encoded });
    });
    Box::new(move |text| {
        draft.update_value(|draft| {
            draft.bytes = encode(app, draft, text);
            app.project.write(&draft.path, &draft.bytes);
        });
        changed(true);
    })
}

/// Text that the file's encoding cannot hold is saved as UTF-8 rather than lost.
fn encode(app: App, draft: &mut Draft, text: String) -> Vec<u8> {
    let Some(opened) = &draft.encoded else { return text.into_bytes() };
    if let Ok(document) = opened.with_text(text.clone()) {
        return document.to_bytes();
    }
    if !matches!(opened.encoding(), Encoding::Utf8 { .. }) {
        let message =
            format!("{} is now UTF-8: {} cannot hold its text.", draft.path, opened.encoding().name());
        app.banners.update(|banners| banners.push((Tone::Warn, message)));
    }
    draft.encoded = None;
    text.into_bytes()
}
