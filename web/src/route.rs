//! Routes live in the fragment, as `#/screen/argument`, so the site works under any path.

use leptos::prelude::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub screen: String,
    pub argument: String,
}

impl Route {
    pub fn current() -> Self {
        let fragment = window().location().hash().unwrap_or_default();
        let path = fragment.trim_start_matches(['#', '/']);
        let (screen, argument) = path.split_once('/').unwrap_or((path, ""));
        let decoded = js_sys::decode_uri_component(argument).map_or_else(|_| argument.into(), String::from);
        Self { screen: screen.to_owned(), argument: decoded }
    }
}

/// The address of a screen, for a link. `argument` may be empty.
pub fn href(screen: &str, argument: &str) -> String {
    if argument.is_empty() {
        format!("#/{screen}")
    } else {
        format!("#/{screen}/{}", String::from(js_sys::encode_uri_component(argument)))
    }
}

pub fn go(screen: &str, argument: &str) {
    // Setting a fragment cannot fail.
    let _ = window().location().set_hash(&href(screen, argument));
}
