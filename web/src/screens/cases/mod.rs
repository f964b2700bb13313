//! The cases beside the document that they test, and the sign-off.

mod card;
mod form;

use leptos::prelude::*;
use loadbearing_core::cases::{Case, SectionCoverage};
use loadbearing_core::commands::cases::CasesView;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::job::{Job, JobStatus, Query};
use crate::state::{App, OnShow};
use crate::ui::{EditorHandle, Empty, Meter, NeedsEndpoint, NoDocument, Notice, Page, Tone, cost, counted};
use form::Form;

/// What the parts of this screen share.
#[derive(Clone, Copy)]
struct Desk {
    app: App,
    editor: EditorHandle,
    shown: Query<CasesView>,
    drafting: Job,
    saving: Job,
    form: Form,
    /// The cases that the person has read and accepted, as they were then.
    accepted: RwSignal<Vec<Case>>,
    /// Kept so that a rejection can be taken back.
    rejected: RwSignal<Vec<Case>>,
}

impl Desk {
    /// The screen follows the project, so the outcome itself is not needed.
    fn draft(self, mut request: Value) {
        request["file"] = self.app.document.get_untracked().into();
        request["model"] = self.app.endpoint.settings();
        self.drafting.run("cases", request, |_: IgnoredAny| ());
    }

    /// Saves the set with `change` made to it.
    fn save(self, change: impl FnOnce(&mut Vec<Case>) + 'static, done: impl FnOnce() + 'static) {
        let file = self.app.document.get_untracked();
        self.saving.spawn(async move {
            // The list on screen may be one save behind.
            let mut cases =
                self.saving.call::<CasesView>("show-cases", json!({ "file": file })).await?.set.cases;
            change(&mut cases);
            self.saving.call::<IgnoredAny>("save-cases", json!({ "file": file, "items": cases })).await?;
            done();
            Ok(())
        });
    }
}

pub fn view() -> AnyView {
    let present = App::get().has_document;
    (move || match present.get() {
        true => view! { <Workspace /> }.into_any(),
        false => view! { <Page title="Cases" lead=LEAD><NoDocument /></Page> }.into_any(),
    })
    .into_any()
}

const LEAD: &str =
    "Each case is a task that the model is given. Together they define what “behaves the same” means.";

#[component]
fn Workspace() -> impl IntoView {
    let (app, editor, on_show) = (App::get(), EditorHandle::new(), OnShow::get());
    let desk = Desk {
        app,
        editor,
        shown: Query::new("show-cases", move || Some(json!({ "file": app.document.get()? }))),
        drafting: Job::new(),
        saving: Job::new(),
        form: Form::new(),
        accepted: RwSignal::default(),
        rejected: RwSignal::default(),
    };
    Effect::new(move || {
        app.document.track();
        desk.form.close();
        desk.rejected.set(Vec::new());
    });
    Effect::new(move || {
        app.project.track();
        let Some(path) = app.document.get().filter(|_| on_show.now() && editor.ready()) else { return };
        let text = app.project.document(&path).map(|document| document.lf_text()).unwrap_or_default();
        let sections = desk.shown.get().filter(|view| view.file == path && !view.set.cases.is_empty());
        let shades: Vec<_> = sections.iter().flat_map(|view| &view.sections).map(shade).collect();
        editor.with(|editor| {
            editor.open(&path, &text);
            editor.shade(&Value::from(shades).to_string());
        });
    });
    view! {
        <div class="workspace even">
            {editor.pane("Document, shaded by coverage", None)}
            <div class="panel cases">
                <header>
                    <h1 tabindex="-1">"Cases"</h1>
                    <p class="lead">{LEAD}</p>
                </header>
                <JobStatus job=desk.drafting />
                {desk.shown.view(move |view| if view.set.cases.is_empty() { start(view, desk) } else { set(view, desk) })}
            </div>
        </div>
    }
}

/// The `Shade` of `ts/marks.ts`.
fn shade(section: &SectionCoverage) -> Value {
    let tone = if section.case_ids.is_empty() { Tone::Warn } else { Tone::Good };
    json!({ "line": section.line, "end_line": section.end_line, "kind": tone.class() })
}

fn draft_button(desk: Desk, label: &'static str, class: &'static str, request: Value) -> AnyView {
    let blocked = move || desk.drafting.running() || !desk.app.endpoint.is_set();
    view! { <button class=class disabled=blocked on:click=move |_| desk.draft(request.clone())>{label}</button> }.into_any()
}

