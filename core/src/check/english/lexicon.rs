//! Word classes. A word may be in several, and an inflected form takes the classes of its stem.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::OnceLock;

/// A set of the classes below.
pub type Classes = u32;

/// The base form of a verb, which can open an imperative.
pub const VERB: Classes = 1;
/// A verb with -s, which may as well be a plural noun.
pub const VERB_S: Classes = 1 << 1;
pub const VERB_ED: Classes = 1 << 2;
pub const VERB_ING: Classes = 1 << 3;
/// A finite auxiliary or modal: the surest sign of a statement.
pub const AUXILIARY: Classes = 1 << 4;
/// Turns a statement into an obligation, a permission or a preference.
pub const DUTY: Classes = 1 << 5;
pub const DETERMINER: Classes = 1 << 6;
pub const PRONOUN: Classes = 1 << 7;
pub const PREPOSITION: Classes = 1 << 8;
pub const CONJUNCTION: Classes = 1 << 9;
/// Opens a subordinate or relative clause.
pub const SUBORDINATOR: Classes = 1 << 10;
/// May stand between the start of a clause and its imperative.
pub const ADVERB: Classes = 1 << 11;
/// Introduces a cause, a purpose or a consequence.
pub const CAUSE: Classes = 1 << 12;
/// Tells of a past event.
pub const HISTORY: Classes = 1 << 13;
/// Names something that goes wrong.
pub const HARM: Classes = 1 << 14;
/// Says how seriously a rule is meant.
pub const SEVERITY: Classes = 1 << 15;
/// Stands in for a standard that the text does not give.
pub const VAGUE: Classes = 1 << 16;
/// A degree with no stated threshold.
pub const DEGREE: Classes = 1 << 17;
/// Marks behaviour that a reader would not expect.
pub const SURPRISE: Classes = 1 << 18;
pub const SECRET: Classes = 1 << 19;
pub const DESTROY: Classes = 1 << 20;
/// Something that cannot be had back once destroyed.
pub const ASSET: Classes = 1 << 21;
/// A common function word of another language written in the Latin alphabet.
pub const FOREIGN: Classes = 1 << 22;
/// May take part in a rule of any pattern; sentences without one skip the word-by-word search.
pub const NEGATION: Classes = 1 << 23;
pub const SEQUENCE: Classes = 1 << 24;

pub const FUNCTION: Classes = AUXILIARY | DETERMINER | PRONOUN | PREPOSITION | CONJUNCTION | SUBORDINATOR;
/// The classes that an inflected form inherits.
const MEANING: Classes = HARM | SECRET | DESTROY | ASSET;

const LISTS: &[(Classes, &str)] = &[
    (VERB, include_str!("verbs.txt")),
    (
        VERB_ED,
        "began begun bit bitten broke broken brought built came caught chose chosen done drawn drew fell \
         felt forgot forgotten found gave given gone got grew held hid hidden kept knew known led left lost \
         made meant met overridden overwritten overwrote paid ran rewritten said sat saw seen sent shown \
         spent stood stuck taken taught thought threw thrown told took understood went written wrote",
    ),
    (AUXILIARY, "am are can could did does had has is may might must shall should was were will would"),
    (
        DUTY,
        "acceptable advised allowed always best better convention critical discouraged encouraged essential \
         expected fine forbidden ideally important mandatory must necessary need needs never ok okay ought \
         permitted please policy preferable preferably preferred prohibited recommend recommended require \
         required requirement requires responsibility responsible shall should supposed vital welcome",
    ),
    (
        DETERMINER,
        "a all an another any both each either every its my no one our some such that the their these this \
         those your",
    ),
    (
        PRONOUN,
        "anyone anything everyone everything he i it me nobody none nothing she someone something that them \
         there these they this those us we you yourself",
    ),
    (
        PREPOSITION,
        "about above across after against along among around as at before behind below between beyond by \
         despite during except for from in inside into like of off on onto outside over per than through to \
         toward towards under until upon via with within without",
    ),
    (CONJUNCTION, "and but nor or so then yet"),
    (
        SUBORDINATOR,
        "although because how if once since that though unless until what whatever when whenever where \
         whereas wherever whether which while who whose why",
    ),
    (
        ADVERB,
        "again also always else ever first instead just later next now only otherwise please second still \
         therefore third",
    ),
    (
        CAUSE,
        "because cause caused causes causing consequence consequently due hence lest otherwise \
         prevents rationale reason since therefore thus why",
    ),
    (
        HISTORY,
        "ago bitten burned burnt happened historically incident incidents learned learnt lesson lessons \
         observed outage postmortem previously regressed repeatedly",
    ),
    (
        HARM,
        "break breakage brittle broke broken bloat burn clobber collide collision confuse confusing confusion \
         corrupt corruption costly crash danger dangerous deadlock defeat drift expensive flake flakiness \
         flaky footgun fragile gotcha hang harm harmful hazard hurt irreversible leak lose loss lost mangle \
         mask mislead misleading nondeterministic pitfall poison pollute race regression risk risky rot \
         silent silently slow stale starve trap undermine unreliable unsafe unstable waste wasteful wrong",
    ),
    (SEVERITY, "catastrophic circumstances critical ever exceptions fatal non-negotiable strictly"),
    (
        VAGUE,
        "accordingly adequate adequately ambiguous appropriate appropriately comfortably elsewhere excessive \
         excessively gracefully judiciously meaningful overly proper properly \
         reasonable reasonably sensible sensibly somehow somewhere sparingly sufficient sufficiently suitable \
         suitably unnecessarily unnecessary wisely",
    ),
    (
        DEGREE,
        "applicable beneficial big complex complicated desired feasible helpful important justified large \
         major necessary needed non-trivial nontrivial possible practical relevant required significant \
         significantly substantial substantially uncertain unclear unsure useful warranted worthwhile",
    ),
    (
        SURPRISE,
        "auto-generated autogenerated automatically cached case-sensitive deprecated fails ignored ignores \
         implicitly intermittently occasionally only overwrites overwritten regenerated rejects requires \
         silently sometimes unreliable",
    ),
    (
        SECRET,
        "credential csrf exfiltrate passphrase password pii secret sqli ssrf unsanitised unsanitized \
         untrusted vulnerability vulnerable xss",
    ),
    (
        DESTROY,
        "clobber delete deletion destroy discard drop erase overwrite overwritten prune purge remove reset \
         revert rewrite truncate wipe",
    ),
    (
        ASSET,
        "account backup branch bucket change cluster commit customer data database db directory disk file \
         folder history migration order record repo repository snapshot stash state table tag volume work \
         worktree",
    ),
    (
        FOREIGN,
        "al alla auf aux avec che chaque com como con dans das dass del della dem den der des deve die \
         dla du een ein eine el en est et het für immer ist jamais jest la las le les los mai mit não ne nicht \
         nie niet nunca och oder para pas por pour que qui se sem sempre ser siempre sin sind sont sur toujours \
         tous uma un una und une untuk verwenden voor vous werden yang zu",
    ),
    (
        NEGATION,
        "avoid avoided avoiding ban banned circumstances disallowed discouraged forbid forbidden forbids \
         neither never no nobody none nor not nothing off-limits prohibit prohibited prohibits refrain resist \
         stay steer stop unacceptable",
    ),
    (
        SEQUENCE,
        "after afterward afterwards ahead before beforehand concurrently first once order parallel precede \
         precedes prerequisite prior sequence sequentially soon till until upfront wait while yet",
    ),
];

