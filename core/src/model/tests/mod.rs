//! A fake server on a clock that moves only when every task waits.

mod running;
mod wire;

use std::cell::{Cell, RefCell};
use std::future::{Future, poll_fn};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::*;
use crate::host::{Cancel, Clock, Http, HttpRequest, HttpResponse, Task};
use crate::testing::{Events, NOW_MS};

const KEY: &str = "sk-test-0123456789";
const LATENCY_MS: i64 = 100;

#[derive(Default)]
struct Time {
    elapsed: Cell<i64>,
    timers: RefCell<Vec<(i64, Waker)>>,
    cancel_at: Cell<Option<i64>>,
}

impl Clock for Time {
    fn now_ms(&self) -> i64 {
        NOW_MS + self.elapsed.get()
    }

    fn sleep(&self, ms: u32) -> Task<'_, ()> {
        let end = self.elapsed.get() + i64::from(ms);
        Box::pin(poll_fn(move |context| {
            if self.elapsed.get() >= end {
                return Poll::Ready(());
            }
            self.timers.borrow_mut().push((end, context.waker().clone()));
            Poll::Pending
        }))
    }
}

impl Cancel for Time {
    fn requested(&self) -> bool {
        self.cancel_at.get().is_some_and(|at| self.elapsed.get() >= at)
    }
}

enum Served {
    Body(u16, Vec<(&'static str, &'static str)>, String),
    /// Delivered in chunks of this many bytes.
    Chunked(Vec<u8>, usize),
    Hang,
    Down,
}

fn ok(body: impl ToString) -> Served {
    Served::Body(200, vec![], body.to_string())
}

fn status(status: u16, message: &str) -> Served {
    Served::Body(status, vec![], json!({"error": {"message": message}}).to_string())
}

fn completion(text: &str, finish_reason: &str) -> Value {
    json!({
        "model": "m-1", "usage": {"prompt_tokens": 100, "completion_tokens": 10},
        "choices": [{"message": {"content": text}, "finish_reason": finish_reason}],
    })
}

fn says(text: &str) -> Served {
    ok(completion(text, "stop"))
}

fn fine() -> Served {
    says(r#"{"word": "yes"}"#)
}

struct Seen {
    at: i64,
    headers: Vec<(String, String)>,
    body: Value,
}

type Script = Box<dyn Fn(usize, &Value) -> Served>;

struct Server {
    time: Rc<Time>,
    script: Script,
    seen: RefCell<Vec<Seen>>,
    in_browser: Cell<bool>,
}

impl Http for Server {
    fn post(&self, request: HttpRequest) -> Task<'_, std::result::Result<HttpResponse, String>> {
        let body = serde_json::from_str(&request.body).unwrap();
        let served = (self.script)(self.seen.borrow().len(), &body);
        self.seen.borrow_mut().push(Seen { at: self.time.elapsed.get(), headers: request.headers, body });
        Box::pin(async move {
            self.time.sleep(LATENCY_MS as u32).await;
            let (status, headers, bytes, size) = match served {
                Served::Body(status, headers, body) => (status, headers, body.into_bytes(), 1 << 16),
                Served::Chunked(bytes, size) => (200, vec![], bytes, size),
                Served::Hang => std::future::pending().await,
                Served::Down => return Err("connection refused".to_owned()),
            };
            let chunks: Vec<_> = bytes.chunks(size).map(|chunk| Ok(chunk.to_vec())).collect();
            let headers = headers.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
            Ok(HttpResponse { status, headers, body: stream::iter(chunks).boxed_local() })
        })
    }

    fn is_browser(&self) -> bool {
        self.in_browser.get()
    }
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

struct Rig {
    host: Host,
    time: Rc<Time>,
    server: Rc<Server>,
    events: Rc<Events>,
}

impl Rig {
    fn new(script: impl Fn(usize, &Value) -> Served + 'static) -> Self {
        let (time, events) = (Rc::<Time>::default(), Rc::<Events>::default());
        let script = Box::new(script);
        let server = Rc::new(Server {
            time: time.clone(),
            script,
            seen: RefCell::default(),
            in_browser: false.into(),
        });
        let mut host = crate::testing::host(&[]);
        (host.clock, host.cancel, host.http, host.progress) =
            (time.clone(), time.clone(), server.clone(), events.clone());
        Self { host, time, server, events }
    }

    fn models(&self, changes: Value) -> Models {
        let mut settings = json!({"base_url": "http://localhost:1", "model": "m", "api_key": KEY});
        settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        Models::open(&self.host, &serde_json::from_value(settings).unwrap()).unwrap()
    }

    /// Polls only after a wake, so a lost wake fails the test.
    fn run<T>(&self, future: impl Future<Output = T>) -> T {
        let woken = Arc::new(Woken(true.into()));
        let (waker, mut future) = (Waker::from(woken.clone()), Box::pin(future));
        loop {
            if woken.0.swap(false, Ordering::Relaxed) {
                if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                    return value;
                }
                continue;
            }
            let mut timers = self.time.timers.borrow_mut();
            let next = timers.iter().map(|(end, _)| *end).min().expect("every task waits for nothing");
            self.time.elapsed.set(next);
            timers.extract_if(.., |(end, _)| *end == next).for_each(|(_, waker)| waker.wake());
        }
    }

    fn ask(&self, changes: Value) -> Result<Answer<Word>> {
        self.run(ask(&self.models(changes), 0))
    }

    fn ask_all(&self, models: &Models, count: usize) -> Result<Vec<Answer<Word>>> {
        self.run(all((0..count).map(|number| ask(models, number))))
    }

    fn starts(&self) -> Vec<i64> {
        self.server.seen.borrow().iter().map(|seen| seen.at).collect()
    }

    fn sent(&self, field: &str) -> Vec<Value> {
        self.server
            .seen
            .borrow()
            .iter()
            .map(|seen| seen.body.pointer(field).cloned().unwrap_or_default())
            .collect()
    }

    fn warnings(&self) -> String {
        let events = self.events.0.borrow();
        let warning = |event: &ProgressEvent| match event {
            ProgressEvent::Warning { message } => Some(message.clone()),
            _ => None,
        };
        events.iter().filter_map(warning).collect()
    }

    fn journal(&self) -> Vec<String> {
        let entries = self.host.files.list(".loadbearing/journal").unwrap();
        entries.into_iter().map(|entry| format!(".loadbearing/journal/{}", entry.name)).collect()
    }
}

#[derive(Debug, PartialEq, serde::Deserialize)]
struct Word {
    word: String,
}

fn prompt(shared: &str, number: usize) -> Prompt {
    let shape = schema::object(&[("word", schema::string())]);
    Prompt::new(Role::Judge, shared.into(), format!("question {number}"), shape)
}

async fn ask(models: &Models, number: usize) -> Result<Answer<Word>> {
    let check = |reply: &Word| if reply.word.is_empty() { Err("the word is empty".into()) } else { Ok(()) };
    models.ask(&prompt("Say a word.", number), check).await
}
