//! Bytes to text and back, without loss.

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8 {
        bom: bool,
    },
    Utf16 {
        big_endian: bool,
        bom: bool,
    },
    /// The reading of anything else. It covers Latin-1 and maps all 256 bytes, so it always
    /// writes back exactly.
    Windows1252,
}

/// Bytes `80` to `9F` of Windows-1252. The rest equal their code points.
const HIGH: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}', '\u{90}',
    '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 { bom: false } => "UTF-8",
            Self::Utf8 { bom: true } => "UTF-8 with a BOM",
            Self::Utf16 { big_endian: false, .. } => "UTF-16 LE",
            Self::Utf16 { big_endian: true, .. } => "UTF-16 BE",
            Self::Windows1252 => "Windows-1252",
        }
    }

    /// The first character that this encoding has no bytes for.
    pub fn unwritable(self, text: &str) -> Option<char> {
        text.chars().find(|&c| c == '\0' || (self == Self::Windows1252 && single_byte(c).is_none()))
    }

    /// `text` has no [unwritable](Self::unwritable) character.
    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 { bom } => [if bom { "\u{feff}" } else { "" }, text].concat().into_bytes(),
            Self::Utf16 { big_endian, bom } => (bom.then_some(0xfeff).into_iter().chain(text.encode_utf16()))
                .flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes })
                .collect(),
            Self::Windows1252 => text.chars().filter_map(single_byte).collect(),
        }
    }
}

/// Whether some file with this text has this SHA-256.
pub fn could_hash_to(text: &str, hash: &str) -> bool {
    let utf16 = |big_endian| [false, true].map(|bom| Encoding::Utf16 { big_endian, bom });
    let utf8 = [false, true].map(|bom| Encoding::Utf8 { bom });
    let mut all = [utf8, utf16(false), utf16(true)].into_iter().flatten().chain([Encoding::Windows1252]);
    all.any(|encoding| encoding.unwritable(text).is_none() && super::sha256(encoding.encode(text)) == hash)
}

fn single_byte(c: char) -> Option<u8> {
    match u8::try_from(c) {
        Ok(byte) if !(0x80..0xa0).contains(&byte) => Some(byte),
        _ => HIGH.iter().position(|&high| high == c).map(|index| 0x80 + index as u8),
    }
}

pub(super) fn decode(bytes: &[u8]) -> Result<(String, Encoding)> {
    let (text, encoding) = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, false, true)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, true, true)?,
        [1..=0x7f, 0, _, _, ..] if has_unit(bytes, *b"\n\0") => utf16(bytes, false, false)?,
        [0, 1..=0x7f, _, _, ..] if has_unit(bytes, *b"\0\n") => utf16(bytes, true, false)?,
        [0xef, 0xbb, 0xbf, rest @ ..] => match std::str::from_utf8(rest) {
            Ok(text) => (text.to_owned(), Encoding::Utf8 { bom: true }),
            Err(fault) => return Err(unreadable(&format!("byte {} is not UTF-8", fault.valid_up_to() + 4))),
        },
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => (text.to_owned(), Encoding::Utf8 { bom: false }),
            Err(_) => {
                let read = |&byte: &u8| {
                    HIGH.get(usize::from(byte).wrapping_sub(0x80)).copied().unwrap_or(byte.into())
                };
                (bytes.iter().map(read).collect(), Encoding::Windows1252)
            }
        },
    };
    if text.contains('\0') {
        return Err(unreadable("it holds NUL bytes, as binary and UTF-32 files do"));
    }
    Ok((text, encoding))
}

fn has_unit(bytes: &[u8], unit: [u8; 2]) -> bool {
    bytes.chunks_exact(2).any(|pair| pair == unit)
}

fn utf16(bytes: &[u8], big_endian: bool, bom: bool) -> Result<(String, Encoding)> {
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let units = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]]));
    match char::decode_utf16(units).collect() {
        Ok(text) if bytes.len().is_multiple_of(2) => Ok((text, Encoding::Utf16 { big_endian, bom })),
        _ => Err(unreadable("it starts as UTF-16 but has a broken character")),
    }
}

fn unreadable(cause: &str) -> Error {
    Error::input("unreadable-encoding", format!("This cannot be read as text: {cause}. Save it as UTF-8."))
}
