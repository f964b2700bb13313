//! A stream of JSON records from a file that may be compressed, torn or oddly encoded.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use serde_json::Value;

/// A longer record is skipped, which bounds memory whatever the file's size.
const MAX_RECORD_BYTES: u64 = 32 << 20;
const ZSTD_MAGIC: &[u8] = &[0x28, 0xB5, 0x2F, 0xFD];

type Source = Box<dyn BufRead>;

pub struct Records {
    source: Source,
    line: Vec<u8>,
    /// The rest of a file that is one JSON array.
    queued: std::vec::IntoIter<Value>,
    at_start: bool,
    /// Lines that are not JSON, or too long.
    pub torn: usize,
}

impl Records {
    pub fn open(file: Box<dyn Read>) -> io::Result<Self> {
        let mut source: Source = Box::new(BufReader::with_capacity(16 << 10, file));
        if source.fill_buf()?.starts_with(ZSTD_MAGIC) {
            source = Box::new(BufReader::new(Frames(Some(frame(source)?))));
        }
        match *source.fill_buf()? {
            [0xEF, 0xBB, 0xBF, ..] => source.consume(3),
            [0xFF, 0xFE, ..] => source = from_utf16(source, u16::from_le_bytes)?,
            [0xFE, 0xFF, ..] => source = from_utf16(source, u16::from_be_bytes)?,
            _ => {}
        }
        Ok(Self { source, line: Vec::new(), queued: Vec::new().into_iter(), at_start: true, torn: 0 })
    }

    pub fn next(&mut self) -> io::Result<Option<Value>> {
        loop {
            if let Some(record) = self.queued.next() {
                return Ok(Some(record));
            }
            self.line.clear();
            let length = (&mut self.source).take(MAX_RECORD_BYTES).read_until(b'\n', &mut self.line)?;
            if length == 0 {
                return Ok(None);
            }
            if length as u64 == MAX_RECORD_BYTES && !self.line.ends_with(b"\n") {
                self.source.skip_until(b'\n')?;
            }
            if self.line.trim_ascii().is_empty() {
                continue;
            }
            let opens_document =
                std::mem::take(&mut self.at_start) && matches!(self.line.trim_ascii(), b"{" | b"[");
            match if opens_document { self.rest_as_document()? } else { parse(&mut self.line) } {
                Some(Value::Array(records)) => self.queued = records.into_iter(),
                Some(record) => return Ok(Some(record)),
                None => self.torn += 1,
            }
        }
    }

    /// Reads a file that is one indented JSON value. If it is not, its lines are read one by one.
    fn rest_as_document(&mut self) -> io::Result<Option<Value>> {
        let first_line = self.line.len();
        (&mut self.source).take(MAX_RECORD_BYTES).read_to_end(&mut self.line)?;
        let document = parse(&mut self.line);
        if document.is_none() {
            let unread = std::mem::replace(&mut self.source, Box::new(io::empty()));
            self.source = Box::new(Cursor::new(self.line.split_off(first_line)).chain(unread));
        }
        Ok(document)
    }
}

fn parse(bytes: &mut [u8]) -> Option<Value> {
    serde_json::from_slice(bytes).ok().or_else(|| {
        replace_lone_surrogates(bytes);
        serde_json::from_str(String::from_utf8_lossy(bytes).trim_start_matches(['\u{feff}', '\0'])).ok()
    })
}

/// JavaScript clients write half a surrogate pair when they cut a string, and serde_json refuses it.
fn replace_lone_surrogates(bytes: &mut [u8]) {
    let unit = |bytes: &[u8], at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < bytes.len() {
        at += match unit(bytes, at) {
            Some(0xD800..=0xDBFF) if matches!(unit(bytes, at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                bytes[at..at + 6].copy_from_slice(b"\\uFFFD");
                6
            }
            _ if bytes[at] == b'\\' => 2,
            _ => 1,
        };
    }
}

/// What PowerShell's `>` writes.
fn from_utf16(source: Source, unit: fn([u8; 2]) -> u16) -> io::Result<Source> {
    let mut bytes = Vec::new();
    if source.take(MAX_RECORD_BYTES).read_to_end(&mut bytes)? as u64 == MAX_RECORD_BYTES {
        return Err(io::Error::other("it is UTF-16 and over 32 MiB; save it as UTF-8"));
    }
    let units: Vec<u16> = bytes.chunks_exact(2).skip(1).map(|pair| unit([pair[0], pair[1]])).collect();
    Ok(Box::new(Cursor::new(String::from_utf16_lossy(&units).into_bytes())))
}

type Frame = StreamingDecoder<Source, FrameDecoder>;

fn frame(source: Source) -> io::Result<Frame> {
    StreamingDecoder::new(source).map_err(|_| io::Error::other("its compressed data is damaged"))
}

/// Zstandard frames one after another, as appending to a compressed file leaves them.
struct Frames(Option<Frame>);

impl Read for Frames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(current) = &mut self.0 {
            let length = current.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            if let Some(mut source) = self.0.take().map(Frame::into_inner)
                && !source.fill_buf()?.is_empty()
            {
                self.0 = Some(frame(source)?);
            }
        }
        Ok(0)
    }
}
