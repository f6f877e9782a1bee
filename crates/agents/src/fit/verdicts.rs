//! One figure against one limit.

use sotto_protocol::{Agent, Verdict};

use super::BUDGETS;

pub(super) const BRIEFING_WAITS: (f64, f64) = (60.0, 180.0);
pub(super) const BATCH_SHARES: (f64, f64) = (0.5, 1.0);
/// Strict, because captions share the processor all call long.
pub(super) const CAPTION_SHARES: (f64, f64) = (0.33, 0.66);

/// `limits` are the most that is green, and the most that is yellow.
pub(super) fn judge(effective: f64, (green, yellow): (f64, f64)) -> Verdict {
    match effective {
        _ if effective <= green => Verdict::Green,
        _ if effective <= yellow => Verdict::Yellow,
        _ => Verdict::Red,
    }
}

/// None for an agent that does not run live.
pub(super) fn recommended_budget(agent: Agent, effective: f64) -> Option<u32> {
    let roomy = 5 * (2.0 * effective / 5.0).ceil().min(1e6) as u32;
    Some(agent.default_interval()?.max(roomy.min(*BUDGETS.end())))
}