/// Word hashes are already mixed, so the table uses them as they are.
#[derive(Default)]
struct Identity(u64);

impl Hasher for Identity {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("keys are u64")
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}

type Table = HashMap<u64, Classes, BuildHasherDefault<Identity>>;

/// FNV-1a of a stem and an ending, so that stems are tried without building strings.
fn hash(stem: &str, ending: &str) -> u64 {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    ending.as_bytes().iter().fold(stem.as_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step), step)
}

fn table() -> &'static Table {
    static TABLE: OnceLock<Table> = OnceLock::new();
    TABLE.get_or_init(|| {
        let mut table = Table::with_capacity_and_hasher(1500, Default::default());
        for (classes, words) in LISTS {
            for word in words.split_ascii_whitespace() {
                *table.entry(hash(word, "")).or_default() |= classes;
            }
        }
        table
    })
}

/// The classes of a word in lower case.
pub fn classes(word: &str) -> Classes {
    let table = table();
    let listed = |stem: &str, ending: &str| table.get(&hash(stem, ending)).copied().unwrap_or(0);
    let own = listed(word, "");
    if own & (FUNCTION | VERB | ADVERB) != 0 || word.len() < 4 {
        return own;
    }
    let inflected =
        |stem: Classes, form: Classes| own | stem & MEANING | if stem & VERB != 0 { form } else { 0 };
    // "mov(e)", "stop(p)" and "cop(y)" are the ways in which an ending changes its stem.
    let respelled = |stem: &str| match stem.as_bytes() {
        [.., a, b] if a == b && a.is_ascii() => listed(stem, "") | listed(&stem[..stem.len() - 1], ""),
        [.., b'i'] => listed(&stem[..stem.len() - 1], "y"),
        _ => listed(stem, "") | listed(stem, "e"),
    };
    match word.as_bytes() {
        [.., b'e', b's'] => inflected(respelled(&word[..word.len() - 2]), VERB_S),
        [.., b's'] => inflected(listed(&word[..word.len() - 1], ""), VERB_S),
        [.., b'e', b'd'] => inflected(respelled(&word[..word.len() - 2]), VERB_ED),
        [.., b'i', b'n', b'g'] => inflected(respelled(&word[..word.len() - 3]), VERB_ING),
        [.., b'l', b'y'] => own | ADVERB,
        // "re-run" and "force-push" are verbs because their last part is.
        _ => own | word.bytes().rposition(|b| b == b'-').map_or(0, |at| listed(&word[at + 1..], "") & VERB),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflected_forms_take_the_classes_of_their_stem() {
        for (word, expected) in [
            ("moves", VERB_S),
            ("stopped", VERB_ED),
            ("copied", VERB_ED),
            ("deleting", VERB_ING | DESTROY),
            ("passwords", SECRET),
            ("re-run", VERB),
            ("promptly", ADVERB),
            ("apply", VERB),
            ("cafés", 0),
        ] {
            assert_eq!(classes(word), expected, "{word}");
        }
    }
}
