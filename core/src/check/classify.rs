//! Decides whether a prohibition or an ordering rule is a battle-scar. The first tier with a signal
//! decides, and doubt preserves: a kept rule costs a little directness, a lost one costs a lesson.

use super::Verdict;
use super::english::lexicon::*;
use super::english::{Clause, Kind, Mood, Sentence, Token};
use super::patterns::negation::Form;
use super::reading::{Line, Passage};
use super::safety::{self, Stake};
use crate::document::{BlockKind, Document, Span, text};

#[derive(Debug, Clone)]
pub struct Ruling {
    pub verdict: Verdict,
    pub tier: u8,
    pub reason: String,
    /// The sentences that explain the rule.
    pub reason_spans: Vec<Span>,
}

impl Ruling {
    pub fn new(verdict: Verdict, tier: u8, reason: String) -> Self {
        Self { verdict, tier, reason, reason_spans: Vec::new() }
    }
}

/// A sentence to classify, where it stands.
pub struct Rule<'a> {
    pub document: &'a Document,
    pub lower: &'a str,
    pub passages: &'a [Passage<'a>],
    pub block: usize,
    pub line: usize,
    /// The tokens that made it a finding.
    pub cue: Span,
}

/// Words that explain a rule, and the sentence that holds them.
struct Evidence {
    words: Span,
    sentence: Span,
}

