//! The sign-off. Nothing runs without it.

use super::{Case, CaseStatus, CaseType, TransferSet};
use crate::{Error, Result};

const MIN_CASES: usize = 5;

/// Cases that a person approved and nobody has changed since. [`TransferSet::confirmed`] and
/// [`TransferSet::confirmed_any_size`] are the only ways to get one.
#[derive(Debug, Clone)]
pub struct ConfirmedSet(TransferSet);

impl ConfirmedSet {
    pub fn cases(&self) -> &[Case] {
        &self.0.cases
    }

    pub fn set(&self) -> &TransferSet {
        &self.0
    }
}

impl TransferSet {
    /// Records that a person approved the cases as they are now.
    pub fn confirm(&mut self, timestamp: String) -> Result<()> {
        self.validate()?;
        if self.cases.is_empty() {
            return Err(Error::input(
                "no-cases",
                "The set has no cases to confirm. Draft some with `loadbearing cases`.",
            ));
        }
        self.cases.iter_mut().for_each(|case| case.status = CaseStatus::Confirmed);
        self.transfer_set_hash = Some(self.hash());
        self.confirmation_timestamp = Some(timestamp);
        self.user_confirmed = true;
        Ok(())
    }

    pub fn is_confirmed(&self) -> bool {
        self.user_confirmed && self.transfer_set_hash.as_ref() == Some(&self.hash())
    }

    /// Clears a sign-off that no longer fits the cases.
    pub fn void_stale_confirmation(&mut self) {
        if !self.is_confirmed() {
            (self.user_confirmed, self.confirmation_timestamp, self.transfer_set_hash) = (false, None, None);
        }
    }

    /// Why the set is too thin to support a claim of equivalence, if it is.
    pub fn shortfall(&self) -> Option<String> {
        let lacks = |kind: &&CaseType| self.cases.iter().all(|case| case.kind != **kind);
        let missing: Vec<&str> = CaseType::ALL.iter().filter(lacks).map(|kind| kind.name()).collect();
        let lack = match (self.cases.len(), missing.join(" or ")) {
            (count, kinds) if count < MIN_CASES && kinds.is_empty() => format!("only {count}"),
            (count, kinds) if count < MIN_CASES => format!("only {count}, and no {kinds} case"),
            (_, kinds) if !kinds.is_empty() => format!("no {kinds} case"),
            _ => return None,
        };
        Some(format!(
            "An A/B run needs at least {MIN_CASES} cases, with one of each of the four types; this set has {lack}. \
             Add cases, then confirm the set."
        ))
    }

    /// The set, if it is confirmed and broad enough for an equivalence gate.
    pub fn confirmed(&self) -> Result<ConfirmedSet> {
        match self.shortfall() {
            Some(message) => Err(Error::input("too-few-cases", message)),
            None => self.confirmed_any_size(),
        }
    }

    /// For tests that claim no equivalence, such as a holdout gate.
    pub fn confirmed_any_size(&self) -> Result<ConfirmedSet> {
        self.validate()?;
        if self.is_confirmed() && !self.cases.is_empty() {
            Ok(ConfirmedSet(self.clone()))
        } else if self.user_confirmed {
            let message = "The cases changed after they were confirmed. Read them, then run `loadbearing confirm` again.";
            Err(Error::input("cases-changed", message))
        } else {
            Err(Error::input(
                "cases-unconfirmed",
                "The cases are not confirmed. Read them, then run `loadbearing confirm`.",
            ))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::GateResponse;

    fn set(count: usize) -> TransferSet {
        let mut set = TransferSet::new(Vec::new());
        set.extend(
            (0..count)
                .map(|i| Case { kind: CaseType::ALL[i % 4], input: "x".into(), ..Case::default() })
                .collect(),
        );
        set
    }

    fn refusal(change: impl Fn(&mut TransferSet)) -> String {
        let mut set = set(6);
        set.confirm("now".into()).unwrap();
        assert_eq!(set.confirmed().unwrap().cases().len(), 6);
        change(&mut set);
        set.confirmed().unwrap_err().code
    }

    #[test]
    fn any_edit_voids_the_sign_off() {
        assert_eq!(refusal(|set| set.cases[0].input.push('!')), "cases-changed");
        assert_eq!(refusal(|set| set.cases[0].gate_responses.push(GateResponse::default())), "cases-changed");
        assert_eq!(refusal(|set| set.cases[0].exercises_sections.push("A".into())), "cases-changed");
        assert_eq!(refusal(|set| set.cases.truncate(5)), "cases-changed");
        assert_eq!(refusal(|set| set.user_confirmed = false), "cases-unconfirmed");
    }

    #[test]
    fn a_thin_set_is_refused_even_when_confirmed() {
        let mut thin = set(4);
        thin.confirm("now".into()).unwrap();
        assert!(thin.confirmed().unwrap_err().message.contains("only 4"));
        assert_eq!(refusal(|set| set.cases[3].kind = CaseType::Edge), "too-few-cases");
        assert_eq!(set(501).validate().unwrap_err().code, "too-many-cases");
    }
}
