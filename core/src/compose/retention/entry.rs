//! Checks one entry of a map against its block.

use super::body::Body;
use super::comparison::Comparison;
use super::map::{Disposition, MappedBlock, MappedCondition};
use super::violation::{Kind, Violation};
use crate::corpus::wording;
use crate::document::BlockKind;
use crate::document::text::excerpt;

pub(super) fn check(comparison: &Comparison, block: usize, entry: &MappedBlock) -> Vec<Violation> {
    let mut faults = quoting_faults(&Body::of(comparison.old, block), entry);
    if entry.conditions.is_empty() && comparison.old.blocks()[block].kind != BlockKind::Heading {
        faults.push(Violation::new(Kind::BlockWithoutCondition, "The block has no condition."));
    }
    for condition in &entry.conditions {
        faults.extend(condition_faults(comparison, block, condition));
    }
    for exemption in &entry.non_binding {
        let name = format!("The exemption \"{}\"", excerpt(&exemption.quote));
        if exemption.reason.trim().is_empty() {
            faults.push(Violation::new(Kind::NonBindingWithoutReason, format!("{name} has no reason.")));
        }
        if !exemption.verified {
            faults.push(Violation::new(Kind::UnverifiedPair, format!("{name} is not verified.")));
        }
    }
    faults.into_iter().map(|fault| fault.at(comparison.old, block)).collect()
}

/// Whether the quotes are in the block and cover it, with every binding word in a condition.
pub fn quoting_faults(body: &Body, entry: &MappedBlock) -> Vec<Violation> {
    let mut faults = Vec::new();
    let conditions: Vec<&str> = entry.conditions.iter().map(|condition| condition.quote.as_str()).collect();
    let exemptions: Vec<&str> = entry.non_binding.iter().map(|exemption| exemption.quote.as_str()).collect();
    let ((bound, conditions_found), (exempt, exemptions_found)) =
        (body.cover(&conditions), body.cover(&exemptions));

    let names = entry
        .conditions
        .iter()
        .map(|condition| condition.id.as_str())
        .chain(std::iter::repeat("an exemption"));
    let found = conditions_found.into_iter().chain(exemptions_found);
    for ((quote, name), found) in conditions.iter().chain(&exemptions).zip(names).zip(found) {
        if quote.trim().is_empty() {
            faults.push(Violation::new(Kind::EmptyQuote, format!("The quote of {name} is blank.")));
        } else if !found {
            let message = format!("The quote of {name} is not in the block: \"{}\"", excerpt(quote));
            faults.push(Violation::new(Kind::QuoteNotInBlock, message));
        }
    }

    let covered: Vec<bool> = bound.iter().zip(&exempt).map(|(bound, exempt)| bound | exempt).collect();
    for rest in body.sentences().iter().filter_map(|sentence| body.uncovered(sentence, &covered)) {
        faults.push(Violation::new(
            Kind::UncoveredSentence,
            format!("No quote covers \"{}\"", &body.text[rest]),
        ));
    }
    for word in wording::binding(&body.text) {
        // A word in no quote at all has just been reported.
        if word.clone().any(|at| exempt[at] && !bound[at] && body.text.as_bytes()[at].is_ascii_alphabetic()) {
            let message = format!("\"{}\" binds, but lies only in an exemption.", &body.text[word]);
            faults.push(Violation::new(Kind::BindingMarkedNonBinding, message));
        }
    }
    faults
}

fn condition_faults(comparison: &Comparison, block: usize, condition: &MappedCondition) -> Vec<Violation> {
    let MappedCondition { id, disposition, span, reason, verified, .. } = condition;
    let (mut faults, kept, marked) = (Vec::new(), *disposition == Disposition::Kept, disposition.name());
    let mut fault = |kind, message: String| faults.push(Violation::new(kind, message));
    if *disposition != Disposition::Dropped {
        if span.trim().is_empty() {
            fault(Kind::EmptySpan, format!("{id} is marked {marked} and has no span."));
        } else if !comparison.holds(span) {
            fault(
                Kind::KeptSpanNotInCandidate,
                format!("The span of {id} is not in the new text: \"{}\"", excerpt(span)),
            );
        } else if let Some(why) = comparison.span_alteration(block, span).filter(|_| kept) {
            fault(Kind::KeptSpanAltered, format!("{id} is marked kept, but {why}."));
        }
    }
    if kept && !verified {
        fault(Kind::UnverifiedPair, format!("{id} is marked kept and is not verified."));
    }
    if !kept && reason.trim().is_empty() {
        fault(Kind::DroppedWithoutReason, format!("{id} is marked {marked} and has no reason."));
    }
    faults
}
