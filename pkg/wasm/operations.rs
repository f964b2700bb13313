//! Work that the host does while a command waits.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::task::{Poll, Waker};

use serde::Serialize;
use wasm_bindgen::JsValue;

use crate::host::JsHost;

/// A value, or the platform's account of a failure.
type Settled = Result<JsValue, String>;

#[derive(Default)]
struct Slot {
    result: Option<Settled>,
    waker: Option<Waker>,
}

pub struct Operations {
    pub host: JsHost,
    slots: RefCell<BTreeMap<u32, Slot>>,
    next_id: Cell<u32>,
}

impl Operations {
    pub fn new(host: JsHost) -> Self {
        Self { host, slots: RefCell::default(), next_id: Cell::new(0) }
    }

    pub fn start(self: &Rc<Self>, kind: &str, argument: &impl Serialize) -> Operation {
        let id = self.next_id.replace(self.next_id.get().wrapping_add(1));
        self.slots.borrow_mut().insert(id, Slot::default());
        self.host.start(id, kind, crate::to_js(argument));
        Operation { id, owner: self.clone() }
    }

    pub fn settle(&self, id: u32, result: Settled) {
        if let Some(slot) = self.slots.borrow_mut().get_mut(&id) {
            slot.result = Some(result);
            if let Some(waker) = slot.waker.take() {
                waker.wake();
            }
        }
    }
}

/// Dropping it tells the host to stop the work and free what it holds.
pub struct Operation {
    id: u32,
    owner: Rc<Operations>,
}

impl Operation {
    pub async fn result(&self) -> Settled {
        std::future::poll_fn(|context| {
            let mut slots = self.owner.slots.borrow_mut();
            let slot = slots.entry(self.id).or_default();
            slot.waker = Some(context.waker().clone());
            slot.result.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Asks for the next chunk of the response that this operation opened.
    pub fn next_chunk(&self) -> Operation {
        self.owner.start("read", &self.id)
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        self.owner.slots.borrow_mut().remove(&self.id);
        self.owner.host.release(self.id);
    }
}
