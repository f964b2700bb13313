//! Both wire formats, inbound: a stream of events, or one JSON body from a server that does not stream.

use serde_json::Value;

use super::Client;
use crate::Error;
use crate::model::reply::{Fault, MAX_REPLY_BYTES, Reply, excerpt};

pub(super) enum Broken {
    /// An error that came under status 200, with the status it stands for.
    Error {
        status: u16,
        body: String,
    },
    Fault(Fault),
}

pub(super) struct Reader<'a> {
    client: &'a Client,
    /// The unfinished line of a stream, or all of a plain body.
    pending: Vec<u8>,
    /// Unknown until the first bytes show it. Content types are too often wrong.
    is_stream: Option<bool>,
    after_carriage_return: bool,
    /// The data lines of the current event.
    data: String,
    reply: Reply,
    stop: Option<String>,
    declined: String,
    done: bool,
}

impl<'a> Reader<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self {
            client,
            pending: Vec::new(),
            is_stream: None,
            after_carriage_return: false,
            data: String::new(),
            reply: Reply::default(),
            stop: None,
            declined: String::new(),
            done: false,
        }
    }

    pub fn is_done(&self) -> bool {
        self.done
    }

    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Broken> {
        if self.is_stream == Some(true) {
            self.push_lines(chunk)?;
        } else {
            self.pending.extend(chunk);
            self.is_stream = self.is_stream.or_else(|| starts_stream(&self.pending));
            if self.is_stream == Some(true) {
                let start = std::mem::take(&mut self.pending);
                self.push_lines(without_bom(&start))?;
            }
        }
        let held = [self.pending.len() + self.data.len(), self.reply.text.len() + self.declined.len()];
        match held.iter().any(|&bytes| bytes > MAX_REPLY_BYTES) {
            true => Err(Broken::Fault(Fault::too_large())),
            false => Ok(()),
        }
    }

    fn push_lines(&mut self, chunk: &[u8]) -> Result<(), Broken> {
        for &byte in chunk {
            match (byte, std::mem::replace(&mut self.after_carriage_return, byte == b'\r')) {
                (b'\n', true) => {}
                (b'\n' | b'\r', _) => self.end_line()?,
                _ => self.pending.push(byte),
            }
        }
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), Broken> {
        let line = std::mem::take(&mut self.pending);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.push_str(&String::from_utf8_lossy(data));
            self.data.push('\n');
        }
        if !line.is_empty() || self.done {
            return Ok(());
        }
        match std::mem::take(&mut self.data).trim() {
            "" => {}
            "[DONE]" => self.done = true,
            // Skipping a damaged event could drop words from a reply that still parses.
            data => match serde_json::from_str(data) {
                Ok(event) => self.absorb(&event)?,
                Err(_) => return Err(self.interrupted("an event was not JSON")),
            },
        }
        Ok(())
    }

    /// Takes what an event or a whole body holds. The two formats share no field with two meanings.
    fn absorb(&mut self, event: &Value) -> Result<(), Broken> {
        let choice = &event["choices"][0];
        if let Some(failed) = [event, choice].into_iter().find(|part| !part["error"].is_null()) {
            return Err(Broken::Error { status: status_of(&failed["error"]), body: failed.to_string() });
        }
        let message = if event["message"].is_object() { &event["message"] } else { event };
        for part in [&choice["delta"], &choice["message"], message] {
            push_content(&mut self.reply.text, &part["content"]);
            self.declined.push_str(part["refusal"].as_str().unwrap_or_default());
        }
        for part in [&event["content_block"], &event["delta"]] {
            self.reply.text.push_str(part["text"].as_str().unwrap_or_default());
        }
        let stops = [&choice["finish_reason"], &event["delta"]["stop_reason"], &message["stop_reason"]];
        if let Some(stop) = stops.into_iter().find_map(Value::as_str).filter(|stop| !stop.is_empty()) {
            self.stop = Some(stop.to_owned());
        }
        if self.reply.model.is_none() {
            let model = message["model"].as_str().filter(|model| !model.is_empty());
            self.reply.model = model.map(|model| excerpt(&self.client.redact_reply(model)));
        }
        self.absorb_usage(&message["usage"]);
        self.done |= event["type"] == "message_stop";
        Ok(())
    }

    fn absorb_usage(&mut self, usage: &Value) {
        let sum = |names: &[&str]| {
            let counts = names.iter().filter_map(|name| usize::try_from(usage[name].as_u64()?).ok());
            Some(counts.fold(0, usize::saturating_add)).filter(|&sum| sum > 0)
        };
        let input = sum(&["prompt_tokens"]).or(sum(&[
            "input_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
        ]));
        // Counts are running totals, and a later event may leave some of them out.
        self.reply.input_tokens = self.reply.input_tokens.max(input);
        self.reply.output_tokens =
            self.reply.output_tokens.max(sum(&["completion_tokens"]).or(sum(&["output_tokens"])));
    }

    pub fn finish(mut self) -> Result<Reply, Broken> {
        if self.is_stream == Some(true) {
            self.end_line()?;
            self.end_line()?;
        } else {
            let body = String::from_utf8_lossy(without_bom(&self.pending)).into_owned();
            match serde_json::from_str::<Value>(&body) {
                Ok(whole) if ["choices", "content", "error"].iter().any(|key| whole.get(key).is_some()) => {
                    self.absorb(&whole)?;
                    self.stop.get_or_insert_default();
                }
                Err(fault) if fault.is_eof() => return Err(self.interrupted("the body ended early")),
                _ => return Err(self.not_a_model(&body)),
            }
        }
        match self.stop.as_deref() {
            None => Err(self.interrupted("the stream ended with no stop reason")),
            Some("error") => Err(self.interrupted("the provider reported an error")),
            Some(stop @ ("content_filter" | "refusal" | "schema_enforcement_failed")) => {
                Err(self.declined(stop))
            }
            Some(_) if !self.declined.is_empty() => Err(self.declined(&self.declined)),
            Some(stop) => {
                let cut_off = matches!(stop, "length" | "max_tokens" | "model_context_window_exceeded");
                Ok(Reply { cut_off, ..self.reply })
            }
        }
    }

    fn quote(&self, text: &str) -> String {
        excerpt(&self.client.redact(text))
    }

    pub fn interrupted(&self, cause: &str) -> Broken {
        let (url, cause) = (&self.client.endpoint.url, self.quote(cause));
        let message =
            format!("The reply from {url} was cut off ({cause}). Check the server and any proxy before it.");
        Broken::Fault(Fault::transient(Error::model("interrupted", message), u32::MAX))
    }

    fn declined(&self, reason: &str) -> Broken {
        let message = format!("The model declined to answer ({}). Try another model.", self.quote(reason));
        Broken::Fault(Fault::Call(Error::model("declined", message)))
    }

    fn not_a_model(&self, body: &str) -> Broken {
        let what = match body.trim_start().starts_with('<') {
            true => "an HTML page".to_owned(),
            false => format!("\"{}\"", self.quote(body)),
        };
        let message = format!(
            "{} answered with {what}, not with a model's reply. Check that the base URL is the API's and not a \
             web or sign-in page's, and that --api names its format.",
            self.client.endpoint.url
        );
        Broken::Fault(Fault::transient(Error::model("not-a-model", message), 1))
    }
}

fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

fn starts_stream(bytes: &[u8]) -> Option<bool> {
    let start = without_bom(bytes).trim_ascii_start();
    let fields: [&[u8]; 5] = [b":", b"data:", b"event:", b"id:", b"retry:"];
    (start.len() >= 6).then(|| fields.iter().any(|field| start.starts_with(field)))
}

/// Content is a string or a list of blocks. Thinking blocks and fields are left out.
fn push_content(text: &mut String, content: &Value) {
    text.push_str(content.as_str().unwrap_or_default());
    for block in content.as_array().into_iter().flatten().filter(|block| block["type"] == "text") {
        text.push_str(block["text"].as_str().unwrap_or_default());
    }
}

fn status_of(error: &Value) -> u16 {
    let code = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
    match (code, error["type"].as_str().unwrap_or_default()) {
        (Some(code @ 400..600), _) => code as u16,
        (_, "invalid_request_error") => 400,
        (_, "authentication_error") => 401,
        (_, "permission_error") => 403,
        (_, "not_found_error") => 404,
        (_, "rate_limit_error" | "insufficient_quota") => 429,
        (_, "overloaded_error") => 529,
        _ => 500,
    }
}
