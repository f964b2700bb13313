//! The consumer, its setpoint, and the three ways to a candidate.

use leptos::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Consumer, Target, act, button, filled, hint};
use crate::job::{Job, JobStatus};
use crate::state::App;
use crate::ui::{Meter, Select, TextArea, TextField, count, options};

#[derive(Deserialize)]
struct Rendered {
    text: String,
}

pub fn view(target: Target) -> AnyView {
    let (app, job) = (App::get(), Job::new());
    let [setpoint, output, text] = ["lite", "", ""].map(|start| RwSignal::new(start.to_owned()));
    let declared = Memo::new(move |_| target.status.get().map(|status| (status.setpoint, status.output)));
    Effect::new(move || {
        let (level, file) = declared.get().unwrap_or_else(|| (setpoint.get_untracked(), String::new()));
        setpoint.set(level);
        output.set(file);
    });
    let stage = move |mut request: Value| {
        request["setpoint"] = json!(setpoint.get());
        request["output"] = json!(filled(output).then(|| output.read().trim().to_owned()));
        act(job, "compose", target.request(request));
    };
    let draft = move || stage(json!({ "draft": true, "model": app.endpoint.settings() }));
    let load_corpus = move || {
        job.run("corpus-list", target.on_surface(json!({})), move |full: Rendered| text.set(full.text));
    };
    let load_staged = move || {
        let staged = target.status.get().and_then(|status| app.project.read(&status.candidate?));
        text.set(String::from_utf8_lossy(&staged.unwrap_or_default()).into_owned());
    };
    let setpoints =
        options(&[("lite", "Lite: keep 40%"), ("medium", "Medium: keep 70%"), ("heavy", "Heavy: keep all")]);
    view! {
        <section class="card">
            <h2>"2. Candidate"</h2>
            <div class="columns">
                <TextField label="Consumer" value=target.consumer hint="Who reads this rendition." />
                <Select label="Setpoint" value=setpoint options=setpoints hint="Of what is not invariant." />
                <TextField label="Output file" value=output placeholder="This file" />
            </div>
            <div class="row">
                {button("Trim to fit", "button primary", || true, move || stage(json!({ "trim": true })))}
                {button("Draft with a model", "button", move || app.endpoint.is_set(), draft)}
                {hint("Trimming leaves whole passages out. Drafting needs an endpoint.")}
            </div>
            <details>
                <summary>"Write it yourself"</summary>
                <div class="stack compose-editor">
                    <TextArea label="Candidate text" value=text />
                    <div class="row">
                        {button("Stage this text", "button", move || filled(text), move || stage(json!({ "text": text.get() })))}
                        {button("Load the corpus", "button quiet", || true, load_corpus)}
                        {button("Load the staged text", "button quiet", move || target.is_staged(), load_staged)}
                    </div>
                </div>
            </details>
            <JobStatus job />
            {move || target.status.get().map(size)}
        </section>
    }
    .into_any()
}

fn size(status: Consumer) -> AnyView {
    let (bytes, budget) = (status.candidate_bytes.unwrap_or_default(), status.budget);
    view! {
        <div class="stack tight">
            <p role="status">{format!("{} bytes of a budget of {}", count(bytes), count(budget))}</p>
            <Meter part=bytes whole=budget />
            {hint(status.notes.join(" "))}
        </div>
    }
    .into_any()
}
