//! Whether a call fits on this machine, and what it gives up when it does not.

use std::sync::Arc;

use sotto_protocol::*;

use super::Status;
use crate::Core;

/// How many utterances must be waiting for their lines before each relief is taken unasked.
fn backlog_for(relief: Relief) -> usize {
    match relief {
        Relief::DropCaptions => 3,
        Relief::WidenIntervals => 4,
        Relief::ShedSpeakerLabels => 5,
    }
}

/// What is given up now. Relief that a backlog forced lasts until the backlog is gone.
pub(super) fn relief(health: &Health, chosen: &[Relief]) -> Vec<Relief> {
    let forced = |relief: Relief| {
        health.queued >= backlog_for(relief)
            || (health.queued > 0 && health.relief.contains(&relief))
    };
    Relief::ALL
        .iter()
        .copied()
        .filter(|relief| chosen.contains(relief) || forced(*relief))
        .collect()
}

/// Runs once recording has begun, so that the check never costs the opening of a meeting.
pub(super) async fn admit(status: Arc<Status>, plan: MeetingPlan, model_id: String, tracks: usize) {
    if let Ok((situation, _)) = status.core.situation(plan, Some((model_id, tracks))).await {
        status.update(|call| call.admission = Some(Box::new(situation.capacity())));
    }
}

impl Handle<Relieve> for Core {
    async fn handle(&self, Relieve { relief }: Relieve) -> Result<()> {
        self.with_call(|call| call.status.choose_relief(relief)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_is_shed_in_order_and_comes_back_only_when_the_backlog_is_gone() {
        let mut health = Health::default();
        let shed = [2, 3, 4, 5, 1, 0].map(|queued| {
            health.queued = queued;
            health.relief = relief(&health, &[]);
            assert!(Relief::ALL.starts_with(&health.relief));
            health.relief.len()
        });
        assert_eq!(shed, [0, 1, 2, 3, 3, 0]);
    }
}
