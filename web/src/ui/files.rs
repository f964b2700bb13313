//! Files that a person picks or drops.

use leptos::prelude::*;
use leptos::task::spawn_local;
use loadbearing_core::{Error, Result};
use wasm_bindgen_futures::JsFuture;
use web_sys::{FileList, HtmlInputElement};

use crate::state::App;

/// A file is read whole into wasm memory, which never shrinks.
const MAX_MIB: u32 = 256;

pub struct PickedFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

async fn read(file: web_sys::File) -> Result<PickedFile> {
    let name = file.name();
    let fault = |message: &str| Error::input("file-unreadable", message).in_file(&name);
    if file.size() > f64::from(MAX_MIB << 20) {
        return Err(fault(&format!(
            "A page reads at most {MAX_MIB} MiB. Use the command line for this file."
        )));
    }
    let buffer = JsFuture::from(file.array_buffer()).await;
    let buffer =
        buffer.map_err(|_| fault("It could not be read. If it is a folder, pick the files in it."))?;
    Ok(PickedFile { bytes: js_sys::Uint8Array::new(&buffer).to_vec(), name })
}

/// Passes on the files that can be read, and names the others in a banner.
pub fn read_files(app: App, list: &FileList, done: Callback<Vec<PickedFile>>) {
    let files: Vec<_> = (0..list.length()).filter_map(|index| list.get(index)).collect();
    spawn_local(async move {
        let mut picked = Vec::new();
        for file in files {
            match read(file).await {
                Ok(file) => picked.push(file),
                Err(error) => app.report(error),
            }
        }
        if !picked.is_empty() {
            done.try_run(picked);
        }
    });
}

/// A button that opens the file dialog.
#[component]
pub fn FilePicker(
    label: &'static str,
    on_pick: impl Fn(Vec<PickedFile>) + Send + Sync + 'static,
    #[prop(optional)] multiple: bool,
    #[prop(default = "button")] class: &'static str,
) -> impl IntoView {
    let (app, done) = (App::get(), Callback::new(on_pick));
    let picked = move |event| {
        let input = event_target::<HtmlInputElement>(&event);
        if let Some(list) = input.files() {
            read_files(app, &list, done);
        }
        // So that picking the same file again is a change.
        input.set_value("");
    };
    view! {
        <label class=class>
            {label} <input class="unseen" type="file" multiple=multiple on:change=picked />
        </label>
    }
}
