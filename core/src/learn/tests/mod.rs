//! A scripted model stands in for the analyst and the writer, so these test the rules, not judgement.

mod edits;
mod ledger;
mod measuring;
mod runs;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::{Learned, Ledger};
use crate::commands::learn::{LearnOutcome, LearnRequest, learn};
use crate::host::{CallbackRequest, Host, MemoryFiles, ProgressEvent};
use crate::proposal::Item;
use crate::testing::{self, Events, Scripted, TestClock, block_on};
use crate::transcripts::DAY_MS;
use crate::{Result, commands};

/// Blocks b1 to b7.
const AGENTS: &str = "# Shop\n\n- Install packages with pnpm.\n- Clear the cache folder before each build.\n\n\
                      ## Releases\n\n- Tag the commit.\n- Publish the tag.\n\nAsk the owner about dates.\n";
const FIXTURES: &str = "Regenerate the fixtures after changing a schema.";
const SKILL: &str = ".agents/skills/ship/SKILL.md";
const SKILL_TEXT: &str = "---\nname: ship\ndescription: >\n  Shipping\n  notes.\nlicense: MIT\n---\n\nSign each archive with the team key.\n";

#[derive(Default)]
struct Script {
    /// By run id.
    analyses: BTreeMap<String, Value>,
    merges: Option<String>,
    edits: Vec<Value>,
    /// Answers the roles that testing an edit uses.
    others: Option<fn(&CallbackRequest) -> Value>,
}

impl Script {
    fn reply(&self, request: &CallbackRequest) -> String {
        match request.role.as_str() {
            "analyst" if request.user.starts_with("<<<gaps") => {
                self.merges.clone().unwrap_or(json!({"merges": []}).to_string())
            }
            "analyst" => {
                self.analyses.iter().find(|(id, _)| request.user.contains(&said(id))).unwrap().1.to_string()
            }
            "writer" => json!({"edits": self.edits}).to_string(),
            _ => self.others.unwrap()(request).to_string(),
        }
    }
}

struct World {
    host: Host,
    files: Rc<MemoryFiles>,
    clock: Rc<TestClock>,
    events: Rc<Events>,
    model: Rc<Scripted>,
    script: Rc<RefCell<Script>>,
}

fn said(id: &str) -> String {
    format!("this is what run {id} said")
}

fn gap(instruction: &str) -> (&'static str, Value) {
    ("gaps", json!({"mistake": "It went wrong.", "proposedInstruction": instruction}))
}

fn negative(block: &str, class: &str) -> (&'static str, Value) {
    ("negative", json!({"instruction": block, "class": class}))
}

fn with((list, mut finding): (&'static str, Value), field: &str, value: &str) -> (&'static str, Value) {
    finding[field] = value.into();
    (list, finding)
}

fn edit(kind: &str, changes: Value, evidence: &[&str]) -> Value {
    json!({"kind": kind, "title": "An edit", "rationale": "Because.", "changes": changes, "evidence": evidence})
}

fn add(text: &str) -> Value {
    edit("add", json!([{"op": "insert", "after": "b2", "text": text}]), &["q1", "q2"])
}

impl World {
    fn new(agents: &str) -> Self {
        let world = Self::empty();
        world.write("AGENTS.md", agents);
        world
    }

    fn empty() -> Self {
        let (files, events) = (Rc::new(MemoryFiles::default()), Rc::new(Events::default()));
        let (clock, script) =
            (Rc::new(TestClock(Cell::new(testing::NOW_MS))), Rc::<RefCell<Script>>::default());
        let reader = script.clone();
        let model = Scripted::new(move |request| Ok(reader.borrow().reply(request)));
        let host = Host {
            callback: model.clone(),
            progress: events.clone(),
            ..Host::new(files.clone(), clock.clone())
        };
        Self { host, files, clock, events, model, script }
    }

    /// Two runs share a gap, whose quotes are q1 and q2.
    fn with_gap(agents: &str) -> Self {
        let world = Self::new(agents);
        world.ran("a", &[gap(FIXTURES)]);
        world.ran("b", &[gap(FIXTURES)]);
        world
    }

    fn write(&self, path: &str, text: &str) {
        self.host.files.write(path, text.as_bytes()).unwrap();
    }

    fn read(&self, path: &str) -> String {
        String::from_utf8(self.host.files.read(path).unwrap().unwrap()).unwrap()
    }

    fn ran(&self, id: &str, findings: &[(&str, Value)]) {
        self.ran_with(id, "", json!({"role": "user", "text": "thanks"}), findings);
    }

    /// Writes a transcript, and scripts its analysis. A finding without a quote gets a true one.
    fn ran_with(&self, id: &str, parent: &str, record: Value, findings: &[(&str, Value)]) {
        let header = json!({"transcript": 1, "id": id, "parent": parent});
        let prompt = json!({"role": "user", "text": said(id)});
        self.write(&format!("t/{id}.jsonl"), &format!("{header}\n{prompt}\n{record}\n{prompt}\n"));
        let mut reply = json!({"positive": [], "negative": [], "gaps": []});
        for (list, finding) in findings {
            let mut finding = finding.clone();
            finding.as_object_mut().unwrap().entry("quote").or_insert(said(id).into());
            reply[list].as_array_mut().unwrap().push(finding);
        }
        self.script.borrow_mut().analyses.insert(id.to_owned(), reply);
    }

    fn wait(&self, days: i64) {
        self.clock.0.set(self.clock.0.get() + days * DAY_MS);
    }

    fn request(&self, change: impl FnOnce(&mut LearnRequest)) -> Result<LearnOutcome> {
        let request = json!({"transcripts": {"from": ["t"]}, "model": {"callback": true}});
        let mut request = serde_json::from_value(request).unwrap();
        change(&mut request);
        block_on(learn(&self.host, request))
    }

    fn learn(&self) -> Learned {
        self.request(|_| ()).unwrap().files.remove(0)
    }

    /// Learns again, past every stored reply, with the writer proposing these edits.
    fn propose(&self, edits: &[Value]) -> Learned {
        self.script.borrow_mut().edits = edits.to_vec();
        self.request(|request| request.model.fresh = true).unwrap().files.remove(0)
    }

    fn refusal(&self, edits: &[Value]) -> String {
        let learned = self.propose(edits);
        assert!(learned.proposal.is_none());
        learned.refusal.expect("a gate should refuse")
    }

    /// The id and the items of the proposal.
    fn passing(&self, edits: &[Value]) -> (String, Vec<Item>) {
        let learned = self.propose(edits);
        assert_eq!(learned.refusal, None);
        let view = learned.proposal.unwrap();
        (view.summary.id, view.items.into_iter().map(|view| view.item).collect())
    }

    fn command(&self, name: &str, request: Value) -> Result<Value> {
        let response = block_on(commands::run(&self.host, name, &request.to_string()))?;
        Ok(serde_json::from_str(&response.json).unwrap())
    }

    fn apply(&self, edits: &[Value]) -> Vec<Item> {
        let (id, items) = self.passing(edits);
        self.command("apply", json!({"id": id, "accept": ["all"]})).unwrap();
        items
    }

    fn ledger(&self) -> Ledger {
        Ledger::load(&self.host).unwrap()
    }

    /// The number of sightings of each gap, the most first.
    fn sightings(&self) -> Vec<usize> {
        self.ledger().of_file("AGENTS.md").iter().map(|entry| entry.transcripts.len()).collect()
    }

    fn warned(&self, text: &str) -> bool {
        let events = self.events.0.borrow();
        events
            .iter()
            .any(|event| matches!(event, ProgressEvent::Warning { message } if message.contains(text)))
    }
}
