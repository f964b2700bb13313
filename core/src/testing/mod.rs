//! A scripted outside for tests.

mod files;
pub mod simulated;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub use files::{Dying, input, inputs};
pub use futures_executor::block_on;

use crate::Result;
use crate::host::{
    Callback, CallbackRequest, Clock, Files, Host, MemoryFiles, Progress, ProgressEvent, Task,
};

/// 2026-06-26T12:00:00Z.
pub const NOW_MS: i64 = 1_782_475_200_000;

/// A clock that jumps ahead when something sleeps on it.
pub struct TestClock(pub Cell<i64>);

impl Clock for TestClock {
    fn now_ms(&self) -> i64 {
        self.0.get()
    }

    fn sleep(&self, ms: u32) -> Task<'_, ()> {
        Box::pin(async move { self.0.set(self.0.get() + i64::from(ms)) })
    }
}

#[derive(Default)]
pub struct Events(pub RefCell<Vec<ProgressEvent>>);

impl Progress for Events {
    fn emit(&self, event: ProgressEvent) {
        self.0.borrow_mut().push(event);
    }
}

type Script = Box<dyn Fn(&CallbackRequest) -> Result<String>>;

/// A model function that remembers what it was asked.
pub struct Scripted {
    script: Script,
    pub asked: RefCell<Vec<CallbackRequest>>,
}

impl Scripted {
    pub fn new(script: impl Fn(&CallbackRequest) -> Result<String> + 'static) -> Rc<Self> {
        Rc::new(Self { script: Box::new(script), asked: RefCell::default() })
    }

    pub fn calls(&self, role: &str) -> usize {
        self.asked.borrow().iter().filter(|request| request.role == role).count()
    }
}

impl Callback for Scripted {
    fn complete(&self, request: CallbackRequest) -> Task<'_, Result<String>> {
        let reply = (self.script)(&request);
        self.asked.borrow_mut().push(request);
        Box::pin(async { reply })
    }
}

/// A host whose project holds these files.
pub fn host(files: &[(&str, &str)]) -> Host {
    let memory = MemoryFiles::default();
    for (path, text) in files {
        memory.write(path, text.as_bytes()).unwrap();
    }
    Host::new(Rc::new(memory), Rc::new(TestClock(Cell::new(NOW_MS))))
}

/// Property-test settings: few cases, the same ones on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
