//! The events of one transcript, in bounded memory: the middle of a long run is only counted.

use std::collections::{HashSet, VecDeque};

use super::event::{Event, fingerprint};

/// Kept at each end. Several times what a trace can show, to leave some after a rewind.
const END_BYTES: usize = 256 << 10;
const OVERHEAD_BYTES: usize = 128;

struct Entry {
    record: Option<u64>,
    events: Vec<Event>,
    bytes: usize,
}

#[derive(Default)]
pub struct Log {
    /// The head, then the tail.
    entries: VecDeque<Entry>,
    head_length: usize,
    head_bytes: usize,
    tail_bytes: usize,
    seen: HashSet<u64>,
    omitted: usize,
}

impl Log {
    pub fn has(&self, record: &str) -> bool {
        self.seen.contains(&fingerprint(record))
    }

    pub fn push(&mut self, events: impl IntoIterator<Item = Event>) {
        self.put("", events.into_iter().collect());
    }

    /// Adds a record's events, in place of those that it had before if its id is known.
    pub fn put(&mut self, id: &str, events: Vec<Event>) {
        let record = (!id.is_empty()).then(|| fingerprint(id));
        if record.is_some_and(|record| !self.seen.insert(record)) {
            if let Some(entry) = self.entries.iter_mut().rev().find(|entry| entry.record == record) {
                entry.events = events;
            }
        } else if record.is_some() || !events.is_empty() {
            let bytes = events.iter().map(|event| event.text.len() + OVERHEAD_BYTES).sum::<usize>();
            self.append(Entry { record, events, bytes: bytes + OVERHEAD_BYTES });
        }
    }

    fn append(&mut self, entry: Entry) {
        if self.head_bytes < END_BYTES {
            self.head_bytes += entry.bytes;
            self.head_length += 1;
        } else {
            self.tail_bytes += entry.bytes;
        }
        self.entries.push_back(entry);
        while self.tail_bytes > END_BYTES && self.entries.len() > self.head_length + 1 {
            let Some(oldest) = self.entries.remove(self.head_length) else { break };
            self.tail_bytes -= oldest.bytes;
            self.omitted += oldest.events.len();
        }
    }

    pub fn finish_call(&mut self, id: &str, output: &str, failed: bool) {
        let call = fingerprint(id);
        let mut events = self.entries.iter_mut().rev().flat_map(|entry| &mut entry.events);
        if let Some(event) = events.find(|event| event.call == call && event.result.is_none()) {
            event.finish(output, failed);
        }
    }

    /// Drops that record and all later ones; everything, if there never was such a record.
    pub fn rewind(&mut self, id: &str) {
        if !self.has(id) {
            *self = Self::default();
            return;
        }
        let record = Some(fingerprint(id));
        let position = self.entries.iter().position(|entry| entry.record == record);
        let keep = position.unwrap_or(self.head_length);
        for record in self.entries.drain(keep..).filter_map(|entry| entry.record) {
            self.seen.remove(&record);
        }
        if keep < self.head_length {
            (self.head_length, self.omitted) = (keep, 0);
        }
        self.head_bytes = self.entries.range(..self.head_length).map(|entry| entry.bytes).sum();
        self.tail_bytes = self.entries.range(self.head_length..).map(|entry| entry.bytes).sum();
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.entries.iter().flat_map(|entry| &entry.events)
    }

    /// The kept events with their turn numbers, which count the omitted ones too.
    pub fn into_turns(self) -> Vec<(usize, Event)> {
        let mut turns = Vec::new();
        for (index, entry) in self.entries.into_iter().enumerate() {
            let skipped = if index < self.head_length { 0 } else { self.omitted };
            for event in entry.events {
                turns.push((turns.len() + skipped + 1, event));
            }
        }
        turns
    }
}
