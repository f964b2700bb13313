//! What must still be true when a proposal is applied, of the items that were accepted.

use serde::{Deserialize, Serialize};
use yaml_rust2::YamlLoader;

use super::plan::Plan;
use super::{Proposal, ProposalEvidence};
use crate::diff::excerpt;
use crate::document::{Document, text, tokens_estimate};
use crate::host::Host;
use crate::{Error, Result, config, corpus};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(rename = "ApplyCondition"))]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Condition {
    /// A file that the proposal relied on still has this SHA-256; `None` if it did not exist.
    Unchanged { path: String, hash: Option<String> },
    /// `files` whole, and the `description` of each of `skills`, stay within `limit` estimated
    /// tokens. With `or_falls`, a total that was over already only has to fall.
    Budget { files: Vec<String>, skills: Vec<String>, limit: usize, or_falls: bool },
    /// The file still holds this text, whatever its wrapping. `name` says what the text is.
    Keeps { path: String, text: String, name: String },
    /// The instruction with this id and text has not become one that may never be retired.
    NeverRetire { target: String, text: String },
}

impl Condition {
    pub(super) fn check(&self, host: &Host, plan: &Plan) -> Result<()> {
        let before = |path: &str| {
            let bytes = host.files.read(path)?;
            bytes.map(|bytes| Document::decode(&bytes).map_err(|error| error.in_file(path))).transpose()
        };
        let after = |path: &str| plan.get(path).map_or_else(|| before(path), |document| Ok(document.clone()));
        match self {
            Self::Unchanged { path, hash } if host.files.read(path)?.map(text::sha256) != *hash => {
                let message = format!("{path} has changed since this proposal was made. Make it again.");
                Err(Error::input("file-changed", message))
            }
            Self::Unchanged { .. } => Ok(()),
            Self::Budget { files, skills, limit, or_falls } => {
                let (was, total) =
                    (loaded_tokens(files, skills, &before)?, loaded_tokens(files, skills, &after)?);
                if total <= *limit || (*or_falls && total < was) {
                    return Ok(());
                }
                let message = format!(
                    "These edits would leave {total} tokens always loaded (now {was}), over the budget of {limit}. \
                    Accept one that removes text, or reject one that adds it."
                );
                Err(Error::refused("over-budget", message))
            }
            Self::Keeps { path, text, name } => {
                let result = after(path)?.map(|document| text::fold_whitespace(document.text()));
                if result.is_some_and(|result| result.contains(&text::fold_whitespace(text))) {
                    return Ok(());
                }
                let message = format!(
                    "{path} would lose {name}: {:?}. Reject the edit that removes it.",
                    excerpt(text, 80)
                );
                Err(Error::refused("invariant-violated", message))
            }
            Self::NeverRetire { target, text } => check_retirable(host, target, text),
        }
    }
}

fn check_retirable(host: &Host, target: &str, text: &str) -> Result<()> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Evolve {
        never_retire: Vec<String>,
    }
    let listed = config::section::<Evolve>(&*host.files, "evolve")?.never_retire;
    let covers = |id: &String| id == target || target.split_once('#').is_some_and(|(file, _)| id == file);
    let why = match () {
        () if listed.iter().any(covers) => "is listed in evolve.never_retire",
        () if is_protective(text) => "guards secrets or access",
        () => return Ok(()),
    };
    Err(Error::refused(
        "never-retire",
        format!("{target} {why}, so it is never retired. Reject this proposal."),
    ))
}

/// Text can become an invariant after a proposal was made, so the corpus is read as it is now.
pub(super) fn check_invariants(host: &Host, proposal: &Proposal, plan: &Plan) -> Result<()> {
    for (path, base) in &proposal.bases {
        let Some(after) = plan.get(path) else { continue };
        let invariants = corpus::invariants(&*host.files, path)?;
        let (before, nothing) = (Document::parse(base)?, Document::parse("")?);
        let after = after.as_ref().unwrap_or(&nothing);
        // A rendition may lay invariants out anew. Its gate has checked how.
        let lost = match proposal.evidence {
            ProposalEvidence::Retention { .. } => corpus::violated(&invariants, after).first().copied(),
            _ => corpus::broken(&invariants, &before, after).first().map(|(_, invariant)| *invariant),
        };
        if let Some(invariant) = lost {
            let (id, text) = (&invariant.id, excerpt(&invariant.text, 80));
            let message =
                format!("{path} would not keep the invariant {id} ({text:?}). Make the proposal again.");
            return Err(Error::refused("invariant-violated", message));
        }
    }
    Ok(())
}

/// Whether a text speaks of secrets, privileges or trust, and so is never retired.
pub fn is_protective(text: &str) -> bool {
    let pattern = regex_lite::Regex::new("(?is)secret|credential|least.privilege|fail.closed|trust.boundar");
    pattern.expect("the pattern is valid").is_match(text)
}

fn loaded_tokens(
    files: &[String],
    skills: &[String],
    read: &dyn Fn(&str) -> Result<Option<Document>>,
) -> Result<usize> {
    let mut total = 0;
    for path in files {
        total += read(path)?.map_or(0, |document| tokens_estimate(document.text()));
    }
    for path in skills {
        total += read(path)?.map_or(0, |skill| tokens_estimate(&description(&skill)));
    }
    Ok(total)
}

/// Frontmatter that does not parse counts whole, so that a fault cannot slip under the budget.
fn description(skill: &Document) -> String {
    let yaml = skill.frontmatter().unwrap_or_default();
    match YamlLoader::load_from_str(yaml) {
        Ok(parsed) => {
            parsed.first().and_then(|keys| keys["description"].as_str()).unwrap_or_default().trim().to_owned()
        }
        Err(_) => yaml.to_owned(),
    }
}
