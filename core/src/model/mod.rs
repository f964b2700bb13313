//! The one way to call a model. `docs/models.md` describes it from the outside.

mod call;
mod group;
mod http;
mod journal;
mod local;
mod meter;
mod prompt;
mod reply;
pub mod schema;
mod sync;
#[cfg(test)]
mod tests;
mod watch;

use std::cell::{Cell, RefCell};

use serde::de::DeserializeOwned;

pub use crate::config::{ModelSettings, Role};
use crate::document::text;
use crate::host::{Host, ProgressEvent};
use crate::{Error, Result, config};
use call::{Caller, Request};
pub use group::all;
use journal::{Entry, Recording};
use meter::Meter;
pub use meter::Spent;
pub use prompt::{Prompt, fence};
use prompt::{digest, estimate_tokens};
use reply::{Reply, excerpt};

/// How often a malformed reply is asked for again.
const REPAIRS: u32 = 2;
/// How much more room a cut-off reply gets. Thinking spends the cap too.
const CAP_GROWTH: u32 = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct Answer<T> {
    pub value: T,
    /// The prompt's size, if the endpoint counted it.
    pub input_tokens: Option<usize>,
    /// The version that the endpoint named, or else the name it was asked for.
    pub model: String,
    pub replayed: bool,
}

/// Takes a reply as JSON text, or says what is wrong with it.
type Accept<'a> = &'a dyn Fn(&str) -> std::result::Result<(), String>;

enum Source {
    Live { caller: Box<Caller>, fresh: bool },
    Recorded(Recording),
}

/// The models of one run, with its queue, its caps and its account.
pub struct Models {
    host: Host,
    source: Source,
    meter: Meter,
    watch: watch::Watch,
    /// The name for each role, and every reply that this run has used.
    used: RefCell<Recording>,
    /// Questions being asked. An equal one waits, and then takes the same reply.
    asking: sync::Claims,
}

impl Models {
    /// Resolves the settings. Nothing is sent yet.
    pub fn open(host: &Host, settings: &ModelSettings) -> Result<Self> {
        let settings = config::resolve(&*host.files, settings)?;
        let caller = Box::new(Caller::new(&settings));
        let name = |role| (role, settings.models.get(&role).cloned().unwrap_or_else(|| caller.unnamed()));
        let used = Recording { models: Role::ALL.into_iter().map(name).collect(), ..Recording::default() };
        let meter = Meter::new(settings.spend_calls, settings.spend_tokens);
        Ok(Self::new(host, Source::Live { caller, fresh: settings.fresh }, meter, used))
    }

    /// Answers only from what [`Self::recording`] gave. Touches neither the network nor the journal.
    pub fn replay(host: &Host, recording: &str) -> Result<Self> {
        let recording = Recording::parse(recording)?;
        let used = Recording { models: recording.models.clone(), ..Recording::default() };
        Ok(Self::new(host, Source::Recorded(recording), Meter::default(), used))
    }

    fn new(host: &Host, source: Source, meter: Meter, used: Recording) -> Self {
        Self {
            host: host.clone(),
            source,
            meter,
            watch: Default::default(),
            used: used.into(),
            asking: Default::default(),
        }
    }

    /// The replies that this run has used, in an order that does not depend on timing.
    pub fn recording(&self) -> String {
        self.used.borrow().text()
    }

    pub fn name(&self, role: Role) -> String {
        self.used.borrow().models.get(&role).cloned().unwrap_or_default()
    }

    pub fn spent(&self) -> Spent {
        self.meter.spent()
    }

    /// States the worst case. Call it before the first question.
    pub fn announce(&self, calls: usize, tokens: usize) {
        let mut message = format!(
            "Estimate: at most {} and about {} tokens, retries aside.",
            text::count(calls, "model call"),
            text::grouped(tokens)
        );
        for (cap, worst, unit) in
            [(self.meter.max_calls, calls, "calls"), (self.meter.max_tokens, tokens, "tokens")]
        {
            if let Some(cap) = cap.filter(|&cap| cap < worst) {
                message += &format!(" The run stops at your cap of {cap} {unit}.");
            }
        }
        if matches!(self.source, Source::Recorded(_)) {
            message += " This is a recording, so none is made.";
        }
        self.host.progress.emit(ProgressEvent::Estimate { calls, tokens, message });
    }

