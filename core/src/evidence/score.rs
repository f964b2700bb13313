//! weight = sign × trust × support × decay × outcome, once for each instruction and build.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Observation, Record, Severity};

const HALF_LIFE_MS: f64 = 14.0 * 86_400_000.0;
const LEAST_DECAY: f64 = 0.05;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct InstructionScore {
    /// The instruction's id.
    pub principle_id: String,
    pub net_score: f64,
    pub positive_weight: f64,
    /// A magnitude, like each build's weight.
    pub negative_weight: f64,
    /// The distinct steps of each build, summed.
    pub corroboration: usize,
    pub tier_breakdown: TierBreakdown,
    pub contributing_builds: Vec<BuildWeight>,
}

/// The net score, split by where the outcomes came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct TierBreakdown {
    pub internal: f64,
    pub external: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct BuildWeight {
    /// The build.
    pub archive_id: String,
    pub sign: i8,
    pub weight: f64,
}

/// The one outcome that stands for a build.
pub struct Contribution<'a> {
    pub record: &'a Record,
    pub steps: usize,
    /// Negative for a violation or a stall.
    pub weight: f64,
}

/// For each build, its heaviest negative outcome, or else its heaviest positive one. In build order.
pub fn contributions<'a>(
    records: &mut dyn Iterator<Item = &'a Record>,
    now_ms: i64,
) -> Vec<Contribution<'a>> {
    let mut builds: BTreeMap<&str, Vec<&Record>> = BTreeMap::new();
    for record in records {
        builds.entry(&record.observation.build).or_default().push(record);
    }
    let contribution = |mut records: Vec<&'a Record>| {
        let negative = records.iter().any(|record| record.observation.is_negative());
        records.retain(|record| record.observation.is_negative() == negative);
        let steps: BTreeSet<_> =
            records.iter().filter_map(|record| record.observation.step.as_ref()).collect();
        let support = (1.0 + 0.08 * steps.len().saturating_sub(1) as f64).min(1.5);
        let weighed = records.into_iter().map(|record| {
            let line = &record.observation;
            (trust(line) * support * decay(now_ms - record.at_ms) * outcome(line), record)
        });
        // The tier breaks ties, so that the order of lines never shows in a score.
        let tier = |record: &Record| record.observation.external == Some(true);
        let (weight, record) = weighed.max_by(|a, b| a.0.total_cmp(&b.0).then(tier(a.1).cmp(&tier(b.1))))?;
        Some(Contribution { record, steps: steps.len(), weight: if negative { -weight } else { weight } })
    };
    builds.into_values().filter_map(contribution).collect()
}

fn scorable<'a>(records: &[&'a Record]) -> impl Iterator<Item = &'a Record> {
    records.iter().copied().filter(|record| record.observation.ignored != Some(true))
}

/// `None` if no outcome counts towards a score.
pub fn score(id: &str, records: &[&Record], now_ms: i64) -> Option<InstructionScore> {
    let builds = contributions(&mut scorable(records), now_ms);
    let sum =
        |of: &dyn Fn(&Contribution) -> bool| rounded(builds.iter().filter(|b| of(b)).map(|b| b.weight).sum());
    let external = |build: &Contribution| build.record.observation.external == Some(true);
    let listed = |build: &Contribution| BuildWeight {
        archive_id: build.record.observation.build.clone(),
        sign: if build.weight < 0.0 { -1 } else { 1 },
        weight: rounded(build.weight.abs()),
    };
    (!builds.is_empty()).then(|| InstructionScore {
        principle_id: id.to_owned(),
        net_score: sum(&|_| true),
        positive_weight: sum(&|build| build.weight > 0.0),
        negative_weight: sum(&|build| build.weight < 0.0).abs(),
        corroboration: builds.iter().map(|build| build.steps).sum(),
        tier_breakdown: TierBreakdown { internal: sum(&|build| !external(build)), external: sum(&external) },
        contributing_builds: builds.iter().map(listed).collect(),
    })
}

/// The net score as it stood at that time.
pub fn net_at(records: &[&Record], ms: i64) -> f64 {
    let builds = contributions(&mut scorable(records).filter(|record| record.at_ms <= ms), ms);
    rounded(builds.iter().map(|build| build.weight).sum())
}

fn trust(line: &Observation) -> f64 {
    let role = line.role.as_deref().unwrap_or_default().to_ascii_lowercase();
    let base: f64 = match role {
        _ if role.contains("security") || role.contains("review") => 1.3,
        _ if role.contains("engineer") || role.contains("author") => 1.0,
        _ => 0.7,
    };
    let times = |flag: Option<bool>, factor| if flag == Some(true) { factor } else { 1.0 };
    (base * times(line.adversarial, 1.2) * times(line.external, 1.15)).clamp(0.5, 2.0)
}

fn decay(age_ms: i64) -> f64 {
    (-(age_ms.max(0) as f64) / HALF_LIFE_MS).exp2().max(LEAST_DECAY)
}

fn outcome(line: &Observation) -> f64 {
    if line.is_negative() {
        return match line.severity.unwrap_or_default() {
            Severity::Blocking => 1.3,
            Severity::Warning => 1.0,
            Severity::Info => 0.5,
        };
    }
    match line.verdict.as_deref().unwrap_or_default().trim().to_ascii_lowercase().as_str() {
        "clean" | "approve" => 1.15,
        "warning" => 0.9,
        "blocking" => 0.65,
        _ => 1.0,
    }
}

/// To six places, so that platforms agree and no zero has a sign.
fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6 + 0.0
}
