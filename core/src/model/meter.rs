//! Counts what a run spends, and holds it under its caps.

use std::cell::{Cell, RefCell};

use serde::{Deserialize, Serialize};

use super::journal::Entry;
use super::sync::Signal;
use crate::host::ProgressEvent;
use crate::{Error, ErrorKind, Result};

/// With less room than this for its reply, a call is not worth making.
const LEAST_OUTPUT: usize = 256;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default)]
pub struct Spent {
    /// Requests sent, failed ones included.
    pub calls: usize,
    /// Replies that came from the journal and cost nothing.
    pub replayed: usize,
    pub input_tokens: usize,
    pub output_tokens: usize,
    /// False if any count is an estimate from the text's length.
    pub counted_by_endpoint: bool,
    /// What the replayed calls took when they were made.
    pub replayed_input_tokens: usize,
    pub replayed_output_tokens: usize,
}

impl Spent {
    /// What the run would have cost with an empty journal.
    pub fn including_replayed(self) -> Self {
        Self {
            calls: self.calls + self.replayed,
            input_tokens: self.input_tokens + self.replayed_input_tokens,
            output_tokens: self.output_tokens + self.replayed_output_tokens,
            counted_by_endpoint: self.counted_by_endpoint,
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub(super) struct Meter {
    pub max_calls: Option<usize>,
    pub max_tokens: Option<usize>,
    spent: RefCell<Spent>,
    any_estimated: Cell<bool>,
    /// Tokens held against the cap: used, sent in failed calls, or set aside for calls in flight.
    charged: Cell<usize>,
    in_flight: Cell<usize>,
    /// How many calls may be in flight since the endpoint asked for fewer.
    window: Cell<Option<usize>>,
    settled: Signal,
}

/// Leave for one request. Dropped unsettled, it counts as a failed call.
pub(super) struct Reservation<'a> {
    meter: &'a Meter,
    input: usize,
    /// The most that the reply may take.
    pub output: usize,
    used: Option<usize>,
}

impl Meter {
    pub fn new(max_calls: Option<usize>, max_tokens: Option<usize>) -> Self {
        Self { max_calls, max_tokens, ..Self::default() }
    }

    fn tokens_left(&self) -> usize {
        self.max_tokens.map_or(usize::MAX, |cap| cap.saturating_sub(self.charged.get()))
    }

    /// Waits while calls in flight fill the window, or hold tokens that they may yet hand back.
    pub async fn room_for(&self, tokens: usize) {
        let ready = || {
            let in_flight = self.in_flight.get();
            in_flight == 0
                || (tokens <= self.tokens_left() && self.window.get().is_none_or(|most| in_flight < most))
        };
        self.settled.until(&ready).await;
    }

    pub fn reserve(&self, input: usize, output: usize) -> Result<Reservation<'_>> {
        if let Some(cap) = self.max_calls.filter(|&cap| self.spent.borrow().calls >= cap) {
            return Err(cap_reached(cap, "calls"));
        }
        let room = self.tokens_left().saturating_sub(input);
        if room < output.min(LEAST_OUTPUT) {
            return Err(self.out_of_tokens());
        }
        let output = output.min(room);
        self.spent.borrow_mut().calls += 1;
        self.in_flight.set(self.in_flight.get() + 1);
        self.charged.set(self.charged.get().saturating_add(input + output));
        Ok(Reservation { meter: self, input, output, used: None })
    }

    pub fn out_of_tokens(&self) -> Error {
        cap_reached(self.max_tokens.unwrap_or_default(), "tokens")
    }

    /// Halves the calls in flight. Each later reply lets one more in.
    pub fn narrow(&self) {
        let half = self.in_flight.get().div_ceil(2).max(1);
        self.window.set(Some(self.window.get().map_or(half, |most| most.min(half))));
    }

    pub fn count_replayed(&self, entry: &Entry) {
        let mut spent = self.spent.borrow_mut();
        spent.replayed += 1;
        spent.replayed_input_tokens += plausible(entry.input_tokens);
        spent.replayed_output_tokens += plausible(entry.output_tokens);
        self.any_estimated.set(self.any_estimated.get() || !entry.counted_by_endpoint);
    }

    pub fn spent(&self) -> Spent {
        let spent = *self.spent.borrow();
        let any = spent.input_tokens + spent.replayed > 0;
        Spent { counted_by_endpoint: any && !self.any_estimated.get(), ..spent }
    }

    pub fn event(&self) -> ProgressEvent {
        let spent = self.spent();
        ProgressEvent::Calls {
            made: spent.calls - self.in_flight.get(),
            replayed: spent.replayed,
            in_flight: self.in_flight.get(),
            tokens: spent.input_tokens + spent.output_tokens,
        }
    }
}

impl Reservation<'_> {
    pub fn settle(mut self, input: usize, output: usize, counted_by_endpoint: bool) {
        let (meter, input, output) = (self.meter, plausible(input), plausible(output));
        let mut spent = meter.spent.borrow_mut();
        spent.input_tokens += input;
        spent.output_tokens += output;
        meter.any_estimated.set(meter.any_estimated.get() || !counted_by_endpoint);
        meter.window.set(meter.window.get().map(|most| most + 1));
        self.used = Some(input + output);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let meter = self.meter;
        let others = meter.charged.get().saturating_sub(self.input + self.output);
        meter.charged.set(others.saturating_add(self.used.unwrap_or(self.input)));
        meter.in_flight.set(meter.in_flight.get() - 1);
        meter.settled.notify();
    }
}

/// Keeps a nonsensical count from overflowing the totals.
fn plausible(tokens: usize) -> usize {
    tokens.min(4_000_000)
}

fn cap_reached(cap: usize, unit: &str) -> Error {
    let message = format!(
        "The next call would pass the spending cap of {cap} {unit}. Finished calls are kept: run again to \
         continue from them, or raise --spend-{unit}."
    );
    Error::new(ErrorKind::SpendCap, &format!("spend-{unit}"), message)
}
