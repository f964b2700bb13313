//! What a run says when it ends.

use std::collections::BTreeMap;

use super::{EmittedProposal, GateResult, Kind, NotAccepted, PassResults, Skip};

pub fn rewrite_summary(pass: &PassResults) -> String {
    let (accepted, rejected) = (pass.accepted.len(), pass.not_accepted.len());
    let counts = match pass.targets.is_empty() {
        true => "No eligible rewrite targets were found for this pass.\n".to_owned(),
        false => format!(
            "- Targets evaluated: {}\n- Accepted: {accepted}\n- Not accepted: {rejected}\n",
            accepted + rejected
        ),
    };
    format!("### Evolution Pass Results\n\n{counts}{}", lists(pass))
}

pub fn score_summary(pass: &PassResults, scores_read: usize) -> String {
    let candidates = |kind| pass.targets.iter().filter(|target| target.proposal_kind == kind).count();
    let emitted = |kind| pass.accepted.iter().filter(|proposal| proposal.proposal_kind == kind).count();
    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    pass.skipped.iter().for_each(|skip| *reasons.entry(&skip.reason).or_default() += 1);
    let skips: String =
        reasons.iter().map(|(reason, count)| format!("- Skipped ({reason}): {count}\n")).collect();
    let counts = match pass.targets.is_empty() {
        true => format!("{skips}\nNo retire or reinforce candidates this pass.\n"),
        false => format!(
            "- Retire candidates: {}\n- Reinforce candidates: {}\n- Retires accepted: {}\n- Retires not accepted: {}\n\
             - Reinforces emitted: {}\n{skips}",
            candidates(Kind::Retire),
            candidates(Kind::Reinforce),
            emitted(Kind::Retire),
            pass.not_accepted.len(),
            emitted(Kind::Reinforce),
        ),
    };
    format!("### Retire/Reinforce Pass Results\n\n- Scores read: {scores_read}\n{counts}{}", lists(pass))
}

fn lists(pass: &PassResults) -> String {
    let accepted = |proposal: &EmittedProposal| {
        let (class, channel) = (proposal.artifact_class.as_str(), proposal.apply_channel.as_str());
        let EmittedProposal { file, target_path, id, message, .. } = proposal;
        format!(
            "{file}: {target_path} (class {class}, channel {channel})\n  {message}\n  Next: loadbearing review {id}"
        )
    };
    let rejected = |rejected: &NotAccepted| format!("{}: {}", rejected.title, rejected.message);
    [
        list("Accepted", pass.accepted.iter().map(accepted).collect()),
        list("Not accepted", pass.not_accepted.iter().map(rejected).collect()),
        skip_list("Gate-ineligible", &pass.gate_ineligible),
        skip_list("Skipped", &pass.skipped),
    ]
    .concat()
}

fn list(title: &str, lines: Vec<String>) -> String {
    if lines.is_empty() { String::new() } else { format!("\n#### {title}\n\n- {}\n", lines.join("\n- ")) }
}

pub fn skip_list(title: &str, skips: &[Skip]) -> String {
    let line = |skip: &Skip| {
        let advice = skip.message.as_ref().map(|advice| format!(". {advice}"));
        format!("{}: {}{}", skip.title, skip.reason, advice.unwrap_or_default())
    };
    list(title, skips.iter().map(line).collect())
}

/// A gate's result in one line.
pub fn gate_text(result: &GateResult) -> String {
    let GateResult { baseline_score, candidate_score, total, wins, losses, .. } = result;
    if let Some(rejection) = &result.guard_rejection {
        return format!("{}. {}", rejection.reason, rejection.message);
    }
    let verdict = match () {
        () if result.accepted => "",
        () if *total == 0 => " No holdout case ran, and train cases never count.",
        () if result.regressed => " It regressed: the gate allows no loss.",
        () => " The gate needs 2 wins that repeat.",
    };
    let earlier = if result.remembered {
        " This is its earlier result; a rejected candidate is not run again."
    } else {
        ""
    };
    format!(
        "baseline={baseline_score}, candidate={candidate_score} of {total} holdout cases; wins {wins}, losses {losses}.{verdict}{earlier}"
    )
}
