//! How a screen runs commands. Only this file and `ts/engine.ts` know where they run: in the
//! package's wasm, which is fetched when the first one is called.

use std::pin::Pin;

use leptos::prelude::*;
use leptos::task::spawn_local;
use loadbearing_core::host::ProgressEvent;
use loadbearing_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasm_bindgen::prelude::*;
use web_sys::AbortController;

use crate::bridge;
use crate::state::{App, OnShow};
use crate::ui::{Notice, Tone, count, counted};

async fn call_engine(name: &str, request: Value, job: Option<Job>) -> Result<String> {
    let progress = Closure::<dyn Fn(String)>::new(move |event: String| {
        if let (Some(job), Ok(event)) = (job, serde_json::from_str(&event)) {
            job.observe(event);
        }
    });
    let cancelled = Closure::<dyn Fn() -> bool>::new(move || {
        job.is_some_and(|job| job.phase.try_get_untracked() != Some(Phase::Running))
    });
    let abandon = AbortController::new().ok();
    if let Some(job) = job {
        job.abandon.try_set_value(abandon.clone());
    }
    let signal = abandon.map(|abandon| abandon.signal());
    let reply = bridge::run_command(name, &request.to_string(), &progress, &cancelled, signal).await;
    reply.map(|json| json.as_string().unwrap_or_default()).map_err(|failure| {
        serde_json::from_str(&failure.as_string().unwrap_or_default()).unwrap_or_else(|fault| stale(&fault))
    })
}

fn stale(fault: &serde_json::Error) -> Error {
    Error::storage("page-stale", format!("The page cannot read the engine's reply ({fault}). Reload it."))
}

fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|fault| stale(&fault))
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle,
    Running,
    Cancelling,
}

/// Work that a person starts, one piece at a time. [`JobStatus`] shows it.
#[derive(Clone, Copy)]
pub struct Job {
    phase: RwSignal<Phase>,
    stage: RwSignal<String>,
    /// Empty until a model is called.
    spending: RwSignal<String>,
    notes: RwSignal<Vec<(Tone, String)>>,
    error: RwSignal<Option<Error>>,
    observer: Option<Callback<ProgressEvent>>,
    /// Ends the running command without waiting for its calls in flight.
    abandon: StoredValue<Option<AbortController>, LocalStorage>,
}

impl Job {
    pub fn new() -> Self {
        Self {
            phase: RwSignal::new(Phase::Idle),
            stage: RwSignal::default(),
            spending: RwSignal::default(),
            notes: RwSignal::default(),
            error: RwSignal::default(),
            observer: None,
            abandon: StoredValue::new_local(None),
        }
    }

    /// A job that also hands each progress event to `observer`.
    pub fn observed(observer: impl Fn(ProgressEvent) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Callback::new(observer)), ..Self::new() }
    }

    pub fn running(self) -> bool {
        self.phase.get() != Phase::Idle
    }

    /// Runs one command and passes its outcome to `done`.
    pub fn run<T: DeserializeOwned + 'static>(
        self,
        name: &'static str,
        request: Value,
        done: impl FnOnce(T) + 'static,
    ) {
        self.spawn(async move { self.call(name, request).await.map(done) });
    }

    /// Runs several steps, made with [`Job::call`], as one. Does nothing if the job is running.
    pub fn spawn(self, work: impl Future<Output = Result<()>> + 'static) {
        self.start(Box::pin(work));
    }

    pub async fn call<T: DeserializeOwned>(self, name: &str, request: Value) -> Result<T> {
        read(&call_engine(name, request, Some(self)).await?)
    }

    /// Only the error, for work too quick to need [`JobStatus`].
    pub fn failure(self) -> AnyView {
        (move || self.error.get().map(failure)).into_any()
    }

    /// Forgets the last run's messages.
    pub fn clear(self) {
        self.stage.set(String::new());
        self.spending.set(String::new());
        self.notes.set(Vec::new());
        self.error.set(None);
    }

    /// The first time, calls in flight finish and are kept. The second time they are given up.
    fn cancel(self) {
        match self.phase.get_untracked() {
            Phase::Running => self.phase.set(Phase::Cancelling),
            _ => self.abandon.get_value().iter().for_each(AbortController::abort),
        }
    }

    fn start(self, work: Pin<Box<dyn Future<Output = Result<()>>>>) {
        if self.phase.get_untracked() != Phase::Idle {
            return;
        }
        self.clear();
        self.phase.set(Phase::Running);
        spawn_local(async move {
            self.error.try_set(work.await.err());
            self.phase.try_set(Phase::Idle);
        });
    }

    fn observe(self, event: ProgressEvent) {
        let note = |tone, message: &str| {
            self.notes.try_update(|notes| notes.push((tone, message.to_owned())));
        };
        match &event {
            ProgressEvent::Stage { label } => drop(self.stage.try_set(label.clone())),
            ProgressEvent::Estimate { message, .. } => note(Tone::Neutral, message),
            ProgressEvent::Note { message } => note(Tone::Info, message),
            ProgressEvent::Warning { message } => note(Tone::Warn, message),
            ProgressEvent::Calls { made, replayed, in_flight, tokens } => {
                self.spending.try_set(format!(
                    "{} made, {} replayed from the journal, {in_flight} in flight · {}",
                    counted(*made, "call"),
                    count(*replayed),
                    counted(*tokens, "token")
                ));
            }
            ProgressEvent::Cell { .. } | ProgressEvent::Round { .. } => {}
        }
        if let Some(observer) = self.observer {
            observer.try_run(event);
        }
    }
}

