//! The Rust end of `ts/editor.ts`.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use crate::bridge::Editor;

#[derive(Clone, Copy)]
pub struct EditorHandle(RwSignal<Option<Editor>, LocalStorage>);

impl EditorHandle {
    pub fn new() -> Self {
        Self(RwSignal::new_local(None))
    }

    /// Whether the pane is in the page. Tracked.
    pub fn ready(self) -> bool {
        self.0.with(Option::is_some)
    }

    pub fn with(self, act: impl FnOnce(&Editor)) {
        self.0.try_with_untracked(|editor| editor.as_ref().map(act));
    }

    /// The editor's element. It is read-only unless `edited` takes the text after each edit.
    pub fn pane(self, label: &'static str, edited: Option<Box<dyn Fn(String)>>) -> AnyView {
        let parent = NodeRef::<Div>::new();
        let edited = edited.map_or(JsValue::UNDEFINED, |edited| Closure::wrap(edited).into_js_value());
        Effect::new(move || {
            self.0.set(parent.get().map(|parent| Editor::new(&parent, label, edited.clone())))
        });
        view! { <div class="editor" node_ref=parent></div> }.into_any()
    }
}