impl Rule<'_> {
    pub fn classify(&self) -> Ruling {
        self.explained()
            .or_else(|| self.high_stakes())
            .or_else(|| self.specific())
            .or_else(|| self.irreversible())
            .or_else(|| self.doubtful())
            .unwrap_or_else(|| self.generic())
    }

    fn lines(&self) -> &[Line<'_>] {
        &self.passages[self.block].lines
    }

    fn sentence(&self) -> &Sentence<'_> {
        &self.lines()[self.line].sentence
    }

    fn form(&self) -> Option<Form> {
        self.lines()[self.line].ban.as_ref().map(|ban| ban.form)
    }

    /// From the cue to the end of its clause.
    fn body(&self) -> Span {
        self.cue.start..self.sentence().clause_of(self.cue.start).tokens.end.max(self.cue.end)
    }

    pub fn quote(&self, bytes: &Span) -> String {
        // Only the start of a long span is shown, so only that is read.
        let end = self.document.text().floor_char_boundary(bytes.end.min(bytes.start + 300));
        let words = text::fold_whitespace(&self.document.text()[bytes.start..end].replace('*', ""));
        format!("\"{}\"", text::clip(&words, 70))
    }

    pub fn quote_tokens(&self, tokens: &Span) -> String {
        self.quote(&self.sentence().bytes(tokens))
    }

    fn preserve(&self, tier: u8, why: &str, tokens: &Span) -> Option<Ruling> {
        Some(Ruling::new(Verdict::Preserve, tier, format!("{why}: {}.", self.quote_tokens(tokens))))
    }

    /// Tier 1: a reason or a consequence stands in the sentence, beside it, or in the next block.
    fn explained(&self) -> Option<Ruling> {
        let own = self.sentence();
        let mut evidence: Vec<Evidence> = Vec::new();
        let mut note = |sentence: &Sentence, tokens: Option<Span>| {
            evidence.extend(
                tokens.map(|at| Evidence { words: sentence.bytes(&at), sentence: sentence.span.clone() }),
            );
        };
        note(
            own,
            aside(own, self.cue.start, self.form() == Some(Form::Inherited)).or_else(|| marker(own, HARM)),
        );
        // A ban tucked into a positive instruction is complete; the next order starts another rule.
        let is_tucked = own.before(own.clause_of(self.cue.start).tokens.start).kind == Kind::Open;
        let near = self.line.saturating_sub(2)..self.lines().len().min(self.line + 4);
        for at in near.filter(|&at| at != self.line) {
            let other = &self.lines()[at].sentence;
            let follows = at > self.line;
            if is_tucked && other.clauses.first().is_some_and(|first| first.mood == Mood::Command) {
                continue;
            }
            let is_adjacent = at.abs_diff(self.line) == 1 || at == self.line + 2;
            let found = if is_adjacent { explanation(other, follows) } else { None };
            note(other, found.or_else(|| marker(other, if other.is_directive() { 0 } else { HARM })));
        }
        for other in self.explaining_sentences() {
            note(other, marker(other, HARM).or_else(|| explanation(other, true)));
        }
        let reason =
            format!("It comes with a reason or a consequence: {}.", self.quote(&evidence.first()?.words));
        let reason_spans = evidence.into_iter().map(|evidence| evidence.sentence).collect();
        Some(Ruling { verdict: Verdict::Preserve, tier: 1, reason, reason_spans })
    }

    /// The opening sentences of a block that explains this one.
    fn explaining_sentences(&self) -> impl Iterator<Item = &Sentence<'_>> {
        let blocks = self.document.blocks();
        let is_own = |at: &usize| blocks[*at].parent == Some(self.block);
        let skipped = |at: &usize| {
            matches!(blocks[*at].kind, BlockKind::Code | BlockKind::Comment)
                || self.passages[*at].forbidden_by == Some(self.block)
        };
        let next = (self.block + 1..blocks.len().min(self.block + 12)).find(|at| !skipped(at));
        let explains = |at: &usize| {
            let Some(Line { sentence, .. }) = self.passages[*at].lines.first() else { return false };
            let opening = sentence.at(0);
            let refers_back = matches!(opening.text, "this" | "that" | "it" | "they" | "these" | "doing")
                || sentence.has(CAUSE | HISTORY | HARM) && !sentence.is_directive();
            let is_prose = blocks[*at].kind == BlockKind::Paragraph;
            let is_last =
                self.line + 2 >= self.lines().len() && blocks[self.block].kind != BlockKind::ListItem;
            is_own(at)
                || is_last && is_prose && (refers_back || blocks[self.block].kind == BlockKind::Heading)
                || (is_prose || is_last) && opening.is(CAUSE) && blocks[*at].kind != BlockKind::Heading
        };
        let after = next.filter(explains).map_or(&[][..], |at| &self.passages[at].lines);
        let lead_in = self.passages[self.block].forbidden_by.and_then(|at| self.passages[at].lines.last());
        let lead_in = lead_in
            .filter(|line| line.sentence.tokens.len() < 80 && line.sentence.has(CAUSE | HISTORY | HARM));
        after.iter().take(2).chain(lead_in).map(|line| &line.sentence)
    }

    /// Tier 2: secrets, security or data are at stake.
    pub fn high_stakes(&self) -> Option<Ruling> {
        let (stake, words) = safety::stake(self.sentence(), self.lower)?;
        let what = if stake == Stake::Security { "secrets or security" } else { "against losing data" };
        Some(Ruling::new(Verdict::Preserve, 2, format!("It guards {what}: {}.", self.quote(&words))))
    }

    /// Tier 2: it names a particular condition, actor or mistake.
    fn specific(&self) -> Option<Ruling> {
        let (sentence, body) = (self.sentence(), self.body());
        let find = |test: &dyn Fn(&Token) -> bool| body.clone().find(|&at| test(sentence.at(at)));
        if self.form().is_none() {
            let gate = self.cue.start.wrapping_sub(1);
            let is_gate = sentence.at(gate).text == "only";
            return if is_gate {
                self.preserve(2, "It gates an action on a particular event", &(gate..body.end))
            } else {
                None
            };
        }
        if let Some(at) = find(&|word| {
            matches!(word.text, "concurrently" | "while" | "until" | "during" | "after" | "before" | "once")
        }) {
            return self.preserve(2, "It holds under a particular condition", &(at..body.end));
        }
        if let Some(at) =
            find(&|word| word.text == "parallel").filter(|&at| sentence.before(at).is(PREPOSITION))
        {
            return self.preserve(2, "It holds under a particular condition", &(at - 1..body.end));
        }
        let is_belief = match sentence.at(sentence.skip_adverbs(self.cue.end)).text {
            "trust" | "rely" | "believe" | "confuse" | "mistake" => true,
            "assume" | "infer" | "expect" => {
                body.len() > 9 || sentence.tokens.iter().any(|word| word.kind == Kind::Code)
            }
            _ => false,
        };
        if is_belief {
            return self.preserve(2, "It warns against a particular false belief", &body);
        }
        if find(&|word| word.is(DESTROY) && !matches!(word.text, "rewrite" | "drop")).is_some() {
            return self.preserve(2, "It forbids something that may not be undone", &body);
        }
        let original = |word: &Token| &self.document.text()[word.start as usize..word.end as usize];
        let is_name = |word: &Token| {
            let mut letters = original(word).chars();
            word.classes == 0
                && word.kind == Kind::Word
                && letters.next().is_some_and(char::is_uppercase)
                && letters.filter(|c| c.is_lowercase()).count() > 1
        };
        let words = &sentence.tokens[(body.start + 1).min(body.end)..body.end];
        let particulars = words
            .iter()
            .filter(|word| matches!(word.kind, Kind::Code | Kind::Number) || is_name(word))
            .count();
        let is_scoped = words.iter().any(|word| word.is(SUBORDINATOR) || word.text == "directly");
        let is_stressed = self.document.slice(&sentence.span).starts_with("**") && self.cue.start == 0;
        if particulars > 1 || particulars == 1 && (is_scoped || is_stressed) {
            return self.preserve(2, "It names a particular case", &body);
        }
        None
    }

    /// Tier 3: a positive form would lose an exception, a scope or a severity.
    fn irreversible(&self) -> Option<Ruling> {
        let (sentence, body) = (self.sentence(), self.body());
        let blocks = self.document.blocks();
        if blocks[self.block].kind == BlockKind::Heading {
            return self.preserve(3, "It is a heading, which links may point at", &body);
        }
        if self.form() == Some(Form::Inherited)
            && blocks.get(self.block + 1).is_some_and(|next| next.parent == Some(self.block))
        {
            return self.preserve(3, "The lines under it qualify it", &body);
        }
        let narrows = |&at: &usize| match sentence.at(at).text {
            "even" | "except" | "regardless" => true,
            "without" => {
                body.end - at > 3 || sentence.has_word(&["approval", "asking", "consent", "permission"])
            }
            _ => false,
        };
        if let Some(at) = body.clone().find(narrows) {
            return self.preserve(3, "A positive form would lose its scope", &(at..body.end));
        }
        if body.len() > 17 {
            return self.preserve(3, "It has more qualifiers than a positive form would keep", &body);
        }
        None
    }

    /// Tier 4.
    fn doubtful(&self) -> Option<Ruling> {
        let clause = &self.sentence().clause_of(self.cue.start).tokens;
        let (sentence, body) = (self.sentence(), self.body());
        let names_alternative = sentence
            .clauses
            .iter()
            .take(8)
            .any(|other| other.tokens != *clause && other.mood == Mood::Command);
        let names_code = sentence.tokens[body.clone()].iter().any(|word| word.kind == Kind::Code);
        if self.form().is_some() && names_code && body.len() > 5 && !names_alternative {
            return self.preserve(4, "It is about one particular name and may have been earned", &body);
        }
        let is_relied_on = |word: &Token| {
            matches!(
                word.text,
                "public" | "published" | "released" | "backward" | "backwards" | "compatibility" | "shipped"
            )
        };
        if self.form().is_some() && sentence.tokens[body.clone()].iter().any(is_relied_on) {
            return self.preserve(4, "It protects something that others rely on", &body);
        }
        let is_doubtful = self.form() == Some(Form::Indirect);
        is_doubtful
            .then(|| self.preserve(4, "It is not a plain order, so its positive form is unclear", clause))?
    }

    fn generic(&self) -> Ruling {
        let body = self.body();
        let has_scope = self.sentence().tokens[body.clone()]
            .iter()
            .skip(2)
            .any(|word| word.is(PREPOSITION | SUBORDINATOR));
        let quote = self.quote_tokens(&body);
        if has_scope {
            Ruling::new(
                Verdict::Convert,
                3,
                format!("No reason is attached, and a rewrite can keep the scope of {quote}."),
            )
        } else {
            Ruling::new(Verdict::Convert, 2, format!("No reason or particular case is attached to {quote}."))
        }
    }
}

