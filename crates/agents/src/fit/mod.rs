//! Local Fit: from stored measurements and today's settings to verdicts, capacity and a proposal.

mod capacity;
mod proposal;
mod rehearsal;
mod report;
#[cfg(test)]
mod tests;
mod verdicts;

pub use rehearsal::rehearse;
use sotto_protocol::*;

use crate::Configs;

/// Raised when measurements change their meaning.
pub const FIT_FORMAT: u32 = 1;
pub const BUDGETS: std::ops::RangeInclusive<u32> = 5..=180;
const AGED_AFTER_DAYS: i64 = 90;

/// A model that could be used today.
#[derive(Debug, Clone)]
pub struct Available {
    pub model_id: String,
    pub name: String,
    pub url: String,
    pub location: Location,
    pub capabilities: Vec<Capability>,
}

/// Everything that the rules look at.
#[derive(Clone)]
pub struct Situation {
    pub run: Option<FitRun>,
    pub contention: f64,
    pub now: Timestamp,
    pub machine: Machine,
    /// What is installed or served within the user's network.
    pub available: Vec<Available>,
    pub configs: Configs,
    pub plan: MeetingPlan,
    pub tracks: usize,
    /// The on-device models that would transcribe, the one that does the work first.
    pub transcribers: Vec<String>,
    /// The on-device models that cover the spoken language, the most accurate first.
    pub fit_for_language: Vec<String>,
}

impl Situation {
    fn contention(&self) -> f64 {
        self.contention.clamp(1.0, 3.0)
    }

    fn effective(&self, measured: f64) -> f64 {
        (measured * self.contention() * 1000.0).round() / 1000.0
    }

    fn find(&self, model_id: &str) -> Option<&Available> {
        self.available.iter().find(|model| model.model_id == model_id)
    }

    /// With the reason, unless it is current.
    fn validity<T>(&self, run: &FitRun, measurement: &Measurement<T>) -> (Validity, String) {
        let days = (self.now - run.measured_at) / 86_400_000;
        let superseded =
            |why: &str| (Validity::Superseded, format!("{why} since it was measured."));
        match self.find(&measurement.model_id) {
            None => superseded("This model has gone"),
            Some(model) if model.url != measurement.url => superseded("Its address has changed"),
            _ if run.hardware != self.machine.hardware => superseded("The hardware has changed"),
            _ if days > AGED_AFTER_DAYS => {
                (Validity::Aged, format!("It was measured {days} days ago."))
            }
            _ => (Validity::Current, String::new()),
        }
    }

    /// A model's figures if they still count, with any note on their age.
    fn usable<'a, T>(
        &'a self,
        model_id: &str,
        list: fn(&FitRun) -> &[Measurement<T>],
    ) -> Option<(&'a T, String)> {
        let run = self.run.as_ref()?;
        let measurement = list(run).iter().find(|measurement| measurement.model_id == model_id)?;
        let (validity, note) = self.validity(run, measurement);
        Some((measurement.result.as_ref().ok().filter(|_| validity >= Validity::Aged)?, note))
    }

    /// The same, but with `model_id` in this role.
    fn with(&self, agent: Agent, model_id: &str, change: impl FnOnce(&mut AgentConfig)) -> Self {
        let mut other = self.clone();
        let config = &mut other.configs[agent];
        (config.model_id, config.enabled) = (model_id.into(), true);
        change(config);
        other
    }

    fn budget(&self, agent: Agent, model_id: &str) -> Option<u32> {
        AgentConfig { model_id: model_id.into(), ..self.configs[agent].clone() }.interval()
    }
}

fn timing_for(agent: Agent, timings: &TextTimings) -> &Timing {
    match agent {
        Agent::ObjectionHandler | Agent::OpportunitySpecialist => &timings.short,
        _ => &timings.long,
    }
}
