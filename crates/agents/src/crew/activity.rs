//! What each agent is doing, for the window.

use std::time::Duration;

use parking_lot::Mutex;
use sotto_protocol::*;
use tokio::sync::Notify;

use crate::dedupe::Tally;
use crate::jobs::Ran;

const SPACING: Duration = Duration::from_secs(2);

pub(super) struct Board {
    agents: Mutex<CrewActivity>,
    changed: Notify,
    urgent: Notify,
}

impl Board {
    pub fn new() -> Self {
        let agents = Mutex::new(Agent::LIVE.map(|agent| (agent, AgentActivity::default())).into());
        Self { agents, changed: Notify::new(), urgent: Notify::new() }
    }

    /// Reports each change, at most every two seconds unless it is an error or a new block.
    pub async fn publish(&self, report: impl Fn(CrewActivity)) {
        loop {
            self.changed.notified().await;
            let activity = self.agents.lock().clone();
            report(activity);
            let _ = tokio::time::timeout(SPACING, self.urgent.notified()).await;
        }
    }

    /// True if that is a change.
    pub fn set_hindrance(&self, agent: Agent, hindrance: Option<Hindrance>) -> bool {
        let changed = self.update(agent, |activity| {
            if activity.hindrance != hindrance {
                (activity.hindrance, activity.last_error) = (hindrance, None);
                activity.state = hindrance.map_or(AgentState::Waiting, Hindrance::state);
            }
        });
        if changed && hindrance.is_some() {
            self.urgent.notify_waiters();
        }
        changed
    }

    pub fn set_due(&self, agent: Agent, due: Option<Timestamp>) {
        self.update(agent, |activity| {
            activity.next_due = due.filter(|_| activity.hindrance.is_none())
        });
    }

    pub fn start(&self, agent: Agent) {
        self.update(agent, |activity| {
            (activity.state, activity.next_due) = (AgentState::Running, None)
        });
    }

    pub fn finish(
        &self,
        agent: Agent,
        result: &Result<Ran>,
        tally: Tally,
        started: Timestamp,
        now: Timestamp,
    ) {
        self.update(agent, |activity| {
            if !matches!(result, Ok(Ran::Skipped(_))) {
                (activity.last_start, activity.last_seconds) =
                    (Some(started), Some((now - started) as f64 / 1000.0));
                activity.runs += 1;
                activity.saved += tally.saved;
                activity.duplicates += tally.duplicates;
                activity.errors += usize::from(result.is_err());
                activity.last_error = result.as_ref().err().cloned();
            }
            activity.last_outcome = match result {
                Ok(Ran::Skipped(outcome)) => Some(*outcome),
                Ok(Ran::Finished(_)) => Some(tally.outcome()),
                Err(error) => {
                    (error.code == ErrorCode::ParseFailed).then_some(Outcome::ParseFailed)
                }
            };
            let idle = if activity.last_error.is_some() {
                AgentState::Failing
            } else {
                AgentState::Waiting
            };
            activity.state = activity.hindrance.map_or(idle, Hindrance::state);
        });
        if result.is_err() {
            self.urgent.notify_waiters();
        }
    }

    fn update(&self, agent: Agent, change: impl FnOnce(&mut AgentActivity)) -> bool {
        let mut agents = self.agents.lock();
        let activity = agents.entry(agent).or_default();
        let before = activity.clone();
        change(activity);
        let changed = *activity != before;
        if changed {
            self.changed.notify_one();
        }
        changed
    }
}
