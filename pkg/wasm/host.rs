//! The core's host traits, other than files, over the object that `src/engine/bridge.ts` makes.

use std::rc::Rc;

use js_sys::Uint8Array;
use loadbearing_core::host::{
    Absent, Callback, CallbackRequest, Cancel, Clock, Files, Git, Host, Http, HttpRequest, HttpResponse,
    Process, ProcessOutput, ProcessRequest, Progress, ProgressEvent, Task,
};
use loadbearing_core::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::operations::{Operation, Operations};
use crate::to_js;

#[wasm_bindgen]
extern "C" {
    pub type JsHost;

    #[wasm_bindgen(method)]
    pub fn start(this: &JsHost, id: u32, kind: &str, argument: JsValue);
    #[wasm_bindgen(method)]
    pub fn release(this: &JsHost, id: u32);
    #[wasm_bindgen(method)]
    fn has(this: &JsHost, ability: &str) -> bool;
    #[wasm_bindgen(method, catch)]
    fn git(this: &JsHost, args: JsValue) -> std::result::Result<Option<Vec<u8>>, js_sys::Error>;
    #[wasm_bindgen(method)]
    fn now(this: &JsHost) -> f64;
    #[wasm_bindgen(method)]
    fn emit(this: &JsHost, event: JsValue);
    #[wasm_bindgen(method)]
    fn cancelled(this: &JsHost) -> bool;
}

pub fn adapt(files: Rc<dyn Files>, operations: Rc<Operations>) -> Host {
    let adapter = Rc::new(Adapter(operations));
    let has = |ability| adapter.0.host.has(ability);
    Host {
        files,
        http: adapter.clone(),
        process: if has("run") { adapter.clone() } else { Rc::new(Absent) },
        callback: if has("complete") { adapter.clone() } else { Rc::new(Absent) },
        git: if has("git") { adapter.clone() } else { Rc::new(Absent) },
        clock: adapter.clone(),
        progress: adapter.clone(),
        cancel: adapter.clone(),
    }
}

struct Adapter(Rc<Operations>);

async fn value<T: DeserializeOwned>(operation: &Operation) -> std::result::Result<T, String> {
    serde_wasm_bindgen::from_value(operation.result().await?).map_err(|fault| fault.to_string())
}

#[derive(Deserialize)]
struct ResponseHead {
    status: u16,
    headers: Vec<(String, String)>,
}

impl Http for Adapter {
    fn post(&self, request: HttpRequest) -> Task<'_, std::result::Result<HttpResponse, String>> {
        Box::pin(async move {
            let response = self.0.start("post", &request);
            let ResponseHead { status, headers } = value(&response).await?;
            let body = futures_util::stream::try_unfold(response, |response| async move {
                let chunk = response.next_chunk().result().await?;
                Ok(chunk.dyn_ref::<Uint8Array>().map(|bytes| (bytes.to_vec(), response)))
            });
            Ok(HttpResponse { status, headers, body: Box::pin(body) })
        })
    }

    fn is_browser(&self) -> bool {
        self.0.host.has("cors")
    }
}

impl Process for Adapter {
    fn run(&self, request: ProcessRequest) -> Task<'_, Result<ProcessOutput>> {
        Box::pin(async move {
            value(&self.0.start("run", &request)).await.map_err(|cause| {
                let message = format!("The command could not be run: {cause}. Correct that and try again.");
                Error::model("command-not-run", message)
            })
        })
    }
}

impl Callback for Adapter {
    fn complete(&self, request: CallbackRequest) -> Task<'_, Result<String>> {
        Box::pin(async move {
            value(&self.0.start("complete", &request)).await.map_err(|cause| {
                let message = format!("The model function failed: {cause}. Correct that and try again.");
                Error::model("model-function", message)
            })
        })
    }
}

impl Git for Adapter {
    fn run(&self, args: &[&str]) -> Result<Option<Vec<u8>>> {
        self.0.host.git(to_js(&args)).map_err(|cause| {
            let cause = String::from(cause.message());
            Error::input("no-git", format!("git could not be run ({cause}). Install it and put it on PATH."))
        })
    }
}

impl Clock for Adapter {
    fn now_ms(&self) -> i64 {
        self.0.host.now() as i64
    }

    fn sleep(&self, ms: u32) -> Task<'_, ()> {
        Box::pin(async move { drop(self.0.start("sleep", &ms).result().await) })
    }
}

impl Progress for Adapter {
    fn emit(&self, event: ProgressEvent) {
        self.0.host.emit(to_js(&event));
    }
}

impl Cancel for Adapter {
    fn requested(&self) -> bool {
        self.0.host.cancelled()
    }
}
