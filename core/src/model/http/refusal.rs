//! What an endpoint's failure means, and what to tell the user.

use serde_json::Value;

use crate::Error;
use crate::config::Endpoint;
use crate::host::time;
use crate::model::reply::{Fault, excerpt};

const OVERFLOW: [&str; 7] = [
    "prompt is too long",
    "maximum context length",
    "exceeds the context window",
    "exceeds the available context size",
    "greater than the context length",
    "input token count",
    "context_length_exceeded",
];
/// A longer wait would look like a hang.
const LONGEST_WAIT_MS: u32 = 120_000;

pub(super) struct Refusal<'a> {
    pub status: u16,
    headers: &'a [(String, String)],
    lower_body: String,
    /// The server's own words, fit for a message.
    said: String,
}

impl<'a> Refusal<'a> {
    pub fn new(status: u16, headers: &'a [(String, String)], body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let places = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
        let said = match places.into_iter().find_map(Value::as_str).unwrap_or(body).trim() {
            "" => String::new(),
            html if html.starts_with('<') => " with an HTML page".to_owned(),
            text => format!(": \"{}\"", excerpt(text)),
        };
        Self { status, headers, lower_body: body.to_ascii_lowercase(), said }
    }

    pub fn names(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.lower_body.contains(phrase))
    }

    pub fn names_word(&self, words: &[&str]) -> bool {
        self.lower_body.split(|c: char| !c.is_ascii_alphabetic()).any(|word| words.contains(&word))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.trim())
    }

    fn wait_ms(&self, now_ms: i64) -> Option<u32> {
        let number = |name| serde_json::from_str::<f64>(self.header(name)?).ok();
        let until = || Some((http_date(self.header("retry-after")?)? - now_ms) as f64);
        let ms = number("retry-after-ms")
            .or(number("retry-after").map(|seconds| seconds * 1000.0))
            .or_else(until)?;
        Some(ms.ceil() as u32)
    }

    pub fn fault(&self, endpoint: &Endpoint, model: &str, now_ms: i64) -> Fault {
        let (status, wait_ms) = (self.status, self.wait_ms(now_ms));
        let error = |code: &str, advice: &str| {
            Error::model(code, format!("{} answered {status}{}. {advice}", endpoint.url, self.said))
        };
        let transient =
            |error| Fault::Transient { error, retries: u32::MAX, wait_ms, slows_all: status == 429 };
        let no_credit = || {
            Fault::Run(error(
                "quota",
                "The account is out of credit or over its limit. Top it up, then run again.",
            ))
        };
        let passing = match status {
            429 => {
                error("rate-limited", "That is its rate limit. Wait, or lower --concurrency, then run again.")
            }
            _ => error("server-error", "The server is failing or overloaded. Check it, then run again."),
        };
        let should_retry = self.header("x-should-retry");
        match status {
            _ if self.names(&["insufficient_quota", "enforced_spend_limit_reached"]) => no_credit(),
            _ if status == 413 || (status != 429 && self.names(&OVERFLOW)) => Fault::Call(error(
                "context-overflow",
                "The prompt does not fit the model's context. Raise the context length, or use a model with a longer one.",
            )),
            _ if should_retry == Some("true") && wait_ms.is_none_or(|ms| ms <= LONGEST_WAIT_MS) => {
                transient(passing)
            }
            // A browser reports a redirect that it did not follow as status 0.
            0 | 300..400 => Fault::Run(error(
                "redirected",
                "Redirects are not followed, since they could carry the key elsewhere. Use the final address as the base URL.",
            )),
            401 | 403 => Fault::Run(error("unauthorized", &key_advice(endpoint))),
            400 if self.names(&["api key not valid", "api_key_invalid"]) => {
                Fault::Run(error("unauthorized", &key_advice(endpoint)))
            }
            402 if wait_ms.is_none() => no_credit(),
            404 | 405 => Fault::Run(error(
                "not-found",
                &format!(
                    "Check the base URL, the API format, and that the server has a model named \"{model}\"."
                ),
            )),
            402 | 408 | 409 | 429 | 500.. => match wait_ms {
                Some(ms) if ms > LONGEST_WAIT_MS => {
                    let advice = format!(
                        "It asks for a wait of {} minutes. Run again after that.",
                        ms.div_ceil(60_000)
                    );
                    Fault::Run(error(&passing.code, &advice))
                }
                _ if should_retry == Some("false") => Fault::Call(passing),
                _ => transient(passing),
            },
            _ => Fault::Call(error(
                "rejected",
                "It did not accept the request. Check the model's name and the API format.",
            )),
        }
    }
}

fn key_advice(endpoint: &Endpoint) -> String {
    match &endpoint.key {
        Some(key) => format!(
            "It did not accept the API key from {}. Check that key and its access to the model.",
            key.source
        ),
        None => {
            "No API key was sent. Give one (on the command line, in LOADBEARING_API_KEY); a provider's own \
                 variable is sent only to that provider."
                .to_owned()
        }
    }
}

/// No response came. A browser hides whether the network or CORS is to blame.
pub(super) fn unreachable(endpoint: &Endpoint, cause: &str, in_browser: bool, ever_answered: bool) -> Fault {
    let url = &endpoint.url;
    let advice = match (in_browser && !ever_answered, url.is_loopback(), url.is_secure()) {
        (false, ..) => "Check that the server is running and that the base URL is right.",
        (true, true, _) => {
            "Either the server is not running, or it does not allow this page (CORS). For Ollama, add this page's \
             origin to OLLAMA_ORIGINS; for LM Studio, start it with `lms server start --cors`. If the browser asks \
             about access to local devices, allow it."
        }
        (true, false, false) => {
            "Either the server is down, or it does not allow this page (CORS), or the browser blocks plain http from \
             an https page. Use an https address, or the command line, which has no such limits."
        }
        (true, false, true) => {
            "Either the address is wrong, or the server does not allow this page (CORS). Some providers also answer \
             a wrong key this way. Check both, or use the command line, which CORS does not affect."
        }
    };
    let error =
        Error::model("unreachable", format!("Could not connect to {url} ({}). {advice}", excerpt(cause)));
    // A server that has never answered is more likely misnamed than busy.
    Fault::transient(error, if ever_answered { u32::MAX } else { 2 })
}

/// Reads `Fri, 26 Jun 2026 12:00:05 GMT`.
fn http_date(text: &str) -> Option<i64> {
    let [_, day, month, year, clock, "GMT"] = text.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let month = "JanFebMarAprMayJunJulAugSepOctNovDec".find(month)? / 3 + 1;
    time::parse(&format!("{year}-{month:02}-{day}T{clock}Z"))
}
