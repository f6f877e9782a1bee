//! When each agent runs. Each has one task, so none can overlap itself.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use sotto_protocol::{Agent, Result};
use tokio::time::{Instant, sleep, sleep_until};

use super::Crew;
use crate::Host;

/// Pushback starts the objection handler at once, but no more often than this.
const URGENT_SPACING: Duration = Duration::from_secs(5);
/// The Principal Agent also runs unprompted, to catch answers that were only spoken.
const IDLE_RECONCILIATION: Duration = Duration::from_secs(120);

impl<H: Host> Crew<H> {
    pub async fn start(self: &Arc<Self>) -> Result<()> {
        self.reconsider().await?;
        for agent in Agent::LIVE {
            let crew = self.clone();
            self.tasks.spawn(async move {
                let mut last_urgent = None;
                while crew
                    .stopped
                    .run_until_cancelled(crew.wait_for_turn(agent, &mut last_urgent))
                    .await
                    .is_some()
                {
                    crew.run(agent).await;
                }
            });
        }
        let crew = self.clone();
        self.tasks.spawn(async move {
            crew.stopped
                .run_until_cancelled(crew.board.publish(|activity| crew.host.report(activity)))
                .await;
        });
        Ok(())
    }

    /// Stops the timers. Runs that have begun go on.
    pub fn stop(&self) {
        self.stopped.cancel();
    }

    /// Stops the timers and waits for the runs that have begun.
    pub async fn drain(&self) {
        self.stop();
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn wait_for_turn(&self, agent: Agent, last_urgent: &mut Option<Instant>) {
        let interval =
            Duration::from_secs(self.configs[agent].interval().unwrap_or_default().into());
        let interval = if self.sparing.load(super::Relaxed) { 2 * interval } else { interval };
        let trigger = &self.triggers[&agent];
        let due_in = |wait: Option<Duration>| {
            self.board.set_due(agent, wait.map(|wait| self.host.now() + wait.as_millis() as i64))
        };
        if matches!(agent, Agent::Synthesizer | Agent::OpportunitySpecialist) {
            let idle = (agent == Agent::Synthesizer).then(|| interval.max(IDLE_RECONCILIATION));
            due_in(idle);
            let cooldown = async {
                trigger.notified().await;
                due_in(Some(interval));
                sleep(interval).await;
            };
            tokio::select! {
                () = cooldown => {}
                () = sleep(idle.unwrap_or_default()), if idle.is_some() => {}
            }
        } else {
            due_in(Some(interval));
            let urgent = async {
                trigger.notified().await;
                sleep_until(last_urgent.map_or_else(Instant::now, |last| last + URGENT_SPACING))
                    .await;
            };
            tokio::select! {
                () = urgent => *last_urgent = Some(Instant::now()),
                () = sleep(interval) => {}
            }
        }
        // Whatever was raised while waiting is covered by the run that follows.
        trigger.notified().now_or_never();
    }
}
