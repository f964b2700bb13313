//! Labelled inputs, each bound to a signal.

use leptos::prelude::*;
use loadbearing_core::check::clients::Client;
use serde_json::json;

use crate::state::App;

fn field(label: &'static str, hint: &'static str, control: AnyView) -> AnyView {
    view! {
        <div class="field">
            <label>
                <span>{label}</span>
                {control}
            </label>
            {(!hint.is_empty()).then(|| view! { <span class="hint">{hint}</span> })}
        </div>
    }
    .into_any()
}

#[component]
pub fn TextField(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] placeholder: &'static str,
    /// The input's `type`.
    #[prop(default = "text")]
    kind: &'static str,
) -> impl IntoView {
    let control = view! {
        <input
            type=kind
            placeholder=placeholder
            autocomplete="off"
            spellcheck="false"
            prop:value=move || value.get()
            on:input=move |event| value.set(event_target_value(&event))
        />
    };
    field(label, hint, control.into_any())
}

#[component]
pub fn TextArea(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] placeholder: &'static str,
) -> impl IntoView {
    let control = view! {
        <textarea
            placeholder=placeholder
            spellcheck="false"
            prop:value=move || value.get()
            on:input=move |event| value.set(event_target_value(&event))
        ></textarea>
    };
    field(label, hint, control.into_any())
}

/// Fixed options for a [`Select`].
pub fn options(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs.iter().map(|&(value, text)| (value.to_owned(), text.to_owned())).collect()
}

#[component]
pub fn Select(
    label: &'static str,
    value: RwSignal<String>,
    /// Each option's value and text.
    #[prop(into)]
    options: Signal<Vec<(String, String)>>,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    let option = move |(key, text): (String, String)| {
        let own = key.clone();
        view! { <option value=key prop:selected=move || value.get() == own>{text}</option> }
    };
    let control = view! {
        <select on:change=move |event| value.set(event_target_value(&event))>
            {move || options.get().into_iter().map(option).collect_view()}
        </select>
    };
    field(label, hint, control.into_any())
}

/// Chooses `App::client`. `unset` names the choice of none.
#[component]
pub fn ClientSelect(label: &'static str, unset: &'static str) -> impl IntoView {
    let option =
        |client: Client| (json!(client).as_str().unwrap_or_default().to_owned(), client.name().to_owned());
    let mut choices = options(&[("", unset)]);
    choices.extend(Client::ALL.map(option));
    view! { <Select label value=App::get().client options=choices /> }
}

#[component]
pub fn Checkbox(
    #[prop(into)] label: String,
    value: RwSignal<bool>,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    view! {
        <label class="check">
            <input
                type="checkbox"
                prop:checked=move || value.get()
                on:change=move |event| value.set(event_target_checked(&event))
            />
            <span>{label} {(!hint.is_empty()).then(|| view! { " " <span class="hint">{hint}</span> })}</span>
        </label>
    }
}
