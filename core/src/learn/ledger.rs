//! The gaps seen so far. It outlives a run, so that a gap can gather its evidence over weeks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::STATE;
use super::analysis::{Analysis, Domain, Gap, RecurrenceRisk};
use super::similarity::{Bigrams, COVERED, SAME_GAP, words};
use super::target::{File, Target};
use crate::document::sha256;
use crate::host::{Host, time};
use crate::transcripts::{DAY_MS, Run};
use crate::{Error, ErrorKind, Result, store};

const VERSION: u32 = 1;
const KEPT_DAYS: i64 = 90;
const OPEN_GAPS: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    version: u32,
    pub entries: BTreeMap<String, Entry>,
    /// The keys of analyses whose gaps are in, with the time of each.
    #[serde(default)]
    recorded: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    pub id: String,
    pub memory_path: String,
    /// The shortest phrasing.
    pub proposed_instruction: String,
    pub phrasings: Vec<String>,
    pub aliases: Vec<String>,
    /// Entries that a person split from this one. They are never joined again.
    pub apart: Vec<String>,
    pub transcripts: BTreeMap<String, Sighting>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sighting {
    pub first_observed_at: String,
    pub observed_at: String,
    pub started_at: Option<String>,
    pub memory_hash: String,
    pub family: String,
    pub source: String,
    pub phrasing: String,
    pub mistake: String,
    pub quote: String,
    pub recurrence_risk: RecurrenceRisk,
    pub domain: Domain,
    pub covered_by_skill: Option<String>,
}

impl Entry {
    pub fn is_named(&self, id: &str) -> bool {
        self.id == id || self.aliases.iter().any(|alias| alias == id)
    }

    pub fn is_apart_from(&self, other: &Self) -> bool {
        self.apart.iter().any(|id| other.is_named(id)) || other.apart.iter().any(|id| self.is_named(id))
    }

    fn similarity(&self, wording: &Bigrams) -> f64 {
        self.phrasings.iter().map(|phrasing| Bigrams::of(phrasing).similarity(wording)).fold(0.0, f64::max)
    }

    fn add_phrasing(&mut self, phrasing: &str) {
        if !self.phrasings.iter().any(|known| known == phrasing) {
            self.phrasings.push(phrasing.to_owned());
        }
        self.choose_wording();
    }

    fn choose_wording(&mut self) {
        let shortest = self.phrasings.iter().min_by_key(|phrasing| phrasing.chars().count());
        self.proposed_instruction = shortest.cloned().unwrap_or_default();
    }

    /// A transcript has one sighting, however often it is analysed.
    fn add_sighting(&mut self, identity: &str, mut sighting: Sighting) {
        if let Some(earlier) = self.transcripts.remove(identity) {
            sighting.first_observed_at = sighting.first_observed_at.min(earlier.first_observed_at);
        }
        self.transcripts.insert(identity.to_owned(), sighting);
    }

    fn absorb(&mut self, other: Self) {
        other.phrasings.iter().for_each(|phrasing| self.add_phrasing(phrasing));
        other.transcripts.into_iter().for_each(|(identity, sighting)| self.add_sighting(&identity, sighting));
        self.aliases.extend(other.aliases.into_iter().chain([other.id]));
        self.apart.extend(other.apart);
    }
}

fn file() -> String {
    format!("{STATE}/gaps.json")
}

fn gap_id(path: &str, phrasing: &str) -> String {
    sha256(format!("{path}\n{}", words(phrasing).join(" ")))[..16].to_owned()
}

impl Ledger {
    /// A damaged ledger is read as empty, and the stored analyses fill it again.
    pub fn load(host: &Host) -> Result<Self> {
        Self::read(host).map(|(ledger, damaged)| {
            if damaged {
                host.warn(format!("{} is damaged. It is rebuilt from the stored analyses.", file()));
            }
            ledger
        })
    }

