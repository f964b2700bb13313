//! One module for each screen.

mod cases;
mod compose;
mod endpoint;
mod evolve;
mod learn;
mod project;
mod report;
mod review;
mod run;
mod write;

use leptos::prelude::AnyView;

/// Where a screen's link stands in the masthead.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// The path from a document to an applied change.
    Steps,
    Workflows,
    Settings,
    /// Reached only from other screens and from links.
    Unlisted,
}

pub struct Screen {
    /// Its address is `#/route`.
    pub route: &'static str,
    pub title: &'static str,
    pub place: Place,
    /// Whether it works on `App::document`, and so has the strip of documents above it.
    pub documents: bool,
    pub view: fn() -> AnyView,
}

/// The first also stands in for any unknown address.
#[rustfmt::skip]
pub const SCREENS: &[Screen] = &[
    Screen { route: "write", title: "Write", place: Place::Steps, documents: true, view: write::view },
    Screen { route: "cases", title: "Cases", place: Place::Steps, documents: true, view: cases::view },
    Screen { route: "run", title: "Run", place: Place::Steps, documents: true, view: run::view },
    Screen { route: "review", title: "Review", place: Place::Steps, documents: false, view: review::view },
    Screen { route: "evolve", title: "Evolve", place: Place::Workflows, documents: true, view: evolve::view },
    Screen { route: "learn", title: "Learn", place: Place::Workflows, documents: true, view: learn::view },
    Screen { route: "compose", title: "Compose", place: Place::Workflows, documents: true, view: compose::view },
    Screen { route: "project", title: "Project", place: Place::Settings, documents: false, view: project::view },
    Screen { route: "endpoint", title: "Endpoint", place: Place::Settings, documents: false, view: endpoint::view },
    Screen { route: "report", title: "Report", place: Place::Unlisted, documents: false, view: report::view },
];
