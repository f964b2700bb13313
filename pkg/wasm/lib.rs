//! The WebAssembly entry of the npm package: the core's command table over a JavaScript host.
//!
//! JavaScript polls each [`Run`] itself, with no executor in between. A trap therefore surfaces in
//! the call that caused it, and a command that never waits returns synchronously.

mod files;
mod host;
mod operations;

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use loadbearing_core::commands::{self, Response};
use loadbearing_core::host::{Files, MemoryFiles, Task};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use files::JsFiles;
use host::JsHost;
use operations::Operations;

/// The files that commands see.
#[wasm_bindgen]
pub struct Project {
    files: Rc<dyn Files>,
    memory: Rc<MemoryFiles>,
}

#[wasm_bindgen]
impl Project {
    /// A project on the host's files, or without them an empty one in memory.
    #[wasm_bindgen(constructor)]
    pub fn new(files: Option<JsFiles>) -> Self {
        let memory = Rc::new(MemoryFiles::default());
        match files {
            Some(files) => Self { files: Rc::new(files), memory },
            None => Self { files: memory.clone(), memory },
        }
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, JsValue> {
        self.files.read(path).map_err(|error| to_js(&error))
    }

    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<(), JsValue> {
        self.files.write(path, bytes).map_err(|error| to_js(&error))
    }

    /// The paths of a project in memory.
    pub fn paths(&self) -> Vec<String> {
        self.memory.snapshot().into_keys().collect()
    }
}

/// One command in progress. Freeing it abandons whatever it was waiting for.
#[wasm_bindgen]
pub struct Run {
    task: Task<'static, loadbearing_core::Result<Response>>,
    operations: Rc<Operations>,
    woken: Arc<Woken>,
}

#[wasm_bindgen]
impl Run {
    #[wasm_bindgen(constructor)]
    pub fn new(project: &Project, host: JsHost, name: String, request: String) -> Self {
        let operations = Rc::new(Operations::new(host));
        let host = host::adapt(project.files.clone(), operations.clone());
        let task = Box::pin(async move { commands::run(&host, &name, &request).await });
        Self { task, operations, woken: Arc::new(Woken(AtomicBool::new(true))) }
    }

    /// `{Ok}` or `{Err}` once the command has ended; `undefined` while it waits for the host.
    pub fn poll(&mut self) -> JsValue {
        let waker = Waker::from(self.woken.clone());
        while self.woken.0.swap(false, Ordering::Relaxed) {
            if let Poll::Ready(result) = self.task.as_mut().poll(&mut Context::from_waker(&waker)) {
                return to_js(&result);
            }
        }
        JsValue::UNDEFINED
    }

    /// Delivers the result of an operation that the host was asked to start.
    pub fn settle(&self, id: u32, value: JsValue, failure: Option<String>) {
        self.operations.settle(id, failure.map_or(Ok(value), Err));
    }
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).unwrap_or_else(JsValue::from)
}

#[wasm_bindgen]
extern "C" {
    /// Defined beside each instance by `scripts/lib/wasm.mjs`.
    #[wasm_bindgen(js_name = recordPanic)]
    fn record_panic(message: &str);
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| record_panic(&panic.to_string())));
}