    fn read(host: &Host) -> Result<(Self, bool)> {
        match store::read_json::<Self>(&*host.files, &file(), VERSION) {
            Ok(Some(ledger)) if ledger.entries.iter().any(|(id, entry)| *id != entry.id) => {
                Ok((Self::default(), true))
            }
            Ok(ledger) => Ok((ledger.unwrap_or_default(), false)),
            Err(fault) if fault.code == "newer-format" || fault.kind == ErrorKind::Storage => Err(fault),
            Err(_) => Ok((Self::default(), true)),
        }
    }

    /// Changes the stored ledger under its lock, so that two runs at once lose nothing.
    pub fn update(host: &Host, change: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<Self> {
        let lock = format!("{STATE}/gaps.lock");
        store::prepare(&*host.files, &lock)?;
        let _held = host.files.lock(&lock)?;
        let (mut ledger, _) = Self::read(host)?;
        change(&mut ledger)?;
        ledger.version = VERSION;
        store::write_json(&*host.files, &file(), &ledger)?;
        Ok(ledger)
    }

    /// The entry with this id or alias.
    pub fn find(&self, id: &str) -> Option<&Entry> {
        self.entries.get(id).or_else(|| self.entries.values().find(|entry| entry.is_named(id)))
    }

    /// One file's entries, the most seen first.
    pub fn of_file(&self, path: &str) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.entries.values().filter(|entry| entry.memory_path == path).collect();
        entries.sort_by_key(|entry| Reverse(entry.transcripts.len()));
        entries
    }

    /// As many of them as a prompt may list.
    pub fn open(&self, path: &str) -> Vec<&Entry> {
        self.of_file(path).into_iter().take(OPEN_GAPS).collect()
    }

    pub fn record_analysis(&mut self, file: &File, run: &Run, analysis: &Analysis) {
        if self.recorded.insert(analysis.key.clone(), analysis.analysed_at.clone()).is_none() {
            analysis.gaps.iter().for_each(|gap| self.record(file, run, gap, &analysis.analysed_at));
        }
    }

    pub fn record(&mut self, file: &File, run: &Run, gap: &Gap, at: &str) {
        let id = self.home_of(&file.path, gap);
        let new = || Entry { id: id.clone(), memory_path: file.path.clone(), ..Entry::default() };
        let entry = self.entries.entry(id.clone()).or_insert_with(new);
        entry.add_phrasing(&gap.instruction);
        let sighting = Sighting {
            first_observed_at: at.to_owned(),
            observed_at: at.to_owned(),
            started_at: run.started_at.clone(),
            memory_hash: file.document.hash(),
            family: run.family.clone(),
            source: run.source.clone(),
            phrasing: gap.instruction.clone(),
            mistake: gap.mistake.clone(),
            quote: gap.quote.clone(),
            recurrence_risk: gap.risk,
            domain: gap.domain,
            covered_by_skill: gap.skill.clone(),
        };
        entry.add_sighting(&run.identity, sighting);
    }

