//! Reads the sampled transcripts. Forks, resumes and subagent runs form one family, so that copied
//! history is analysed once and cannot corroborate itself.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::discover::skip_unreadable;
use super::event::{Event, Speaker, fingerprint};
use super::read::{Extent, Transcript, read};
use super::repository::below;
use super::{Discovery, Header, Listed, trace};
use crate::host::{Host, time};
use crate::{Error, Result};

/// A transcript that is ready to analyse.
#[derive(Debug, Clone, Default)]
pub struct Run {
    pub identity: String,
    pub family: String,
    /// Its client, id and date, for people to read.
    pub source: String,
    pub started_at: Option<String>,
    pub trace: String,
    /// Where it ran, relative to the repository.
    folder: String,
    tool_calls: String,
}

impl Run {
    /// Whether it ran in that folder of the repository, or its tools named a path there.
    pub fn touches(&self, folder: &str) -> bool {
        let mut mentions = self.tool_calls.match_indices(folder);
        let is_part = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        folder.is_empty()
            || below(folder, &self.folder).is_some()
            || mentions.any(|(at, _)| {
                !self.tool_calls[..at].ends_with(is_part)
                    && self.tool_calls[at + folder.len()..].starts_with('/')
            })
    }
}

/// Each identity's link towards the one that names its family.
#[derive(Default)]
pub struct Families(BTreeMap<String, String>);

impl Families {
    pub fn link(&mut self, header: &Header) {
        for parent in &header.parents {
            self.join(&header.identity(), &header.qualify(parent));
        }
    }

    fn join(&mut self, member: &str, elder: &str) {
        let (member, elder) = (self.name(member), self.name(elder));
        if member != elder {
            self.0.insert(member.to_owned(), elder.to_owned());
        }
    }

    fn name<'a>(&'a self, mut identity: &'a str) -> &'a str {
        while let Some(elder) = self.0.get(identity) {
            identity = elder;
        }
        identity
    }
}

pub fn read_runs(host: &Host, found: &mut Discovery) -> Result<Vec<Run>> {
    let Discovery { listed, counts, families } = found;
    let mut transcripts: Vec<(&Listed, Transcript)> = Vec::new();
    for listed in listed.iter().filter(|listed| listed.sampled) {
        if host.cancel.requested() {
            return Err(Error::cancelled());
        }
        match read(&*host.files, &listed.file, Extent::Whole) {
            Ok(transcript) => transcripts.extend(transcript.map(|transcript| (listed, transcript))),
            Err(fault) => skip_unreadable(host, &fault, counts),
        }
    }
    // Originals first, so that shared history stays with them.
    transcripts.sort_by_cached_key(|(_, Transcript { header, .. })| {
        (!header.parents.is_empty(), header.started_ms, header.identity())
    });
    join_copies(families, transcripts.iter().map(|(_, transcript)| transcript));

    let (mut runs, mut seen) = (Vec::new(), HashSet::new());
    for (listed, mut transcript) in transcripts {
        counts.torn_lines += transcript.torn_lines + usize::from(transcript.fault.is_some());
        counts.unknown_records += transcript.unknown_records;
        if let Some(fault) = &transcript.fault {
            host.warn(format!("{fault} The records before that point are kept."));
        } else if transcript.turns.is_empty() {
            host.warn(format!("{} has no turns. Its client may have changed format.", listed.file));
        }
        if transcript.turns.is_empty() && transcript.unknown_records + transcript.torn_lines > 0 {
            counts.not_transcripts += 1;
            continue;
        }
        let family = families.name(&transcript.header.identity()).to_owned();
        drop_copied(&mut transcript.turns, &family, &mut seen);
        if trace::is_trivial(&transcript.turns) {
            counts.too_short += 1;
        } else {
            runs.push(run(listed, &transcript, family));
        }
    }
    Ok(runs)
}

fn join_copies<'a>(families: &mut Families, transcripts: impl Iterator<Item = &'a Transcript>) {
    let mut owners: HashMap<u64, &Header> = HashMap::new();
    for Transcript { header, turns, anonymous, .. } in transcripts {
        families.link(header);
        let whole = anonymous.then(|| fingerprint(trace::render(turns)));
        for mark in turns.iter().filter_map(|(_, event)| event.mark).chain(whole) {
            let owner = *owners.entry(mark).or_insert(header);
            if !std::ptr::eq(owner, header) {
                families.join(&header.identity(), &owner.identity());
            }
        }
    }
}

/// Removes events that an earlier member of the family has: by id, or as the same opening turns.
fn drop_copied(turns: &mut Vec<(usize, Event)>, family: &str, seen: &mut HashSet<u64>) {
    let mut opening = fingerprint(family);
    turns.retain(|(_, event)| {
        opening = fingerprint((opening, event.speaker, &event.text, &event.result));
        let is_new_turn = seen.insert(opening);
        event.mark.is_none_or(|mark| seen.insert(mark)) && is_new_turn
    });
}

fn run(listed: &Listed, Transcript { header, turns, .. }: &Transcript, family: String) -> Run {
    let started_at = header.started_ms.or(listed.active_ms).map(time::format);
    let date = started_at.as_deref().map_or("undated", |time| trace::head(time, 10));
    let calls = turns.iter().filter(|(_, event)| event.speaker == Speaker::Tool);
    Run {
        identity: header.identity(),
        family,
        source: format!("{} {} {date}", header.client.name(), header.id),
        started_at,
        trace: trace::render(turns),
        folder: listed.folder.clone(),
        tool_calls: calls.map(|(_, event)| event.text.as_str()).collect::<Vec<_>>().join("\n"),
    }
}
