//! Where model calls go, and a test of the connection.

use leptos::prelude::*;
use loadbearing_core::commands::Outcome;
use loadbearing_core::commands::endpoint::{EndpointOutcome, PRESETS, Preset};
use loadbearing_core::config::{Api, Role, Url};
use serde_json::json;

use crate::endpoint::Endpoint;
use crate::job::{Job, JobStatus};
use crate::state::App;
use crate::ui::{Checkbox, Notice, Page, Select, TextField, Tone, options};

pub fn view() -> AnyView {
    let endpoint = App::get().endpoint;
    forget_key_on_a_new_host(endpoint);
    let formats = options(&[("openai", "OpenAI-compatible"), ("anthropic", "Anthropic")]);
    view! {
        <Page
            title="Endpoint"
            lead="Testing a file takes a model. This page talks to the endpoint you name here and to nothing else."
        >
            <section class="card">
                <Presets endpoint />
                <div class="columns">
                    <TextField label="Base URL" value=endpoint.base_url placeholder="https://" />
                    <Select label="Wire format" value=endpoint.api options=formats />
                </div>
                <div class="columns">
                    <TextField label="Model" value=endpoint.model hint="Results hold for this model, so name the one your agent uses." />
                    <TextField label="API key" kind="password" value=endpoint.key hint="Cleared when the host changes. A local server needs none." />
                </div>
                <Checkbox
                    label="Keep the key in this browser"
                    value=endpoint.keep_key
                    hint="Otherwise it is forgotten when the tab closes. Any page on this origin can read a kept key."
                />
                <ConnectionTest endpoint />
            </section>
            <details class="card">
                <summary>"A model for each role"</summary>
                <div class="columns">{endpoint.roles.map(role_field)}</div>
            </details>
            <details class="card">
                <summary>"Limits and prices"</summary>
                <div class="columns">
                    <TextField label="Calls at once" value=endpoint.concurrency placeholder="8" />
                    <TextField label="Seconds for one call" value=endpoint.timeout />
                    <TextField label="Most calls in a run" value=endpoint.spend_calls placeholder="No cap" />
                    <TextField label="Most tokens in a run" value=endpoint.spend_tokens placeholder="No cap" />
                    <TextField label="Input price" value=endpoint.input_price hint="Per million tokens. With prices, a report counts money too." />
                    <TextField label="Output price" value=endpoint.output_price hint="Per million tokens." />
                </div>
            </details>
        </Page>
    }
    .into_any()
}

/// A key was typed for one host, and must not follow the address to another.
fn forget_key_on_a_new_host(endpoint: Endpoint) {
    Effect::new(move |last: Option<Option<String>>| {
        let last = last.flatten();
        let Ok(url) = Url::parse(&endpoint.base_url.get()) else { return last };
        if last.is_some_and(|last| last != url.origin()) {
            endpoint.key.set(String::new());
        }
        Some(url.origin())
    });
}

#[component]
fn Presets(endpoint: Endpoint) -> impl IntoView {
    let is_chosen = move |preset: &Preset| *endpoint.base_url.read() == preset.base_url;
    let button = move |preset: Preset| {
        let choose = move |_| {
            endpoint.base_url.set(preset.base_url.to_owned());
            endpoint.api.set(if preset.api == Api::Anthropic { "anthropic" } else { "openai" }.to_owned());
        };
        view! {
            <button class="button" aria-pressed=move || is_chosen(&preset).to_string() on:click=choose>
                {preset.name}
            </button>
        }
    };
    let hint = move || {
        PRESETS
            .into_iter()
            .find(is_chosen)
            .map_or("Pick one, or type any address below.", |preset| preset.hint)
    };
    view! {
        <div class="stack tight">
            <div class="row" role="group" aria-label="Presets">{PRESETS.map(button)}</div>
            <p class="hint">{hint}</p>
        </div>
    }
}

#[component]
fn ConnectionTest(endpoint: Endpoint) -> impl IntoView {
    let (job, connected) = (Job::new(), RwSignal::new(None));
    let test = move |_| {
        connected.set(None);
        let request = json!({ "model": endpoint.settings() });
        job.run("test-endpoint", request, move |outcome: EndpointOutcome| {
            connected.set(Some(outcome.text()))
        });
    };
    let success = |text: String| {
        view! { <Notice tone=Tone::Good><p>{text}</p> <a href="#/cases">"Go on to the cases"</a></Notice> }
    };
    view! {
        <div class="row">
            <button class="button primary" disabled=move || !endpoint.is_set() on:click=test>
                "Test the connection"
            </button>
            <span class="hint">"One small call. Settings are saved as you type."</span>
        </div>
        <JobStatus job />
        {move || connected.get().map(success)}
    }
}

fn role_field((role, value): (Role, RwSignal<String>)) -> impl IntoView {
    let (label, hint) = match role {
        Role::Deriver => ("Deriver", "Drafts the cases."),
        Role::Runner => ("Runner", "Follows the file. Results hold for this model."),
        Role::Extractor => ("Extractor", "Lists what the file made the runner do."),
        Role::Judge => ("Judge", "Compares two transcripts."),
        Role::Writer => ("Writer", "Proposes the edits."),
        Role::Analyst => ("Analyst", "Reads sessions and evidence."),
    };
    view! { <TextField label value hint placeholder="The main model" /> }
}
