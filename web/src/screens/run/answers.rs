//! Before a clarify: what the author means by each vague phrase.

use leptos::prelude::*;
use loadbearing_core::check::{self, Finding, Verdict};
use serde_json::{Map, Value};

use super::Run;
use crate::state::{App, OnShow};

fn vague(app: App, file: &str) -> Vec<Finding> {
    let mut found = app.project.document(file).map(|document| check::findings(&document)).unwrap_or_default();
    found.retain(|finding| finding.verdict == Verdict::Confirm && !finding.silenced);
    found
}

/// Answers are kept by their sentence, so that they follow it when lines move.
fn by_sentence(json: &str) -> Map<String, Value> {
    serde_json::from_str(json).unwrap_or_default()
}

/// The `answers` of a request, from `Plan::answers`.
pub fn by_line(app: App, file: &str, json: &str) -> Value {
    let answers = by_sentence(json);
    let answer = |finding: Finding| Some((finding.line.to_string(), answers.get(&finding.text)?.clone()));
    Value::Object(vague(app, file).into_iter().filter_map(answer).collect())
}

pub fn view(run: Run) -> AnyView {
    let (app, answers, on_show) = (run.app, run.plan.answers, OnShow::get());
    let questions = Memo::new(move |_| {
        let file = app.document.get().filter(|_| on_show.now());
        file.map(|file| vague(app, &file)).unwrap_or_default()
    });
    let question = move |finding: Finding| {
        let sentence = StoredValue::new(finding.text.clone());
        let typed = move |event| {
            let mut all = by_sentence(&answers.get_untracked());
            all.insert(sentence.get_value(), event_target_value(&event).into());
            answers.set(Value::Object(all).to_string());
        };
        let answer = move || {
            Value::Object(by_sentence(&answers.read()))[sentence.get_value()]
                .as_str()
                .unwrap_or_default()
                .to_owned()
        };
        view! {
            <div class="field">
                <label>
                    <span>{format!("Line {}: {}", finding.line, finding.text)}</span>
                    <input placeholder="What you mean, if the file does not say" prop:value=answer on:input=typed />
                </label>
                <span class="hint">{finding.reason}</span>
            </div>
        }
    };
    view! {
        <p class="muted">"Only findings marked Rewrite, and vague phrases whose meaning is known, are changed. Battle-scars stay word for word."</p>
        {move || questions.get().into_iter().map(question).collect_view()}
    }
    .into_any()
}