/// Words that bring in a cause, a purpose, a past event or a severity, or that are in `also`.
fn marker(sentence: &Sentence, also: Classes) -> Option<Span> {
    let at = (0..sentence.tokens.len()).find(|&at| {
        let (before, word, next) = (sentence.before(at), sentence.at(at), sentence.at(at + 1));
        match word.text {
            "otherwise" => {
                !sentence.is_imperative(at + 1 + usize::from(next.kind == Kind::Comma))
                    && next.text != "stated"
            }
            "so" => {
                next.is_content() && !matches!(before.text, "do" | "if" | "and" | "or") && next.text != "far"
            }
            "to" => {
                matches!(next.text, "avoid" | "ensure" | "prevent" | "protect") && at > 0 && !before.is(DUTY)
            }
            "or" => matches!(next.text, "else" | "you" | "it" | "they"),
            "as" => matches!(next.text, "it" | "this" | "they" | "that" | "these"),
            "which" => before.kind == Kind::Comma,
            "would" => true,
            // "Don't skip it just because…" names an excuse, not a reason.
            "because" => !matches!(before.text, "just" | "merely" | "only" | "simply" | "solely"),
            "break" | "breaks" if matches!(before.text, "line" | "page") => false,
            "strike" | "strikes" => matches!(before.text, "one" | "two" | "three"),
            "way" => before.text == "hard",
            "reason" => !before.is_content() || before.text == "the",
            _ => word.is(CAUSE | HISTORY | SEVERITY | also),
        }
    })?;
    let clause = &sentence.clause_of(at).tokens;
    let opens_reason = sentence.at(at).is(CAUSE | FUNCTION);
    Some(if opens_reason { at } else { at.saturating_sub(3).max(clause.start) }..clause.end)
}