/// A job's progress, its Cancel button, its warnings and its error. Takes no room when there are none.
#[component]
pub fn JobStatus(job: Job) -> impl IntoView {
    let cancelling = move || job.phase.get() == Phase::Cancelling;
    let stage = move || match job.stage.get() {
        _ if cancelling() => "Stopping once the calls in flight have finished…".to_owned(),
        label if label.is_empty() => "Working…".to_owned(),
        label => label,
    };
    let working = move || {
        view! {
            <div class="working">
                <span class="spinner"></span>
                <div>
                    <p role="status">{stage}</p>
                    <p class="hint">{job.spending}</p>
                </div>
                <button class="button" on:click=move |_| job.cancel()>
                    {move || if cancelling() { "Stop now" } else { "Cancel" }}
                </button>
            </div>
        }
    };
    let running = Memo::new(move |_| job.running());
    let notes = move || {
        let lasting = |(tone, _): &(Tone, String)| *tone != Tone::Neutral || running.get();
        let notes = job.notes.get().into_iter().filter(lasting);
        notes.map(|(tone, message)| view! { <Notice tone>{message}</Notice> }).collect_view()
    };
    view! {
        <div class="job stack">
            {move || running.get().then(working)} {notes} {job.failure()}
        </div>
    }
}

pub fn failure(error: Error) -> AnyView {
    let cancelled = error.kind == loadbearing_core::ErrorKind::Cancelled;
    view! { <Notice tone=if cancelled { Tone::Neutral } else { Tone::Bad }>{error.message}</Notice> }
        .into_any()
}

/// The outcome of a command that only reads. It is asked again when the request or the project
/// changes, while its screen is on show.
pub struct Query<T: Send + Sync + 'static>(Memo<Option<Result<String>>>, std::marker::PhantomData<T>);

impl<T: Send + Sync> Clone for Query<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Copy for Query<T> {}

impl<T: DeserializeOwned + Send + Sync> Query<T> {
    /// While `request` gives `None`, nothing is asked.
    pub fn new(name: &'static str, request: impl Fn() -> Option<Value> + 'static) -> Self {
        Self(follow(name, Box::new(request)), std::marker::PhantomData)
    }

    /// For an answer that no change to the project can alter.
    pub fn once(name: &'static str, request: Value) -> Self {
        let reply = RwSignal::new(None);
        spawn_local(async move { drop(reply.try_set(Some(call_engine(name, request, None).await))) });
        Self(Memo::new(move |_| reply.get()), std::marker::PhantomData)
    }

    /// `None` until the first answer.
    pub fn result(self) -> Option<Result<T>> {
        self.0.with(|reply| Some(reply.as_ref()?.as_deref().map_err(Clone::clone).and_then(read)))
    }

    pub fn get(self) -> Option<T> {
        self.result()?.ok()
    }

    /// Shows the outcome, or the error. It is drawn again only when the answer differs.
    pub fn view(self, show: impl Fn(T) -> AnyView + Send + Sync + 'static) -> AnyView {
        (move || match self.result() {
            Some(Ok(outcome)) => show(outcome),
            Some(Err(error)) => failure(error),
            None => view! { <p class="muted">"Loading…"</p> }.into_any(),
        })
        .into_any()
    }
}

fn follow(name: &'static str, request: Box<dyn Fn() -> Option<Value>>) -> Memo<Option<Result<String>>> {
    let (app, on_show) = (App::get(), OnShow::get());
    let reply = RwSignal::new(None);
    let latest = StoredValue::new(0_u32);
    Effect::new(move || {
        if !on_show.now() {
            return;
        }
        app.project.track();
        latest.update_value(|number| *number += 1);
        let (number, Some(request)) = (latest.get_value(), request()) else { return reply.set(None) };
        spawn_local(async move {
            let answer = call_engine(name, request, None).await;
            if latest.try_get_value() == Some(number) {
                reply.set(Some(answer));
            }
        });
    });
    Memo::new(move |_| reply.get())
}
