//! One call for each run. A finding is kept only if its block exists and its quote is in the trace.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ledger::Ledger;
use super::target::Target;
use super::{STATE, similarity};
use crate::document::sha256;
use crate::document::text::{Quotable, clip, fold_whitespace};
use crate::host::Host;
use crate::model::{Models, Prompt, Role, fence, schema};
use crate::transcripts::{Run, redact};
use crate::{Result, store};

const PROMPT: &str = include_str!("prompts/analyse.md");
const VERSION: u32 = 1;
const MIN_QUOTE_CHARS: usize = 8;

/// What a run shows about a block. In the order in which quotes are worth showing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Harm,
    NonCompliance,
    Unclassified,
    Irrelevant,
    Followed,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Harm => "harm",
            Self::NonCompliance => "non-compliance",
            Self::Unclassified => "unclassified",
            Self::Irrelevant => "irrelevant",
            Self::Followed => "followed",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum RecurrenceRisk {
    Low,
    #[default]
    Medium,
    High,
}

impl RecurrenceRisk {
    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Domain {
    #[default]
    Project,
    /// The cause lies in tooling that drove the run.
    Orchestration,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observation {
    /// The block's lasting id.
    pub block: String,
    pub class: Class,
    pub moment: String,
    pub effect: String,
    pub quote: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Gap {
    pub mistake: String,
    pub instruction: String,
    pub quote: String,
    pub risk: RecurrenceRisk,
    pub domain: Domain,
    pub matches: Option<String>,
    pub skill: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Analysis {
    version: u32,
    /// The hash of all that it depends on.
    pub key: String,
    pub analysed_at: String,
    pub observations: Vec<Observation>,
    pub gaps: Vec<Gap>,
    /// Findings that failed the checks.
    pub dropped: usize,
}

#[derive(Deserialize)]
struct Reply {
    positive: Vec<Value>,
    negative: Vec<Value>,
    gaps: Vec<Value>,
}

pub struct Analyst<'a> {
    host: &'a Host,
    target: &'a Target,
    /// The part of the prompt whose change makes stored analyses stale. Open gaps are not in it.
    context: String,
    open_gaps: String,
}

impl<'a> Analyst<'a> {
    pub fn new(host: &'a Host, target: &'a Target, ledger: &Ledger) -> Self {
        let skills = target.files[1..]
            .iter()
            .map(|skill| format!("{}: {}\n", skill.skill_name(), skill.description()));
        let context = format!(
            "{PROMPT}\n{}\n\n{}\n\n{}",
            target.scope(),
            fence("instruction file", &target.main().outline(true)),
            fence("skills", &skills.collect::<String>())
        );
        let gaps = ledger.open(&target.main().path);
        let gaps = gaps.iter().map(|gap| format!("{}: {}\n", gap.id, gap.proposed_instruction));
        Self { host, target, context, open_gaps: fence("open gaps", &gaps.collect::<String>()) }
    }

    pub fn prompt(&self, run: &Run) -> Prompt {
        let shared = format!("{}\n\n{}", self.context, self.open_gaps);
        Prompt::new(Role::Analyst, shared, fence("trace", &run.trace), reply_schema())
    }

    fn key(&self, run: &Run) -> String {
        sha256([self.target.main().path.as_str(), &run.identity, &self.context, &run.trace].join("\0"))
    }

    /// One file for each run and target, so that a new analysis replaces the stale one.
    fn file(&self, run: &Run) -> String {
        format!(
            "{STATE}/analyses/{}.json",
            &sha256(format!("{}\n{}", self.target.main().path, run.identity))[..24]
        )
    }

    /// A damaged record is as good as none: the run is analysed again.
    pub fn stored(&self, run: &Run) -> Result<Option<Analysis>> {
        match store::read_json::<Analysis>(&*self.host.files, &self.file(run), VERSION) {
            Err(fault) if fault.code == "newer-format" => Err(fault),
            read => Ok(read.ok().flatten().filter(|analysis| analysis.key == self.key(run))),
        }
    }

    pub async fn analyse(&self, models: &Models, run: &Run) -> Result<Analysis> {
        let reply = models.ask::<Reply>(&self.prompt(run), |_| Ok(())).await?.value;
        let analysis = self.checked(run, &reply);
        store::write_json(&*self.host.files, &self.file(run), &analysis)?;
        Ok(analysis)
    }

    fn checked(&self, run: &Run, reply: &Reply) -> Analysis {
        let trace = Quotable::new(&run.trace);
        // What is kept is the trace's own text, not the model's copy of it.
        let quote = |item: &Value| {
            let span = trace.find_all(item["quote"].as_str()?).into_iter().next()?;
            let quote = fold_whitespace(&run.trace[span]);
            (quote.chars().count() >= MIN_QUOTE_CHARS).then(|| clip(&quote, 600))
        };
        let observation = |item: &Value, class| {
            let main = self.target.main();
            let block = main.document.block_id(main.block(item["instruction"].as_str()?)?).to_owned();
            let (moment, effect) = (field(item, "moment", 80), field(item, "effect", 400));
            Some(Observation { block, class, moment, effect, quote: quote(item)? })
        };
        let positive = reply.positive.iter().filter_map(|item| observation(item, Class::Followed));
        let negative = reply.negative.iter().filter_map(|item| observation(item, class(item)));
        let observations: Vec<_> = positive.chain(negative).collect();
        let gaps: Vec<_> = reply.gaps.iter().filter_map(|item| self.gap(item, quote(item)?)).collect();
        let found = reply.positive.len() + reply.negative.len() + reply.gaps.len();
        let dropped = found - observations.len() - gaps.len();
        Analysis {
            version: VERSION,
            key: self.key(run),
            analysed_at: self.host.timestamp(),
            observations,
            gaps,
            dropped,
        }
    }

    fn gap(&self, item: &Value, quote: String) -> Option<Gap> {
        let instruction = field(item, "proposedInstruction", 400);
        let risks = [RecurrenceRisk::Low, RecurrenceRisk::High];
        let skill = self.target.skill(&field(item, "coveredBySkill", 400));
        (!similarity::words(&instruction).is_empty()).then(|| Gap {
            mistake: field(item, "mistake", 400),
            instruction,
            quote,
            risk: risks.into_iter().find(|risk| item["recurrenceRisk"] == risk.name()).unwrap_or_default(),
            domain: if item["domain"] == "orchestration" { Domain::Orchestration } else { Domain::Project },
            matches: Some(field(item, "matchesGap", 80)).filter(|id| !id.is_empty()),
            skill: skill.map(|index| self.target.files[index].skill_name().to_owned()),
        })
    }
}

fn field(item: &Value, name: &str, limit: usize) -> String {
    clip(&fold_whitespace(&redact(item[name].as_str().unwrap_or_default())), limit)
}

/// Anything unclear is unclassified, since harm is what allows a removal.
fn class(item: &Value) -> Class {
    let mut classes = [Class::Harm, Class::NonCompliance, Class::Irrelevant].into_iter();
    classes.find(|class| item["class"] == class.name()).unwrap_or(Class::Unclassified)
}

fn reply_schema() -> Value {
    let strings =
        |names: &[&'static str]| names.iter().map(|name| (*name, schema::string())).collect::<Vec<_>>();
    let positive = strings(&["instruction", "moment", "effect", "quote"]);
    let class = ("class", schema::one_of(&["harm", "non-compliance", "irrelevant"]));
    let negative = [positive.clone(), vec![class]].concat();
    let mut gap = strings(&["mistake", "proposedInstruction", "quote", "matchesGap", "coveredBySkill"]);
    gap.push(("recurrenceRisk", schema::one_of(&["high", "medium", "low"])));
    gap.push(("domain", schema::one_of(&["project", "orchestration"])));
    let list = |fields: Vec<(&str, Value)>| schema::array(schema::object(&fields));
    schema::object(&[("positive", list(positive)), ("negative", list(negative)), ("gaps", list(gap))])
}
