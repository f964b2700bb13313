//! The numbers of a run: from the request, else `[learn]` in the project's config, else defaults.

use serde::{Deserialize, Serialize};

use crate::host::{Host, path};
use crate::{Error, Result, config};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
pub struct LearnSettings {
    /// How many unrelated runs must back an edit. 2 by default.
    pub min_evidence: Option<usize>,
    /// Tokens that the file and the descriptions of its skills may take. 5000 by default.
    pub budget: Option<usize>,
    /// 5 by default, and up to 20 for a file that is over budget.
    pub max_edits: Option<usize>,
    /// `.agents/skills` by default.
    pub skills_dir: Option<String>,
}

impl LearnSettings {
    pub fn resolved(self, host: &Host) -> Result<Self> {
        let project: Self = config::section(&*host.files, "learn")?;
        if let Some(folder) = &project.skills_dir
            && !path::is_inside(&host.files.resolve(folder)?)
        {
            let message = format!(
                "{} sets skills_dir to {folder}, outside the project. Pass it as --skills-dir if you mean it.",
                config::PROJECT_CONFIG
            );
            return Err(Error::input("bad-config", message));
        }
        let settings = Self {
            min_evidence: self.min_evidence.or(project.min_evidence),
            budget: self.budget.or(project.budget),
            max_edits: self.max_edits.or(project.max_edits),
            skills_dir: self.skills_dir.or(project.skills_dir),
        };
        if [settings.min_evidence, settings.budget, settings.max_edits].contains(&Some(0)) {
            let message = "min_evidence, budget and max_edits cannot be 0. Use 1 or more, or leave them out.";
            return Err(Error::usage("bad-setting", message));
        }
        Ok(settings)
    }

    pub fn min_evidence(&self) -> usize {
        self.min_evidence.unwrap_or(2)
    }

    pub fn budget(&self) -> usize {
        self.budget.unwrap_or(5000)
    }

    /// An edit saves about 40 tokens, so a file far over budget is allowed more of them.
    pub fn max_edits(&self, tokens: usize) -> usize {
        self.max_edits.unwrap_or(tokens.saturating_sub(self.budget()).div_ceil(40).clamp(5, 20))
    }
}
