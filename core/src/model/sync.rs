//! Waiting, on one thread and in a fixed order.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::future::poll_fn;
use std::task::{Poll, Waker};

/// Wakes tasks that wait for some state to change.
#[derive(Default)]
pub(super) struct Signal(RefCell<Vec<Waker>>);

impl Signal {
    pub async fn until(&self, ready: &dyn Fn() -> bool) {
        poll_fn(|context| {
            if ready() {
                return Poll::Ready(());
            }
            let mut wakers = self.0.borrow_mut();
            if !wakers.iter().any(|waker| waker.will_wake(context.waker())) {
                wakers.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await;
    }

    pub fn notify(&self) {
        self.0.take().into_iter().for_each(Waker::wake);
    }
}

/// Locks by name.
#[derive(Default)]
pub(super) struct Claims {
    held: RefCell<BTreeSet<String>>,
    released: Signal,
}

pub(super) struct Claim<'a>(&'a Claims, String);

impl Claims {
    pub async fn claim(&self, name: &str) -> Claim<'_> {
        self.released.until(&|| !self.held.borrow().contains(name)).await;
        self.held.borrow_mut().insert(name.to_owned());
        Claim(self, name.to_owned())
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.held.borrow_mut().remove(&self.1);
        self.0.released.notify();
    }
}

/// A semaphore that is strictly first come, first served. If a chain's next call could overtake
/// the queue, the last chains would start late and run alone.
pub(super) struct Queue {
    limit: usize,
    issued: Cell<u64>,
    /// In ticket order. The first `limit` are being served.
    line: RefCell<VecDeque<(u64, Option<Waker>)>>,
}

pub(super) struct Turn<'a>(&'a Queue, u64);

impl Queue {
    pub fn new(limit: usize) -> Self {
        Self { limit, issued: Cell::new(0), line: RefCell::default() }
    }

    pub async fn turn(&self) -> Turn<'_> {
        let turn = Turn(self, self.issued.replace(self.issued.get() + 1));
        self.line.borrow_mut().push_back((turn.1, None));
        poll_fn(|context| {
            let place = turn.place();
            if place < self.limit {
                return Poll::Ready(());
            }
            self.line.borrow_mut()[place].1 = Some(context.waker().clone());
            Poll::Pending
        })
        .await;
        turn
    }
}

impl Turn<'_> {
    fn place(&self) -> usize {
        self.0.line.borrow().partition_point(|(ticket, _)| *ticket < self.1)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let place = self.place();
        let mut line = self.0.line.borrow_mut();
        line.remove(place);
        let next = line.get_mut(self.0.limit - 1).and_then(|(_, waker)| waker.take());
        drop(line);
        next.into_iter().for_each(Waker::wake);
    }
}
