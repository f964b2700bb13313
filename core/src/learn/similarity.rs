//! How alike two instructions are in wording, in any script.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// At or above this, two phrasings are one gap.
pub const SAME_GAP: f64 = 0.45;
/// At or above this, an existing instruction covers a gap.
pub const COVERED: f64 = 0.6;

/// Lower-case words. In scripts that are written without spaces, each character counts as one.
pub fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in text.nfkc().flat_map(char::to_lowercase) {
        match c {
            '*' | '_' | '`' | '\'' | '’' => {}
            c if is_unspaced(c) => spaced.extend([' ', c, ' ']),
            c if c.is_alphanumeric() || is_combining_mark(c) => spaced.push(c),
            _ => spaced.push(' '),
        }
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Thai, Lao, Myanmar, Khmer, kana and Han.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}'
        | '\u{3041}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{323AF}')
}

/// The pairs of neighbouring words in a text.
pub struct Bigrams(BTreeSet<String>);

impl Bigrams {
    pub fn of(text: &str) -> Self {
        let words = words(text);
        Self(words.windows(words.len().clamp(1, 2)).map(|pair| pair.join(" ")).collect())
    }

    /// The Dice score, from 0 to 1. Empty text is like nothing.
    pub fn similarity(&self, other: &Self) -> f64 {
        let shared = self.0.intersection(&other.0).count();
        (2 * shared) as f64 / (self.0.len() + other.0.len()).max(1) as f64
    }
}

#[cfg(test)]
pub fn similarity(a: &str, b: &str) -> f64 {
    Bigrams::of(a).similarity(&Bigrams::of(b))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn scores_wording_not_markup() {
        assert_eq!(similarity("Run `ＭＡＫＥ` **first**.", "run make first"), 1.0);
        assert_eq!(similarity("a b c", "a b d"), 0.5);
        assert_eq!(similarity("", "..."), 0.0);
        assert_eq!(similarity("Rebase.", "rebase"), 1.0);
        assert!(similarity("提交前运行测试", "提交前请运行测试") > SAME_GAP);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]
        #[test]
        fn is_symmetric_and_bounded(a in "\\PC{0,30}", b in "\\PC{0,30}") {
            prop_assert_eq!(similarity(&a, &b), similarity(&b, &a));
            prop_assert!((0.0..=1.0).contains(&similarity(&a, &b)));
        }
    }
}
