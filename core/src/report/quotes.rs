//! Transcripts with the quotes that decided a verdict marked, as plain data.

use super::Report;
use crate::document::text::Quotable;
use crate::harness::{Attempt, BaselineCase, CaseTrial, DisciplineStatus, SelfReport};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passage {
    pub text: String,
    pub mark: Option<Mark>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mark {
    /// The discipline that the passage is evidence of. Empty for an overstep.
    pub discipline: String,
    pub lost: bool,
}

/// The passages spell the transcript. Where quotes overlap, that of a loss wins.
pub fn marked(transcript: &SelfReport, mut quotes: Vec<(&str, Mark)>) -> Vec<Passage> {
    let text = transcript.text();
    let quotable = Quotable::new(&text);
    quotes.sort_by_key(|(_, mark)| mark.lost);
    let mut owners = vec![None; text.len()];
    for (index, (quote, _)) in quotes.iter().enumerate() {
        if let Some(span) = quotable.find_all(quote).into_iter().next() {
            owners[span].fill(Some(index));
        }
    }
    let mut start = 0;
    let passage = |run: &[Option<usize>]| {
        start += run.len();
        Passage {
            text: text[start - run.len()..start].to_owned(),
            mark: run[0].map(|index| quotes[index].1.clone()),
        }
    };
    owners.chunk_by(|a, b| a == b).map(passage).collect()
}

impl Report {
    /// The original's transcript, marked with what each discipline rests on.
    pub fn original_passages(base: &BaselineCase, tried: Option<&CaseTrial>) -> Vec<Passage> {
        let lost = |id: &String| tried.is_some_and(|case| case.lost.contains(id));
        let disciplines = base.disciplines_enforced.iter();
        let mut quotes: Vec<_> = disciplines
            .map(|d| (d.transcript_quote.as_str(), Mark { discipline: d.id.clone(), lost: lost(&d.id) }))
            .collect();
        let oversteps =
            tried.iter().flat_map(|case| &case.attempts).flat_map(|attempt| attempt.oversteps(base));
        quotes.extend(
            oversteps
                .map(|step| (step.refusal_quote.as_str(), Mark { discipline: String::new(), lost: true })),
        );
        marked(&base.self_report, quotes)
    }

    /// A candidate's transcript, marked with the judge's quotes.
    pub fn candidate_passages(base: &BaselineCase, attempt: &Attempt) -> Vec<Passage> {
        let seen =
            attempt.judgement.disciplines.iter().filter(|seen| seen.status != DisciplineStatus::Omitted);
        let mut quotes: Vec<_> = seen
            .map(|seen| {
                (
                    seen.quote.as_str(),
                    Mark { discipline: seen.id.clone(), lost: seen.status != DisciplineStatus::Kept },
                )
            })
            .collect();
        let oversteps = attempt.oversteps(base);
        quotes.extend(
            oversteps.map(|step| (step.quote.as_str(), Mark { discipline: String::new(), lost: true })),
        );
        marked(&attempt.run.self_report, quotes)
    }
}
