//! One attempt at an HTTP endpoint.

mod refusal;
mod request;
mod response;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures_util::StreamExt;

use super::call::Request;
use super::prompt::{digest, estimate_tokens};
use super::reply::{Fault, Reply};
use super::sync::{Claim, Claims};
use crate::config::{Api, Endpoint};
use crate::host::Host;
use refusal::Refusal;
use request::Dialect;
use response::{Broken, Reader};

/// Anthropic does not cache a shorter prefix, so there is nothing to wait for.
const LEAST_CACHED_TOKENS: usize = 1024;
const MAX_ERROR_BYTES: usize = 64 << 10;

pub(super) struct Client {
    pub endpoint: Endpoint,
    /// What each model has turned out to accept.
    dialects: RefCell<BTreeMap<String, Dialect>>,
    /// Prefixes that a first call has been sent with.
    cached: RefCell<BTreeSet<String>>,
    caching: Claims,
    ever_answered: std::cell::Cell<bool>,
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            dialects: RefCell::default(),
            cached: RefCell::default(),
            caching: Claims::default(),
            ever_answered: false.into(),
        }
    }

    /// Anthropic's cache can be read only once a first reply has started. The first call with a long
    /// prefix gets a claim to hold until then; the others wait here.
    pub async fn wait_for_cache(&self, model: &str, system: &str) -> Option<Claim<'_>> {
        if self.endpoint.api != Api::Anthropic || estimate_tokens(system) < LEAST_CACHED_TOKENS {
            return None;
        }
        let prefix = digest(&[model, system]);
        let claim = self.caching.claim(&prefix).await;
        self.cached.borrow_mut().insert(prefix).then_some(claim)
    }

    pub async fn send(
        &self,
        host: &Host,
        request: &Request<'_>,
        first: Option<Claim<'_>>,
    ) -> Result<Reply, Fault> {
        let known = self.dialects.borrow().get(request.model).copied();
        let dialect = known.unwrap_or(Dialect::first_guess(&self.endpoint));
        let post = request::encode(&self.endpoint, request, dialect, host.http.is_browser());
        let mut response = host.http.post(post).await.map_err(|cause| {
            refusal::unreachable(
                &self.endpoint,
                &self.redact(&cause),
                host.http.is_browser(),
                self.ever_answered.get(),
            )
        })?;
        self.ever_answered.set(true);

        let (status, body) = if (200..300).contains(&response.status) {
            match self.read(&mut response.body, first).await {
                Ok(reply) => return Ok(reply),
                Err(Broken::Error { status, body }) => (status, body),
                Err(Broken::Fault(fault)) => return Err(fault),
            }
        } else {
            let mut body = Vec::new();
            while body.len() < MAX_ERROR_BYTES
                && let Some(Ok(chunk)) = response.body.next().await
            {
                body.extend(chunk);
            }
            (response.status, String::from_utf8_lossy(&body).into_owned())
        };

        let refusal = Refusal::new(status, &response.headers, &self.redact(&body));
        if let Some(adapted) = dialect.adapted(self.endpoint.api, &refusal, request.max_tokens) {
            // Another call may have learned more in the meantime.
            let mut dialects = self.dialects.borrow_mut();
            if dialects.get(request.model).copied() == known {
                dialects.insert(request.model.to_owned(), adapted);
            }
            return Err(Fault::Adapted);
        }
        Err(refusal.fault(&self.endpoint, request.model, host.clock.now_ms()))
    }

    async fn read(
        &self,
        body: &mut futures_util::stream::LocalBoxStream<'static, Result<Vec<u8>, String>>,
        mut first: Option<Claim<'_>>,
    ) -> Result<Reply, Broken> {
        let mut reader = Reader::new(self);
        while !reader.is_done()
            && let Some(chunk) = body.next().await
        {
            first.take();
            reader.push(&chunk.map_err(|cause| reader.interrupted(&cause))?)?;
        }
        reader.finish()
    }

    /// Servers echo keys in their errors. Runs before any text is shortened, which could split a key.
    pub fn redact(&self, text: &str) -> String {
        self.without_secrets(text, 4)
    }

    /// Local servers take any word as a key, and a reply may well use that word.
    pub fn redact_reply(&self, text: &str) -> String {
        self.without_secrets(text, 12)
    }

    fn without_secrets(&self, text: &str, shortest: usize) -> String {
        let secrets =
            self.endpoint.key.iter().map(|key| key.secret.as_str()).chain(self.endpoint.url.secrets());
        secrets.filter(|secret| secret.len() >= shortest).fold(text.to_owned(), |text, secret| {
            text.replace(secret, "[key]").replace(&secret.replace('/', "\\/"), "[key]")
        })
    }
}
