use serde::{Deserialize, Serialize};

pub trait Progress {
    fn emit(&self, event: ProgressEvent);
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum ProgressEvent {
    /// The worst case, stated before the first call.
    Estimate {
        calls: usize,
        tokens: usize,
        message: String,
    },
    Stage {
        label: String,
    },
    /// Something to read before the run goes on. It may have several lines.
    Note {
        message: String,
    },
    Warning {
        message: String,
    },
    /// Totals so far. `replayed` calls came from the journal and cost nothing.
    Calls {
        made: usize,
        replayed: usize,
        in_flight: usize,
        tokens: usize,
    },
    /// One case in one round. Round 0 is the baseline.
    Cell {
        round: usize,
        case_id: String,
        state: CellState,
    },
    /// A round has ended. Round 0 carries the original's size.
    Round {
        round: usize,
        characters: usize,
        pass: bool,
        message: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum CellState {
    Running,
    Judging,
    Rechecking,
    /// The baseline of this case is captured.
    Captured,
    Equivalent,
    Diverged,
    Regressed,
}
