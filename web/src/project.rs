//! The project in this browser. It holds the same files as a folder on disk; `ts/project.ts` stores them.

use leptos::prelude::*;
use loadbearing_core::cases::SetFile;
use loadbearing_core::document::Document;
use loadbearing_core::host::{Files, MemoryFiles, path};
use loadbearing_core::store;
use loadbearing_core::{Error, Result};
use wasm_bindgen::prelude::*;

use crate::bridge;

#[derive(Clone, Copy, PartialEq)]
pub enum SaveState {
    Saved,
    Saving,
    Full,
    Refused,
}

/// A path that starts with `/` lies outside the project: commands can read it, but it is never
/// stored or exported. It suits a picked file that is only a command's input.
#[derive(Clone, Copy)]
pub struct Project {
    changed: Trigger,
    pub save_state: RwSignal<SaveState>,
    /// The user's own files, as against the tool's state.
    pub documents: Memo<Vec<String>>,
}

impl Project {
    /// `conflict` gets a path that another tab changed too, and where that tab's version now is.
    pub fn connect(conflict: impl Fn(String, String) + 'static) -> Self {
        let (changed, save_state) = (Trigger::new(), RwSignal::new(SaveState::Saved));
        let set_state = move |state: String| {
            save_state.set(match state.as_str() {
                "saved" => SaveState::Saved,
                "saving" => SaveState::Saving,
                "full" => SaveState::Full,
                _ => SaveState::Refused,
            });
        };
        bridge::project_listen(
            Closure::<dyn Fn()>::new(move || changed.notify()).into_js_value(),
            Closure::<dyn Fn(String)>::new(set_state).into_js_value(),
            Closure::<dyn Fn(String, String)>::new(conflict).into_js_value(),
        );
        let documents = Memo::new(move |_| {
            changed.track();
            let state = format!("{}/", store::DIR);
            let is_document = |path: &String| !path.starts_with(&state) && !path::is_absolute(path);
            bridge::project_paths().into_iter().filter(is_document).collect()
        });
        Self { changed, save_state, documents }
    }

    /// Runs the calling effect or view again when any file is written or removed.
    pub fn track(self) {
        self.changed.track();
    }

    pub fn read(self, path: &str) -> Option<Vec<u8>> {
        bridge::project_read(path)
    }

    pub fn document(self, path: &str) -> Result<Document> {
        Document::decode(&self.read(path).unwrap_or_default()).map_err(|error| error.in_file(path))
    }

    pub fn write(self, path: &str, bytes: &[u8]) {
        bridge::project_write(path, bytes);
        self.changed.notify();
    }

    pub fn remove(self, path: &str) {
        bridge::project_remove(path);
        self.changed.notify();
    }

    /// Adds a file and returns its path. Clients know a file by its name, so a second one of that
    /// name goes in a numbered folder.
    pub fn add(self, name: &str, bytes: &[u8]) -> String {
        self.add_at(&|number| if number == 1 { name.to_owned() } else { format!("{number}/{name}") }, bytes)
    }

    /// Adds another version of a document in the same folder, where its imports still hold.
    pub fn add_beside(self, original: &str, label: &str, bytes: &[u8]) -> String {
        let (folder, stem) = (path::parent(original), path::stem(original));
        let named = |number| match number {
            1 => path::join(folder, &format!("{stem}.{label}.md")),
            _ => path::join(folder, &format!("{stem}.{label}-{number}.md")),
        };
        self.add_at(&named, bytes)
    }

    /// Writes to the first numbered path at which nothing would be lost.
    fn add_at(self, named: &dyn Fn(usize) -> String, bytes: &[u8]) -> String {
        let fits = |path: &String| self.read(path).is_none_or(|known| known == bytes || known.is_empty());
        let path = (1..).map(named).find(fits).unwrap_or_default();
        self.write(&path, bytes);
        path
    }

    /// Moves a document, with its cases, and returns its path.
    pub fn rename(self, from: &str, to: &str) -> Result<String> {
        let to = path::normalise(to.trim());
        let taken = self.read(&to).is_some() || !self.under(&format!("{to}/")).is_empty();
        if to != from
            && (to.is_empty() || taken || !store::is_ordinary_path(&to) || to.starts_with(store::DIR))
        {
            return Err(Error::input(
                "bad-path",
                format!("{to:?} is taken, or is no path in the project. Choose another."),
            ));
        }
        let cases = |document| SetFile::of(document, None).path;
        for (from, to) in [(from.to_owned(), to.clone()), (cases(from), cases(&to))] {
            if let Some(bytes) = self.read(&from) {
                self.remove(&from);
                self.write(&to, &bytes);
            }
        }
        Ok(to)
    }

    /// The documents as they are now, for core to read.
    pub fn snapshot(self) -> MemoryFiles {
        let files = MemoryFiles::default();
        for path in self.documents.get_untracked() {
            // Memory cannot refuse a write.
            let _ = files.write(&path, &self.read(&path).unwrap_or_default());
        }
        files
    }

    /// The paths that start with `prefix`.
    pub fn under(self, prefix: &str) -> Vec<String> {
        bridge::project_paths().into_iter().filter(|path| path.starts_with(prefix)).collect()
    }

    pub fn download(self, path: &str) {
        bridge::download(path::file_name(path), &self.read(path).unwrap_or_default());
    }
}
