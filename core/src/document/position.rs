//! The one place where byte offsets become lines, columns and UTF-16 offsets.

/// `line` and the columns start at 1, `utf16_offset` at 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    /// In Unicode scalar values.
    pub column: usize,
    pub utf16_column: usize,
    pub utf16_offset: usize,
}

/// Counts are kept every this many bytes, so that one very long line costs no more than many short.
const STRIDE: usize = 64;

#[derive(Debug, Clone)]
pub(super) struct Index {
    line_starts: Vec<usize>,
    /// Characters and UTF-16 units before each stride.
    counts: Vec<(usize, usize)>,
}

impl Index {
    pub fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let line_starts = std::iter::once(0).chain(line_ends(bytes)).collect();
        let mut counts = vec![(0, 0)];
        for chunk in bytes.chunks(STRIDE) {
            counts.push(count(counts[counts.len() - 1], chunk));
        }
        Self { line_starts, counts }
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let before = |at: usize| count(self.counts[at / STRIDE], &text.as_bytes()[at / STRIDE * STRIDE..at]);
        let offset = offset.min(text.len());
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let (here, start) = (before(offset), before(self.line_starts[line - 1]));
        Position {
            line,
            column: here.0 - start.0 + 1,
            utf16_column: here.1 - start.1 + 1,
            utf16_offset: here.1,
        }
    }
}

/// The offset after each LF, CRLF or lone CR.
pub(super) fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let ends_line =
        |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    (0..bytes.len()).filter(ends_line).map(|at| at + 1)
}

fn count(so_far: (usize, usize), bytes: &[u8]) -> (usize, usize) {
    bytes.iter().fold(so_far, |(characters, units), &byte| {
        let starts = usize::from(byte & 0xc0 != 0x80);
        (characters + starts, units + starts + usize::from(byte >= 0xf0))
    })
}
