//! Picks which transcripts to read when there are too many. The draw favours recent runs, and is a
//! hash rather than a random number, so that the next run finds the same analyses in its cache.

use sha2::{Digest, Sha256};

use super::{DAY_MS, Listed};

const HALF_LIFE_DAYS: f64 = 14.0;

/// Sets `sampled` on `limit` of them. Interactive and automated runs each get a fifth of the
/// places if they can fill it.
pub fn sample(listed: &mut [Listed], limit: usize, salt: &str, now_ms: i64) {
    let ranks: Vec<f64> = listed.iter().map(|run| rank(run, salt, now_ms)).collect();
    let mut order: Vec<usize> = (0..listed.len()).collect();
    order.sort_by(|a, b| ranks[*a].total_cmp(&ranks[*b]));
    let of_kind = |automated| {
        let kind = order.iter().copied().filter(|index| listed[*index].header.automated == automated);
        kind.take(limit.div_ceil(5).min(limit / 2)).collect::<Vec<_>>()
    };
    let reserved = [of_kind(false), of_kind(true)].concat();
    let others = order.iter().filter(|index| !reserved.contains(index));
    for index in reserved.iter().chain(others).take(limit) {
        listed[*index].sampled = true;
    }
}

/// The logarithm of -ln(u) / 2^(-age / half-life), which has the same order and cannot overflow.
fn rank(run: &Listed, salt: &str, now_ms: i64) -> f64 {
    let digest = Sha256::digest(format!("{salt}\n{}", run.header.identity()));
    let bits = digest.iter().take(6).fold(0u64, |bits, byte| bits << 8 | u64::from(*byte));
    let uniform = (bits as f64 + 0.5) / (1u64 << 48) as f64;
    let age_days = run.active_ms.map_or(0.0, |active| now_ms.saturating_sub(active) as f64 / DAY_MS as f64);
    (-uniform.ln()).log2() + age_days / HALF_LIFE_DAYS
}
