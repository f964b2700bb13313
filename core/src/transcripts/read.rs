//! Reads one file, in whichever client's format it turns out to be.

use super::clients::{Reading, detect};
use super::event::{Event, Speaker};
use super::records::Records;
use super::redact::redact;
use super::trace::clip_line;
use super::{Header, TranscriptClient};
use crate::document::sha256;
use crate::host::{Files, path};
use crate::{Error, Result};

/// A listing looks no further than this for the first prompt.
const HEAD_RECORDS: usize = 40;
const OWN_MARKER: &str = "[loadbearing:";

pub struct Transcript {
    pub header: Header,
    pub turns: Vec<(usize, Event)>,
    /// The file names no id, so only its content can tell that another file is a copy.
    pub anonymous: bool,
    pub torn_lines: usize,
    pub unknown_records: usize,
    /// Why reading stopped early. The records before that point are kept.
    pub fault: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Up to the first prompt.
    Head,
    Whole,
}

/// `None` if no record is in a known format.
pub fn read(files: &dyn Files, file: &str, extent: Extent) -> Result<Option<Transcript>> {
    let unreadable = |fault: std::io::Error| {
        Error::input("transcript-unreadable", format!("{file} cannot be read: {fault}."))
    };
    let mut records = Records::open(files.open(file)?).map_err(unreadable)?;
    let mut reading = Reading::new(file);
    let (mut client, mut count, mut unknown_records) = (None, 0, 0);
    let fault = loop {
        let record = match records.next() {
            Ok(Some(record)) => record,
            Ok(None) => break None,
            Err(fault) if client.is_none() => return Err(unreadable(fault)),
            Err(fault) => break Some(unreadable(fault).message),
        };
        client = client.or_else(|| detect(&record));
        unknown_records += usize::from(!client.is_some_and(|client| reading.take(client, &record)));
        count += 1;
        if extent == Extent::Head && (count >= HEAD_RECORDS || first_prompt(&reading).is_some()) {
            break None;
        }
    };
    let Some(client) = client else { return Ok(None) };
    if let Some(version) = reading.newer_version {
        let message = format!("{file} is a version {version} transcript. Upgrade loadbearing to read it.");
        return Err(Error::input("newer-format", message));
    }
    let own_call = first_prompt(&reading).is_some_and(|text| text.starts_with(OWN_MARKER));
    let mut header = Header { client, own_call, ..reading.header };
    let anonymous = header.id.is_empty();
    if anonymous {
        header.id = id_from_path(client, file);
    }
    for id in header.parents.iter_mut().chain([&mut header.id]) {
        *id = clip_line(&redact(id), 200);
    }
    let turns = reading.log.into_turns();
    Ok(Some(Transcript { header, turns, anonymous, torn_lines: records.torn, unknown_records, fault }))
}

fn first_prompt<'a>(reading: &'a Reading) -> Option<&'a str> {
    reading.log.events().find(|event| event.speaker == Speaker::User).map(|event| event.text.as_str())
}

/// Clients name their files uniquely; people reuse a name in another folder.
fn id_from_path(client: TranscriptClient, file: &str) -> String {
    let stem = path::stem(file.trim_end_matches(".zst"));
    match client {
        TranscriptClient::Plain => format!("{stem}-{}", &sha256(file)[..6]),
        _ => stem.to_owned(),
    }
}
