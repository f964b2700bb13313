//! What the outside supplies. Nothing else in this crate touches a file, a socket or a clock.

mod absent;
mod files;
mod memory;
pub mod path;
mod progress;
pub mod time;

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::LocalBoxStream;
use serde::{Deserialize, Serialize};

use crate::Result;
pub use absent::Absent;
pub use files::{Entry, Files, Lock, Stat};
pub use memory::MemoryFiles;
pub use progress::{CellState, Progress, ProgressEvent};

/// Futures are not `Send`: every host is single-threaded.
pub type Task<'a, T> = LocalBoxFuture<'a, T>;

#[derive(Clone)]
pub struct Host {
    pub files: Rc<dyn Files>,
    pub http: Rc<dyn Http>,
    pub process: Rc<dyn Process>,
    pub callback: Rc<dyn Callback>,
    pub git: Rc<dyn Git>,
    pub clock: Rc<dyn Clock>,
    pub progress: Rc<dyn Progress>,
    pub cancel: Rc<dyn Cancel>,
}

impl Host {
    /// A host with files and a clock. Replace the other fields with what the platform has.
    pub fn new(files: Rc<dyn Files>, clock: Rc<dyn Clock>) -> Self {
        let absent = Rc::new(Absent);
        Self {
            files,
            clock,
            http: absent.clone(),
            process: absent.clone(),
            callback: absent.clone(),
            git: absent.clone(),
            progress: absent.clone(),
            cancel: absent,
        }
    }

    /// The time as `2026-06-26T12:00:00Z`.
    pub fn timestamp(&self) -> String {
        time::format(self.clock.now_ms())
    }

    pub fn stage(&self, label: impl Into<String>) {
        self.progress.emit(ProgressEvent::Stage { label: label.into() });
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.progress.emit(ProgressEvent::Warning { message: message.into() });
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct HttpRequest {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

pub struct HttpResponse {
    pub status: u16,
    /// Names are lower case.
    pub headers: Vec<(String, String)>,
    /// Chunks as they arrive, or why the connection broke.
    pub body: LocalBoxStream<'static, std::result::Result<Vec<u8>, String>>,
}

pub trait Http {
    /// Posts without following redirects, which could carry a key elsewhere. The error is the
    /// platform's own account of a network failure. Dropping the task or the body aborts the request.
    fn post(&self, request: HttpRequest) -> Task<'_, std::result::Result<HttpResponse, String>>;

    /// Whether requests are subject to CORS.
    fn is_browser(&self) -> bool {
        false
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProcessRequest {
    /// A shell command line that the user wrote. No other text is ever added to it.
    pub command: String,
    pub stdin: String,
    pub timeout_ms: u32,
    /// `None` runs in an empty temporary folder. Otherwise the command runs in a throwaway copy of
    /// the project in which these paths hold these texts (`None` removes the path).
    pub workspace: Option<Vec<(String, Option<String>)>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ProcessOutput {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
    /// What the command changed in its workspace, as a unified diff.
    pub diff: String,
}

pub trait Process {
    fn run(&self, request: ProcessRequest) -> Task<'_, Result<ProcessOutput>>;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallbackRequest {
    pub role: String,
    pub system: String,
    pub user: String,
    /// The JSON Schema of the reply, as JSON text.
    pub schema: String,
}

/// A model that the caller supplies as a function.
pub trait Callback {
    fn complete(&self, request: CallbackRequest) -> Task<'_, Result<String>>;
}

pub trait Git {
    /// Standard output of `git ARGS` at the project root, run without a shell; `None` if git exits
    /// with a failure. The error is for a git that cannot be run at all.
    fn run(&self, args: &[&str]) -> Result<Option<Vec<u8>>>;
}

pub trait Clock {
    /// Milliseconds since 1970.
    fn now_ms(&self) -> i64;
    /// Dropping the task clears its timer.
    fn sleep(&self, ms: u32) -> Task<'_, ()>;
}

pub trait Cancel {
    fn requested(&self) -> bool;
}
