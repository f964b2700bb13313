//! The second half of `clarify`'s gate: the candidate must take less interpreting.

use super::{Baseline, Rigor, Trial};

/// The judge's ratings, summed over a trial's cases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Directness {
    pub original: usize,
    pub candidate: usize,
    /// How far two runs of the original differed. Measured at strict rigor only.
    pub noise: usize,
}

impl Directness {
    pub fn of(baseline: &Baseline, trial: &Trial, rigor: Rigor) -> Self {
        let total = |(a, b): (usize, usize), (x, y): (u8, u8)| (a + usize::from(x), b + usize::from(y));
        let signals = trial.cases.iter().map(|case| &case.efficiency_signal);
        let (original, candidate) = signals
            .map(|signal| (signal.original_directness, signal.candidate_directness))
            .fold((0, 0), total);
        let repeats = baseline.cases.iter().filter_map(|case| Some(&case.repeat.as_ref()?.judgement));
        let (first, second) =
            repeats.map(|seen| (seen.original_directness, seen.candidate_directness)).fold((0, 0), total);
        Self { original, candidate, noise: if rigor == Rigor::Strict { first.abs_diff(second) } else { 0 } }
    }

    pub fn is_gain(self) -> bool {
        self.candidate > self.original + self.noise
    }
}

impl std::fmt::Display for Directness {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "total directness went from {} to {}", self.original, self.candidate)?;
        if self.noise > 0 {
            write!(f, ", and two runs of the original differ by {}", self.noise)?;
        }
        Ok(())
    }
}
