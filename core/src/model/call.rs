//! Gets one reply from a provider: queueing, caps, timeouts and retries.

use std::cell::{Cell, RefCell};
use std::pin::pin;

use futures_util::future::{Either, select};

use super::http::Client;
use super::meter::Meter;
use super::prompt::estimate_tokens;
use super::reply::{Fault, Reply};
use super::sync::{Claim, Queue};
use super::{Prompt, group, local};
use crate::config::{Provider, Resolved};
use crate::host::{Host, Task};
use crate::{Error, Result};

const DEFAULT_TIMEOUT_MS: u32 = 600_000;
/// How soon a wait notices that the run was cancelled.
const WAKE_MS: i64 = 100;

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub prompt: &'a Prompt,
    pub model: &'a str,
    /// The prompt's own text, or that with a note on what was wrong with the last reply.
    pub user: &'a str,
    pub max_tokens: u32,
}

enum Transport {
    Http(Box<Client>),
    Command(String),
    Callback,
}

pub(super) struct Caller {
    transport: Transport,
    queue: Queue,
    timeout_ms: Option<u32>,
    retries: u32,
    /// No request starts before this time.
    paused_until: Cell<i64>,
    /// A failure that every later call would repeat.
    halted: RefCell<Option<Error>>,
}

impl Caller {
    pub fn new(settings: &Resolved) -> Self {
        Self {
            transport: match &settings.provider {
                Provider::Http(endpoint) => Transport::Http(Box::new(Client::new(endpoint.clone()))),
                Provider::Command(command) => Transport::Command(command.clone()),
                Provider::Callback => Transport::Callback,
            },
            queue: Queue::new(settings.concurrency),
            timeout_ms: settings.timeout_ms,
            retries: settings.retries,
            paused_until: Cell::new(0),
            halted: RefCell::default(),
        }
    }

    /// What the journal knows the provider by.
    pub fn identity(&self) -> String {
        match &self.transport {
            Transport::Http(client) => client.endpoint.url.to_string(),
            Transport::Command(command) => format!("command {command}"),
            Transport::Callback => "function".to_owned(),
        }
    }

    /// What stands for the model's name if none was given.
    pub fn unnamed(&self) -> String {
        match &self.transport {
            Transport::Command(command) => local::command_name(command),
            _ => "model function".to_owned(),
        }
    }

    /// Waits until a call may start. It keeps its place through retries and repairs.
    pub async fn admit(&self, model: &str, prompt: &Prompt) -> (impl Sized, Option<Claim<'_>>) {
        let first = match &self.transport {
            Transport::Http(client) => client.wait_for_cache(model, &prompt.system).await,
            _ => None,
        };
        (self.queue.turn().await, first)
    }

    pub async fn call(
        &self,
        host: &Host,
        meter: &Meter,
        request: Request<'_>,
        mut first: Option<Claim<'_>>,
    ) -> Result<Reply> {
        let (mut failures, mut not_before) = (0, 0);
        let input = estimate_tokens(&request.prompt.system) + estimate_tokens(request.user);
        loop {
            self.wait(host, meter, not_before, input + request.max_tokens as usize).await?;
            let reservation = meter.reserve(input, request.max_tokens as usize)?;
            let allowed = Request { max_tokens: reservation.output as u32, ..request };
            host.progress.emit(meter.event());
            let outcome = self.attempt(host, &allowed, first.take()).await;
            match &outcome {
                Ok(reply) => {
                    let output = reply.output_tokens.unwrap_or(estimate_tokens(&reply.text));
                    reservation.settle(
                        reply.input_tokens.unwrap_or(input),
                        output,
                        reply.input_tokens.is_some(),
                    );
                }
                Err(_) => drop(reservation),
            }
            host.progress.emit(meter.event());
            match outcome {
                Ok(reply) if reply.cut_off && allowed.max_tokens < request.max_tokens => {
                    return Err(meter.out_of_tokens());
                }
                Ok(reply) => return Ok(reply),
                Err(Fault::Adapted) => {}
                Err(Fault::Call(error)) => return Err(error),
                Err(Fault::Run(error)) => return Err(self.halted.borrow_mut().get_or_insert(error).clone()),
                Err(Fault::Transient { error, retries, wait_ms, slows_all }) => {
                    // Ctrl-C also reaches a model command, whose death is then no fault of its own.
                    if host.cancel.requested() {
                        return Err(Error::cancelled());
                    }
                    if failures >= retries.min(self.retries) {
                        return Err(gave_up(error, failures + 1));
                    }
                    let wait = wait_ms.unwrap_or(backoff_ms(failures, meter.spent().calls));
                    not_before = host.clock.now_ms() + i64::from(wait);
                    if slows_all {
                        self.slow_down(host, meter, not_before);
                    }
                    failures += 1;
                }
            }
        }
    }

    fn slow_down(&self, host: &Host, meter: &Meter, until: i64) {
        if self.paused_until.get() == 0 {
            host.warn("The endpoint is limiting the rate of calls (429). Slowing down.");
        }
        self.paused_until.set(self.paused_until.get().max(until));
        meter.narrow();
    }

    /// Returns when a request may go, or fails if it no longer should.
    async fn wait(&self, host: &Host, meter: &Meter, not_before: i64, tokens: usize) -> Result<()> {
        // Time slept counts even if the clock stands still or is set back.
        let mut slept_until = i64::MIN;
        loop {
            meter.room_for(tokens).await;
            if host.cancel.requested() {
                return Err(Error::cancelled());
            }
            self.halted.borrow().clone().map_or(Ok(()), Err)?;
            group::check()?;
            let now = host.clock.now_ms().max(slept_until);
            let step = (not_before.max(self.paused_until.get()) - now).min(WAKE_MS);
            if step <= 0 {
                return Ok(());
            }
            host.clock.sleep(step as u32).await;
            slept_until = now + step;
        }
    }

    async fn attempt(&self, host: &Host, request: &Request<'_>, first: Option<Claim<'_>>) -> Attempt {
        let timeout_ms = self.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS);
        match &self.transport {
            Transport::Http(client) => {
                let who = format!("The call to {}", client.endpoint.url);
                let reply =
                    within(host, timeout_ms, &who, Box::pin(client.send(host, request, first))).await?;
                Ok(Reply { text: client.redact_reply(&reply.text), ..reply })
            }
            Transport::Command(command) => local::run_command(host, command, request, timeout_ms).await,
            // A function has its own idea of how long to wait, unless the caller says otherwise.
            Transport::Callback => match self.timeout_ms {
                Some(ms) => {
                    within(host, ms, "The model function", Box::pin(local::call_function(host, request)))
                        .await
                }
                None => local::call_function(host, request).await,
            },
        }
    }
}

type Attempt = std::result::Result<Reply, Fault>;

async fn within(host: &Host, timeout_ms: u32, who: &str, attempt: Task<'_, Attempt>) -> Attempt {
    match select(attempt, pin!(async { host.clock.sleep(timeout_ms).await })).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(_) => Err(Fault::timed_out(who, timeout_ms)),
    }
}

/// Half a second, doubling to eight, less up to a quarter so that calls do not return in step.
fn backoff_ms(failures: u32, seed: usize) -> u32 {
    let full = 500 << failures.min(4);
    full - (seed as u32).wrapping_mul(2_654_435_761) % (full / 4)
}

fn gave_up(mut error: Error, attempts: u32) -> Error {
    if attempts > 1 {
        error.message += &format!(" (Tried {attempts} times. Finished calls are kept.)");
    }
    error
}