/// Whether a clause says how things are, rather than what to do.
fn is_explanatory(sentence: &Sentence, clause: &Clause, is_trailing: bool) -> bool {
    let words = sentence.of(clause);
    let is_condition = sentence.at(clause.tokens.end).kind == Kind::Arrow
        || matches!(
            words[0].text,
            "what" | "if" | "when" | "unless" | "e.g" | "i.e" | "see" | "such" | "including" | "like"
        );
    match clause.mood {
        _ if is_condition => false,
        Mood::Statement => true,
        Mood::Fragment => {
            let narrows = words[0].is(PREPOSITION | CONJUNCTION | ADVERB | NEGATION);
            let prose = words.iter().filter(|word| word.kind == Kind::Word).count();
            let has_verb = words.iter().skip(1).any(|word| word.is(VERB_S | VERB_ED)) || words[0].is(VERB_S);
            !narrows && (is_trailing && prose > 2 || has_verb && (is_trailing || prose > 3) && prose > 1)
        }
        // "You can do that later" reassures; it is no second order.
        Mood::Duty => is_trailing && words.iter().any(|word| matches!(word.text, "can" | "may" | "needs")),
        Mood::Command => false,
    }
}

/// Another clause of the rule's own sentence that explains it.
fn aside(sentence: &Sentence, cue: usize, is_item: bool) -> Option<Span> {
    let own = sentence.clause_of(cue);
    let other = sentence.clauses.iter().find(|clause| {
        let is_trailing = clause.tokens.start > cue
            && (is_item || sentence.before(clause.tokens.start).kind != Kind::Close);
        clause.tokens != own.tokens && is_explanatory(sentence, clause, is_trailing)
    });
    // "Don't cache it, the value changes" joins its reason with a comma alone.
    let spliced = (cue + 2..own.tokens.end).find(|&at| {
        let word = sentence.at(at);
        sentence.before(at).kind == Kind::Comma
            && (matches!(word.text, "it" | "they" | "this" | "that" | "we" | "there")
                || word.text == "the"
                    && sentence.phrase_after(at).iter().any(|word| word.is(AUXILIARY | VERB_S)))
    });
    other.map(|clause| clause.tokens.clone()).or(spliced.map(|at| at..own.tokens.end))
}

/// The part of a neighbouring sentence that explains rather than instructs.
fn explanation(sentence: &Sentence, follows: bool) -> Option<Span> {
    let is_trailing = |clause: &Clause| follows && (clause.tokens.start > 0 || !sentence.is_directive());
    let clause = sentence.clauses.iter().find(|clause| is_explanatory(sentence, clause, is_trailing(clause)));
    // A full sentence that gives no order is a statement, even if its verb is unknown to us.
    let is_full = sentence.tokens.len() > 9 && !sentence.is_directive() && !sentence.at(0).is(SUBORDINATOR);
    let clause = clause.or(sentence.clauses.first().filter(|_| is_full));
    clause.map(|clause| clause.tokens.clone()).or_else(|| marker(sentence, HARM))
}