    /// A citation comes first, because real paraphrases share few words.
    fn home_of(&self, path: &str, gap: &Gap) -> String {
        let (own_id, wording) = (gap_id(path, &gap.instruction), Bigrams::of(&gap.instruction));
        let named = |id: &str| self.find(id).filter(|entry| entry.memory_path == path);
        let alike = || {
            let scored =
                self.of_file(path).into_iter().rev().map(|entry| (entry.similarity(&wording), entry));
            scored
                .filter(|(score, _)| *score >= SAME_GAP)
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, entry)| entry)
        };
        let home = gap.matches.as_deref().and_then(named).or_else(alike).or_else(|| named(&own_id));
        home.map_or(own_id, |entry| entry.id.clone())
    }

    /// Drops old sightings, and gaps that the files have come to cover.
    pub fn prune(&mut self, target: &Target, now_ms: i64) {
        let is_within = |at: &str, days: i64| time::parse(at).is_some_and(|ms| now_ms - ms <= days * DAY_MS);
        // Remembered for longer than its sightings, or a stored analysis would bring them back.
        self.recorded.retain(|_, at| is_within(at, 4 * KEPT_DAYS));
        let passages: Vec<_> = target.files.iter().flat_map(passages).collect();
        self.entries.retain(|_, entry| {
            entry.transcripts.retain(|_, sighting| is_within(&sighting.first_observed_at, KEPT_DAYS));
            !entry.transcripts.is_empty()
                && (entry.memory_path != target.main().path || !is_covered(entry, &passages))
        });
    }

    pub fn merge(&mut self, groups: &[Vec<String>]) {
        let mut taken: Vec<&String> = Vec::new();
        for group in groups {
            let mut members: Vec<&Entry> = Vec::new();
            for entry in group.iter().filter(|id| !taken.contains(id)).filter_map(|id| self.entries.get(id)) {
                if members.iter().all(|member| member.id != entry.id && !member.is_apart_from(entry)) {
                    members.push(entry);
                }
            }
            if members.len() < 2 || members.iter().any(|member| member.memory_path != members[0].memory_path)
            {
                continue;
            }
            members.sort_by_key(|member| Reverse(member.transcripts.len()));
            let ids: Vec<String> = members.iter().map(|member| member.id.clone()).collect();
            taken.extend(group.iter().filter(|id| ids.contains(id)));
            let mut members = ids.iter().filter_map(|id| self.entries.remove(id));
            let Some(mut survivor) = members.next() else { continue };
            members.for_each(|member| survivor.absorb(member));
            self.entries.insert(survivor.id.clone(), survivor);
        }
    }

    /// Makes one phrasing of an entry, counted from 1, a gap of its own, with its sightings.
    pub fn split(&mut self, id: &str, number: usize) -> Result<()> {
        let unknown = || {
            Error::usage(
                "unknown-gap",
                format!("There is no gap {id:?}. `loadbearing learn status` lists them."),
            )
        };
        let mut entry = self.find(id).cloned().ok_or_else(unknown)?;
        let phrasings = entry.phrasings.len();
        if phrasings < 2 || !(1..=phrasings).contains(&number) {
            let message = format!(
                "Phrasing {number} cannot be split from gap {id}, which has {phrasings}. See `loadbearing learn status`."
            );
            return Err(Error::usage("unknown-phrasing", message));
        }
        let phrasing = entry.phrasings.remove(number - 1);
        entry.choose_wording();
        let mut own_id = gap_id(&entry.memory_path, &phrasing);
        while self.entries.contains_key(&own_id) {
            own_id = gap_id(&own_id, &phrasing);
        }
        entry.aliases.retain(|alias| *alias != own_id);
        let (moved, kept) =
            entry.transcripts.into_iter().partition(|(_, sighting)| sighting.phrasing == phrasing);
        entry.transcripts = kept;
        let mut split = Entry {
            id: own_id,
            memory_path: entry.memory_path.clone(),
            apart: [entry.apart.clone(), vec![entry.id.clone()]].concat(),
            transcripts: moved,
            ..Entry::default()
        };
        split.add_phrasing(&phrasing);
        self.entries.extend([entry, split].map(|entry| (entry.id.clone(), entry)));
        Ok(())
    }
}

/// A piece of a file, and the skill in whose body it stands.
type Passage<'a> = (Bigrams, Option<&'a str>);

fn passages(file: &File) -> Vec<Passage<'_>> {
    let (document, skill) = (&file.document, file.is_skill().then(|| file.skill_name()));
    let blocks = document.blocks().iter().enumerate();
    let spans =
        blocks.flat_map(|(index, block)| document.sentences(index).into_iter().chain([block.span.clone()]));
    let body = spans.map(|span| (Bigrams::of(document.slice(&span)), skill));
    body.chain([(Bigrams::of(&file.description()), None)]).collect()
}

/// A skill that holds the answer but was not used does not cover the gap: its description is at fault.
fn is_covered(entry: &Entry, passages: &[Passage]) -> bool {
    let went_unused =
        |skill: &str| entry.transcripts.values().any(|seen| seen.covered_by_skill.as_deref() == Some(skill));
    entry.phrasings.iter().map(|phrasing| Bigrams::of(phrasing)).any(|wording| {
        passages.iter().any(|(passage, skill)| {
            passage.similarity(&wording) >= COVERED && !skill.is_some_and(went_unused)
        })
    })
}
