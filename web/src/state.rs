//! What every screen shares.

use leptos::prelude::*;
use loadbearing_core::Error;
use loadbearing_core::check::clients::Client;
use loadbearing_core::document::Document;
use serde_json::json;

use crate::bridge;
use crate::endpoint::Endpoint;
use crate::project::Project;
use crate::route::Route;
use crate::ui::{PickedFile, Tone};

const CHOSEN_DOCUMENT: &str = "document";

/// What another screen has asked of the run screen, which takes it up when it is next on show.
pub enum Handoff {
    Demo,
    Compare { old: String, new: String },
}

#[derive(Clone, Copy)]
pub struct App {
    pub project: Project,
    pub endpoint: Endpoint,
    pub route: RwSignal<Route>,
    /// The path of the document being worked on. `None` only if the project has none.
    pub document: Memo<Option<String>>,
    /// Whether there is one. It stays still when the user only moves to another.
    pub has_document: Memo<bool>,
    /// The client whose way of loading files counts, as a request names it. Empty for none.
    pub client: RwSignal<String>,
    pub handoff: RwSignal<Option<Handoff>>,
    /// Messages above every screen, until they are dismissed.
    pub banners: RwSignal<Vec<(Tone, String)>>,
    chosen: RwSignal<Option<String>>,
}

impl App {
    pub fn provide() -> Self {
        let banners = RwSignal::new(Vec::new());
        let project = Project::connect(move |path, copy| {
            let message = format!("{path} was also changed in another tab. That version is kept as {copy}.");
            banners.update(|banners| banners.push((Tone::Warn, message)));
        });
        let chosen = RwSignal::new(bridge::read_preference(CHOSEN_DOCUMENT));
        let document = Memo::new(move |_| {
            let paths = project.documents.get();
            chosen.get().filter(|path| paths.contains(path)).or_else(|| paths.first().cloned())
        });
        let route = RwSignal::new(Route::current());
        let app = Self {
            project,
            endpoint: Endpoint::restore(),
            route,
            document,
            has_document: Memo::new(move |_| document.with(Option::is_some)),
            client: RwSignal::default(),
            handoff: RwSignal::default(),
            banners,
            chosen,
        };
        provide_context(app);
        app
    }

    /// Call it in a component's body, and move the copy into handlers.
    pub fn get() -> Self {
        expect_context()
    }

    pub fn choose(self, path: String) {
        bridge::write_preference(CHOSEN_DOCUMENT, Some(&path));
        self.chosen.set(Some(path));
    }

    pub fn chosen_client(self) -> Option<Client> {
        Client::ALL.into_iter().find(|client| json!(client) == *self.client.read())
    }

    /// Adds the files that are documents to the project, and names the rest.
    pub fn open(self, files: Vec<PickedFile>) {
        for PickedFile { name, bytes } in files {
            match Document::decode(&bytes) {
                Ok(_) => self.choose(self.project.add(&name, &bytes)),
                Err(error) => self.report(error.in_file(&name)),
            }
        }
    }

    pub fn report(self, error: Error) {
        self.banners.update(|banners| banners.push((Tone::Bad, error.message)));
    }
}

/// A screen stays mounted once visited, so its work goes on while another is shown. This tells it
/// whether it is the one on show.
#[derive(Clone, Copy)]
pub struct OnShow(pub Memo<bool>);

impl OnShow {
    pub fn get() -> Self {
        expect_context()
    }

    pub fn now(self) -> bool {
        self.0.get()
    }

    /// The `argument` of `#/screen/argument`, as it was when this screen was last on show.
    pub fn argument(self) -> Memo<String> {
        let route = App::get().route;
        Memo::new(
            move |last: Option<&String>| {
                if self.now() { route.get().argument } else { last.cloned().unwrap_or_default() }
            },
        )
    }
}