fn start(view: CasesView, desk: Desk) -> AnyView {
    let text = format!(
        "One model call drafts a set for the {} that give instructions. Nothing else runs until you have read and confirmed it.",
        counted(view.sections.len(), "section")
    );
    view! {
        <NeedsEndpoint />
        <Empty title="No cases yet" text>{draft_button(desk, "Draft cases", "button primary", json!({}))}</Empty>
        {additions(desk, &view.sections)}
        {desk.saving.failure()}
    }
    .into_any()
}

fn set(view: CasesView, desk: Desk) -> AnyView {
    let cards =
        view.set.cases.iter().map(|case| card::view(case.clone(), &view.sections, desk)).collect_view();
    let warnings =
        view.warnings.iter().cloned().map(|warning| view! { <Notice tone=Tone::Warn>{warning}</Notice> });
    view! {
        {coverage(&view, desk)}
        {warnings.collect_view()}
        <div class="stack">{cards}</div>
        {additions(desk, &view.sections)}
        {sign_off(view, desk)}
    }
    .into_any()
}

fn coverage(view: &CasesView, desk: Desk) -> AnyView {
    let gaps: Vec<_> = view.sections.iter().filter(|section| section.case_ids.is_empty()).collect();
    let (all, tone) = (view.sections.len(), if view.low_coverage { Tone::Warn } else { Tone::Good });
    let covered = all - gaps.len();
    let gap = |section: &&SectionCoverage| {
        let line = section.line;
        view! {
            <button class="chip warn" on:click=move |_| desk.editor.with(|editor| editor.reveal(line, false))>
                {section.name.clone()}
            </button>
        }
    };
    let chips = gaps.iter().map(gap).collect_view();
    let offer = (!gaps.is_empty()).then(|| {
        view! {
            <p class="hint">"These sections, hatched in the document, have no case. A run leaves them as they are."</p>
            <div class="row chips">{chips}</div>
            <NeedsEndpoint />
            <div class="row">{draft_button(desk, "Draft cases for the gaps", "button", json!({ "gaps": true }))}</div>
        }
    });
    view! {
        <section class="stack tight" aria-label="Coverage">
            <p class="row spread" role="status">
                <strong>{format!("{covered} of {} covered", counted(all, "section"))}</strong>
                <span class="muted">{format!("{}%", view.coverage_percent)}</span>
            </p>
            <Meter part=covered whole=all tone />
            {offer}
        </section>
    }
    .into_any()
}

/// A new case, and the way back for the last one rejected.
fn additions(desk: Desk, sections: &[SectionCoverage]) -> AnyView {
    let sections = sections.to_vec();
    let restore = move |case: Case| {
        let label = format!("Restore {}", case.id);
        let put_back = move |_| {
            let mut case = case.clone();
            let add = move |cases: &mut Vec<Case>| {
                if cases.iter().any(|other| other.id == case.id) {
                    case.id.clear();
                }
                cases.push(case);
            };
            desk.save(add, move || drop(desk.rejected.write().pop()));
        };
        view! { <button class="button quiet" on:click=put_back>{label}</button> }
    };
    (move || match desk.form.is_editing("") {
        true => form::view(desk, &sections),
        false => view! {
            <div class="row">
                <button class="button" on:click=move |_| desk.form.open(Case::default())>"Add a case"</button>
                {move || desk.rejected.read().last().cloned().map(restore)}
            </div>
        }
        .into_any(),
    })
    .into_any()
}

fn sign_off(view: CasesView, desk: Desk) -> AnyView {
    let request = json!({ "file": view.file, "hash": view.hash });
    let confirm =
        move |_| desk.saving.run("confirm", request.clone(), |_: IgnoredAny| crate::route::go("run", ""));
    let cases = counted(view.set.cases.len(), "case");
    let (text, action) = match view.shortfall {
        Some(shortfall) => (shortfall, ().into_any()),
        None if view.confirmed => (
            format!("The {cases} are confirmed. Any edit to them undoes that."),
            view! { <a class="button primary" href="#/run">"Go on to the run"</a> }.into_any(),
        ),
        None => (
            format!("A distill on them takes {}.", cost(view.estimate)),
            view! { <button class="button primary" disabled=move || desk.form.is_open() on:click=confirm>{format!("Confirm {cases}")}</button> }.into_any(),
        ),
    };
    view! {
        <footer class="dock stack">
            {desk.saving.failure()}
            <div class="row spread"><p class="small">{text}</p> {action}</div>
        </footer>
    }
    .into_any()
}
