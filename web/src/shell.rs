//! The frame: navigation, the strip of documents, banners, and the screen on show.

use leptos::context::Provider;
use leptos::ev;
use leptos::prelude::*;

use crate::bridge;
use crate::project::SaveState;
use crate::route::{self, Route, href};
use crate::screens::{Place, SCREENS, Screen};
use crate::state::{App, OnShow};
use crate::ui::{FilePicker, Notice, Tone, read_files};

#[component]
pub fn Shell() -> impl IntoView {
    let app = App::provide();
    let shown = Memo::new(move |_| {
        app.route.with(|route| SCREENS.iter().position(|screen| screen.route == route.screen).unwrap_or(0))
    });
    window_event_listener(ev::hashchange, move |_| {
        app.route.set(Route::current());
        bridge::focus_screen();
    });
    Effect::new(move || document().set_title(&format!("{} · loadbearing", SCREENS[shown.get()].title)));

    let links = move |place: Place| {
        let link = move |(index, screen): (usize, &Screen)| {
            let current = move || (shown.get() == index).then_some("page");
            view! { <a href=href(screen.route, "") aria-current=current>{screen.title}</a> }
        };
        SCREENS.iter().enumerate().filter(|(_, screen)| screen.place == place).map(link).collect_view()
    };
    let has_strip = Memo::new(move |_| SCREENS[shown.get()].documents && app.document.get().is_some());
    let dropping = accept_drops(app);
    view! {
        <div class="app" class:dropping=dropping>
            <header class="masthead">
                <a class="wordmark" href="#/write">
                    <img src="icon.svg" alt="" />
                    "loadbearing"
                </a>
                <nav aria-label="Work">
                    {links(Place::Steps)} <span class="divider"></span> {links(Place::Workflows)}
                </nav>
                <nav aria-label="Settings">{links(Place::Settings)}</nav>
            </header>
            <main>
                <Banners />
                {move || has_strip.get().then(|| view! { <Documents /> })}
                {(0..SCREENS.len()).map(|index| mounted(index, shown)).collect_view()}
            </main>
        </div>
    }
}

fn mounted(index: usize, shown: Memo<usize>) -> impl IntoView {
    let on_show = Memo::new(move |_| shown.get() == index);
    let visited = Memo::new(move |before| before == Some(&true) || on_show.get());
    let screen = move || {
        view! {
            <div class="screen" hidden=move || !on_show.get()>
                <Provider value=OnShow(on_show)>{untrack(SCREENS[index].view)}</Provider>
            </div>
        }
    };
    move || visited.get().then(screen)
}

/// Opens files dropped anywhere on the page. The signal says whether some are being held over it.
fn accept_drops(app: App) -> RwSignal<bool> {
    let dropping = RwSignal::new(false);
    let open = Callback::new(move |files| {
        app.open(files);
        route::go("write", "");
    });
    let files = |event: &ev::DragEvent| {
        event.data_transfer().filter(|data| data.types().includes(&"Files".into(), 0))
    };
    window_event_listener(ev::dragover, move |event| {
        if files(&event).is_some() {
            event.prevent_default();
            dropping.set(true);
        }
    });
    window_event_listener(ev::dragleave, move |_| dropping.set(false));
    window_event_listener(ev::drop, move |event| {
        dropping.set(false);
        if let Some(list) = files(&event).and_then(|data| data.files()) {
            event.prevent_default();
            read_files(app, &list, open);
        }
    });
    dropping
}

#[component]
fn Documents() -> impl IntoView {
    let app = App::get();
    let tab = move |path: String| {
        let (own, chosen) = (Some(path.clone()), path.clone());
        view! {
            <li>
                <button
                    aria-current=move || (app.document.get() == own).then_some("true")
                    on:click=move |_| app.choose(chosen.clone())
                >
                    {path}
                </button>
            </li>
        }
    };
    let create = move |_| {
        app.choose(app.project.add("AGENTS.md", b""));
        route::go("write", "");
    };
    let saved = move || match app.project.save_state.get() {
        SaveState::Saved => "Saved",
        SaveState::Saving => "Saving…",
        SaveState::Full | SaveState::Refused => "Not saved",
    };
    view! {
        <div class="documents">
            <ul aria-label="Documents">{move || app.project.documents.get().into_iter().map(tab).collect_view()}</ul>
            <button class="button quiet" on:click=create>"New"</button>
            <FilePicker label="Open" class="button quiet" multiple=true on_pick=move |files| app.open(files) />
            <span class="save-state">{saved}</span>
        </div>
    }
}

#[component]
fn Banners() -> impl IntoView {
    let app = App::get();
    let storage_fault = Memo::new(move |_| match app.project.save_state.get() {
        SaveState::Full => Some("This browser's storage is full."),
        SaveState::Refused => Some("This browser refuses to store the project."),
        SaveState::Saved | SaveState::Saving => None,
    });
    let unsaved = |cause: &'static str| {
        view! {
            <Notice tone=Tone::Bad>
                <p>{cause} " Your work is safe in this tab only, so export it before you close the tab."</p>
                <a href="#/project">"Export the project"</a>
            </Notice>
        }
    };
    let banner = move |(index, (tone, message)): (usize, (Tone, String))| {
        let dismiss = move |_| app.banners.update(|banners| drop(banners.remove(index)));
        view! {
            <Notice tone>
                <p>{message}</p>
                <button class="button quiet" on:click=dismiss>"Dismiss"</button>
            </Notice>
        }
    };
    view! {
        <div class="banners">
            {move || storage_fault.get().map(unsaved)}
            {move || app.banners.get().into_iter().enumerate().map(banner).collect_view()}
        </div>
    }
}