    /// A reply that parses as `T` and passes `check`, whose error tells the model what to mend.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        prompt: &Prompt,
        check: impl Fn(&T) -> std::result::Result<(), String>,
    ) -> Result<Answer<T>> {
        let accepted = Cell::new(None);
        let accept = |json: &str| {
            let value = serde_json::from_str(json)
                .map_err(|fault| format!("it does not fit the schema ({fault})"))?;
            check(&value)?;
            accepted.set(Some(value));
            Ok(())
        };
        let (entry, replayed) = Box::pin(self.answer(prompt, &accept)).await?;
        let value = accepted.take().expect("an entry is returned only once it is accepted");
        let input_tokens = entry.counted_by_endpoint.then_some(entry.input_tokens);
        Ok(Answer { value, input_tokens, model: entry.model, replayed })
    }

    /// Makes one small call past the journal, and returns the model version that answered.
    pub async fn probe(&self) -> Result<String> {
        let shape = schema::object(&[("ok", schema::boolean())]);
        let prompt =
            Prompt::new(Role::Runner, "This is a connection test.".into(), "Set ok to true.".into(), shape);
        match &self.source {
            Source::Live { caller, .. } => {
                Ok(self.converse(caller, &prompt.max_tokens(1024), &|_| Ok(())).await?.model)
            }
            Source::Recorded(_) => Ok(self.name(Role::Runner)),
        }
    }

    async fn answer(&self, prompt: &Prompt, accept: Accept<'_>) -> Result<(Entry, bool)> {
        let (key, name) = (prompt.key(), self.name(prompt.role));
        let _asking = self.asking.claim(&key).await;
        if self.host.cancel.requested() {
            return Err(Error::cancelled());
        }
        let acceptable = |entry: &Entry| entry.prompt == key && accept(&entry.reply.to_string()).is_ok();
        let seen = self.used.borrow().entries.get(&key).cloned();
        let (entry, replayed) = match (seen.filter(acceptable), &self.source) {
            (Some(entry), _) => (entry, true),
            (None, Source::Recorded(recording)) => {
                let entry = recording.entries.get(&key).cloned().filter(acceptable);
                (entry.ok_or_else(|| outdated(prompt.role))?, true)
            }
            (None, Source::Live { caller, fresh }) => {
                let place = digest(&[&caller.identity(), &name, &key]);
                let stored = if *fresh { None } else { journal::read(&*self.host.files, &place)? };
                match stored.filter(acceptable) {
                    Some(entry) => (entry, true),
                    None => (self.keep(&place, self.converse(caller, prompt, accept).await?), false),
                }
            }
        };
        if replayed {
            self.meter.count_replayed(&entry);
            self.host.progress.emit(self.meter.event());
        }
        self.watch.version(&self.host, &name, &entry.model);
        if entry.counted_by_endpoint {
            let characters = prompt.system.chars().count() + prompt.user.chars().count();
            self.watch.prompt_size(&self.host, characters, entry.input_tokens);
        }
        self.used.borrow_mut().entries.insert(key, entry.clone());
        Ok((entry, replayed))
    }

    /// A reply that was paid for is worth using even if it cannot be stored.
    fn keep(&self, place: &str, entry: Entry) -> Entry {
        if let Err(error) = journal::write(&*self.host.files, place, &entry) {
            let message = format!("Replies cannot be saved, so this run could not be resumed. {error}");
            self.watch.warn_once(&self.host, "journal", message);
        }
        entry
    }

    /// Asks until a reply is whole and acceptable.
    async fn converse(&self, caller: &Caller, prompt: &Prompt, accept: Accept<'_>) -> Result<Entry> {
        let (model, role) = (&self.name(prompt.role), prompt.role.as_str());
        let (_turn, mut first) = caller.admit(model, prompt).await;
        let (mut user, mut max_tokens, mut repairs) = (prompt.user.clone(), prompt.max_tokens, 0);
        // A repair note makes the prompt longer, and callers compare the sizes of prompts.
        let mut own_size = None;
        loop {
            let request = Request { prompt, model, user: &user, max_tokens };
            let reply = caller.call(&self.host, &self.meter, request, first.take()).await?;
            let input_tokens = *own_size.get_or_insert(reply.input_tokens);
            if reply.cut_off {
                if max_tokens > prompt.max_tokens {
                    return Err(cut_off(role, model, max_tokens));
                }
                max_tokens = max_tokens.saturating_mul(CAP_GROWTH).max(1);
                continue;
            }
            match reply::extract(&reply.text, &prompt.schema).and_then(|json| accept(&json).map(|()| json)) {
                Ok(json) => return Ok(entry(prompt, model, Reply { input_tokens, ..reply }, &json)),
                Err(fault) if repairs == REPAIRS => return Err(malformed(role, model, &fault)),
                Err(fault) => {
                    repairs += 1;
                    user = format!(
                        "{}\n\nReply {repairs} of yours to this could not be used: {}. Answer again in full, as one \
                         JSON object that fits the schema.",
                        prompt.user,
                        fault.trim_end_matches('.'),
                    );
                }
            }
        }
    }
}

fn entry(prompt: &Prompt, name: &str, reply: Reply, json: &str) -> Entry {
    Entry {
        version: journal::VERSION,
        prompt: prompt.key(),
        role: prompt.role,
        model: reply.model.unwrap_or(name.to_owned()),
        input_tokens: reply
            .input_tokens
            .unwrap_or(estimate_tokens(&prompt.system) + estimate_tokens(&prompt.user)),
        output_tokens: reply.output_tokens.unwrap_or(estimate_tokens(&reply.text)),
        counted_by_endpoint: reply.input_tokens.is_some(),
        reply: serde_json::from_str(json).unwrap_or_default(),
    }
}

fn outdated(role: Role) -> Error {
    let message = format!(
        "The recording is outdated: it has no usable reply to this {} prompt. A prompt or its input has changed \
         since it was made, so record it again.",
        role.as_str()
    );
    Error::model("recording-outdated", message)
}

fn cut_off(role: &str, model: &str, max_tokens: u32) -> Error {
    let message = format!(
        "The {role}'s reply from {model} was cut off twice, the second time with room for {max_tokens} tokens. \
         Either the server's context is too short, or the model is too weak for this job and does not stop. \
         Raise the context length, or use a model that is more capable or thinks less."
    );
    Error::model("cut-off", message)
}

fn malformed(role: &str, model: &str, fault: &str) -> Error {
    let message = format!(
        "The {role} ({model}) gave no usable JSON reply in {} tries. The last was malformed: {}. The model seems \
         too weak for this job; use a more capable one, at least for the {role} role.",
        REPAIRS + 1,
        excerpt(fault).trim_end_matches('.'),
    );
    Error::model("malformed-reply", message)
}
