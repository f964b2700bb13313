//! Calls that run together and stop together.

use std::cell::{Cell, RefCell};
use std::future::{Future, poll_fn};
use std::rc::Rc;

use futures_util::future::join_all;

use crate::host::Task;
use crate::{Error, ErrorKind, Result};

const STOPPED: &str = "stopped";

struct Group {
    failed: Cell<bool>,
    parent: Option<Rc<Group>>,
}

thread_local! {
    /// The group whose member is being polled. It is set only for the length of that poll, so runs
    /// that share a thread do not see each other's.
    static CURRENT: RefCell<Option<Rc<Group>>> = const { RefCell::new(None) };
}

/// Runs the futures concurrently and returns their values in order.
///
/// When one fails, calls in flight finish and are kept, and the calls that this group and its nested
/// groups have yet to start are not made. Calls outside the group go on. To tolerate a member's
/// failure, turn it into a value inside that member.
pub async fn all<T, F: Future<Output = Result<T>>>(futures: impl IntoIterator<Item = F>) -> Result<Vec<T>> {
    let futures: Vec<F> = futures.into_iter().collect();
    let values: Vec<Cell<Option<T>>> = futures.iter().map(|_| Cell::new(None)).collect();
    // One erased type, so that the page carries one copy of the machinery below.
    let tasks = futures.into_iter().zip(&values).map(|(future, value)| -> Task<'_, Result<()>> {
        Box::pin(async move { future.await.map(|done| value.set(Some(done))) })
    });
    run(tasks.collect()).await?;
    Ok(values.into_iter().filter_map(Cell::into_inner).collect())
}

async fn run(tasks: Vec<Task<'_, Result<()>>>) -> Result<()> {
    let group = &Rc::new(Group { failed: Cell::new(false), parent: CURRENT.with_borrow(Clone::clone) });
    let members = tasks.into_iter().map(|mut task| {
        poll_fn(move |context| {
            let outer = CURRENT.replace(Some(group.clone()));
            let poll = task.as_mut().poll(context);
            CURRENT.set(outer);
            if matches!(poll, std::task::Poll::Ready(Err(_))) {
                group.failed.set(true);
            }
            poll
        })
    });
    let errors = join_all(members).await.into_iter().filter_map(Result::err);
    errors.min_by_key(|error| error.code == STOPPED).map_or(Ok(()), Err)
}

/// Fails if a group around the caller has failed. `all` reports the cause, not this error.
pub(super) fn check() -> Result<()> {
    let innermost = CURRENT.with_borrow(Clone::clone);
    match std::iter::successors(innermost, |group| group.parent.clone()).any(|group| group.failed.get()) {
        true => Err(Error::new(ErrorKind::Cancelled, STOPPED, "Not started, because another call failed.")),
        false => Ok(()),
    }
}
