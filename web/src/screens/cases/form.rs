//! One case, being edited.

use leptos::prelude::*;
use loadbearing_core::cases::{Case, CaseType, GateResponse, SectionCoverage};

use super::Desk;
use crate::bridge;
use crate::ui::{Select, TextArea, options};

/// It outlives its view, so that nothing typed is lost when the list is drawn again.
#[derive(Clone, Copy)]
pub struct Form {
    /// The id of the case on the form. A new case has an empty one.
    id: RwSignal<Option<String>>,
    case: RwSignal<Case>,
    kind: RwSignal<String>,
    input: RwSignal<String>,
}

impl Form {
    pub fn new() -> Self {
        Self {
            id: RwSignal::default(),
            case: RwSignal::default(),
            kind: RwSignal::default(),
            input: RwSignal::default(),
        }
    }

    pub fn is_open(self) -> bool {
        self.id.read().is_some()
    }

    pub fn is_editing(self, id: &str) -> bool {
        self.id.read().as_deref() == Some(id)
    }

    pub fn open(self, case: Case) {
        self.kind.set(case.kind.name().to_owned());
        self.input.set(case.input.clone());
        self.id.set(Some(case.id.clone()));
        self.case.set(case);
        bridge::focus("form textarea");
    }

    pub fn close(self) {
        self.id.set(None);
    }

    fn edited(self) -> Case {
        let kind = CaseType::ALL.into_iter().find(|kind| kind.name() == self.kind.get_untracked());
        let mut case = Case {
            kind: kind.unwrap_or_default(),
            input: self.input.get_untracked(),
            ..self.case.get_untracked()
        };
        case.gate_responses.retain(|gate| !gate.pattern.is_empty() || !gate.response.is_empty());
        case
    }
}

pub fn view(desk: Desk, sections: &[SectionCoverage]) -> AnyView {
    let form = desk.form;
    let close = move || {
        form.close();
        bridge::focus(".dock .button");
    };
    let save = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let edited = form.edited();
        let put = move |cases: &mut Vec<Case>| match cases.iter_mut().find(|case| case.id == edited.id) {
            Some(case) => *case = edited,
            None => cases.push(edited),
        };
        desk.save(put, close);
    };
    let kinds = options(&CaseType::ALL.map(|kind| (kind.name(), kind.name())));
    // A case may name a section that has since been renamed, and that claim must be removable.
    let mut names: Vec<String> = sections.iter().map(|section| section.name.clone()).collect();
    for name in form.case.get_untracked().exercises_sections {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let gates = Memo::new(move |_| form.case.read().gate_responses.len());
    view! {
        <form class="card" aria-label="Case" on:submit=save>
            <TextArea label="Input" value=form.input hint="The task, as a user would put it. Leave out what you expect to happen." />
            <Select label="Type" value=form.kind options=kinds />
            <fieldset>
                <legend>"Sections it exercises"</legend>
                <div class="columns small">{names.into_iter().map(|name| section(form, name)).collect_view()}</div>
            </fieldset>
            <fieldset class="stack tight">
                <legend>"Gate responses"</legend>
                <p class="hint">"Your answers, in order, where the file tells the model to stop and ask. A blank row is dropped."</p>
                {move || (0..gates.get()).map(|index| gate(form, index)).collect_view()}
                <div>
                    <button type="button" class="button quiet" on:click=move |_| form.case.write().gate_responses.push(GateResponse::default())>
                        "Add a response"
                    </button>
                </div>
            </fieldset>
            <div class="row">
                <button class="button primary">"Save the case"</button>
                <button type="button" class="button" on:click=move |_| close()>"Discard"</button>
            </div>
        </form>
    }
    .into_any()
}

fn section(form: Form, name: String) -> impl IntoView {
    let own = StoredValue::new(name.clone());
    let toggle = move |event| {
        let names = &mut form.case.write().exercises_sections;
        names.retain(|name| *name != *own.read_value());
        names.extend(event_target_checked(&event).then(|| own.get_value()));
    };
    let checked = move || form.case.read().exercises_sections.contains(&own.read_value());
    view! { <label class="check"><input type="checkbox" prop:checked=checked on:change=toggle /> {name}</label> }
}

fn gate(form: Form, index: usize) -> impl IntoView {
    let input = move |label: &'static str, part: fn(&mut GateResponse) -> &mut String| {
        let text = move || {
            form.case.read().gate_responses.get(index).cloned().map(|mut gate| part(&mut gate).clone())
        };
        let typed = move |event| {
            if let Some(gate) = form.case.write().gate_responses.get_mut(index) {
                *part(gate) = event_target_value(&event);
            }
        };
        view! { <input aria-label=format!("{label} {}", index + 1) placeholder=label prop:value=move || text().unwrap_or_default() on:input=typed /> }
    };
    view! { <div class="columns">{input("Question", |gate| &mut gate.pattern)} {input("Answer", |gate| &mut gate.response)}</div> }
}
