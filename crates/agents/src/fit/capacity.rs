//! Parts that pass alone may not fit together, so their demands are summed.

use std::collections::BTreeMap;

use sotto_protocol::*;

use super::{Situation, timing_for};

const SHARE_OF_SPEECH: f64 = 0.6;
const THIN: f64 = 0.15;
const ASSUMED_MEMORY: u64 = 4_096_000_000;
const REPLY_TOKENS: usize = 1024;
const REQUEST_TIMEOUT: f64 = 900.0;

#[derive(Default)]
struct Sum {
    capacity: Capacity,
    over: Vec<String>,
    thin: Vec<String>,
    unmeasured: Vec<String>,
}

impl Sum {
    /// Passes a measurement on, and names one that is missing or old.
    fn counting<'a, T>(&mut self, name: &str, usable: Option<(&'a T, String)>) -> Option<&'a T> {
        match &usable {
            None => self.unmeasured.push(name.into()),
            Some((_, note)) => self
                .capacity
                .annotations
                .extend((!note.is_empty()).then(|| format!("{name}: {note}"))),
        }
        usable.map(|(timings, _)| timings)
    }

    fn unknown(&mut self, message: String, remedy: &str) {
        self.capacity
            .not_modelled
            .push(Error::new(ErrorCode::SetupRequired, message).remedy(remedy));
    }

    fn add(&mut self, name: &str, cores: f64, bytes: u64) {
        self.capacity.parts.push(Demand { name: name.into(), cores, bytes });
    }

    /// Whether it is short.
    fn compare(
        &mut self,
        demand: f64,
        limit: f64,
        of: &str,
        amount: impl Fn(f64) -> String,
    ) -> bool {
        if demand > limit {
            self.over.push(format!(
                "It needs {}{of} and may use {}: {} short, or {:.1} times the budget.",
                amount(demand),
                amount(limit),
                amount(demand - limit),
                demand / limit
            ));
        } else if limit - demand < THIN * limit {
            self.thin.push(format!(
                "It needs {} of the {}{of} that it may use.",
                amount(demand),
                amount(limit)
            ));
        }
        limit - demand < THIN * limit
    }
}

impl Situation {
    pub fn capacity(&self) -> Capacity {
        let mut sum = Sum::default();
        self.add_speech(&mut sum);
        let agents_here = self.add_agents(&mut sum);
        if !sum.unmeasured.is_empty() {
            let names = sum.unmeasured.join("; ");
            sum.unknown(
                format!("These have no usable measurement: {names}."),
                "Run the Local Fit test.",
            );
        }
        let parts = &sum.capacity.parts;
        let (cores, bytes) = (
            parts.iter().fold(0.0, |all, part| all + part.cores),
            parts.iter().map(|part| part.bytes).sum::<u64>(),
        );
        let core_budget = self.machine.hardware.cores.saturating_sub(1).max(1) as f64 * 0.85;
        let byte_limit = self.machine.usable_bytes.unwrap_or(ASSUMED_MEMORY);
        let cores_short = sum.compare(cores, core_budget, "", |cores| format!("{cores:.2} cores"));
        let memory_short = sum.compare(bytes as f64, byte_limit as f64, " of memory", |bytes| {
            byte_size(bytes as u64)
        });
        let applies = |relief: &Relief| match relief {
            _ if !cores_short && !memory_short => false,
            Relief::DropCaptions => self.has_captions(),
            Relief::WidenIntervals => cores_short && agents_here,
            Relief::ShedSpeakerLabels => self.find(SPEAKER_LABELS).is_some(),
        };
        Capacity {
            status: match (sum.over.is_empty(), sum.thin.is_empty()) {
                (false, _) => CapacityStatus::OverBudget,
                (_, false) => CapacityStatus::Thin,
                _ => CapacityStatus::Ok,
            },
            partial: !sum.capacity.not_modelled.is_empty(),
            reasons: [sum.over, sum.thin].concat(),
            relief: Relief::ALL.iter().copied().filter(applies).collect(),
            cores,
            core_budget,
            bytes,
            byte_limit,
            ..sum.capacity
        }
    }

    pub(super) fn has_captions(&self) -> bool {
        self.configs.switched_off(Agent::AudioGateway, &self.plan).is_none()
            && self.configs[Agent::AudioGateway].model_id == LOCAL_CAPTIONS
            && self.find(LOCAL_CAPTIONS).is_some()
    }

    fn add_speech(&self, sum: &mut Sum) {
        let mut add = |model_id: &str, instances: usize, share: f64, has_own_weights: bool| {
            let Some(model) = self.find(model_id) else { return };
            if let Some(timings) =
                sum.counting(&model.name, self.usable(model_id, |run| &run.speech))
            {
                let bytes = timings.weight_bytes * u64::from(has_own_weights)
                    + timings.working_bytes * instances as u64;
                sum.add(
                    &model.name,
                    instances as f64 * share * timings.cpu_seconds * self.contention(),
                    bytes,
                );
            }
        };
        add(SPEAKER_LABELS, self.tracks, 1.0, true);
        // A second model stands by for other languages. It is loaded, but hardly ever runs.
        for (index, model_id) in self.transcribers.iter().enumerate() {
            add(model_id, usize::from(index == 0), SHARE_OF_SPEECH, true);
        }
        if self.has_captions() {
            add(
                LOCAL_CAPTIONS,
                1,
                1.0,
                self.transcribers.iter().all(|model_id| model_id != PARAKEET),
            );
        }
    }

    /// Whether any of them runs on this machine.
    fn add_agents(&self, sum: &mut Sum) -> bool {
        let (mut busy, mut any_here) = (BTreeMap::<&str, f64>::new(), false);
        for agent in Agent::LIVE
            .into_iter()
            .filter(|agent| self.configs.switched_off(*agent, &self.plan).is_none())
        {
            let (config, name) = (&self.configs[agent], agent.name());
            let Some(model) = self.find(&config.model_id) else { continue };
            let here = model.location == Location::Device;
            any_here |= here;
            let Some(timings) = sum.counting(
                &format!("{name} on {}", model.name),
                self.usable(&model.model_id, |run| &run.text),
            ) else {
                continue;
            };
            let timing = timing_for(agent, timings);
            let (effective, tokens) = (
                self.effective(timing.seconds),
                timing.whole_prompt_bytes / BYTES_PER_TOKEN + REPLY_TOKENS,
            );
            let (share, first_of_server) = (
                effective / f64::from(config.interval().unwrap_or(1)),
                !busy.contains_key(model.url.as_str()),
            );
            *busy.entry(&model.url).or_default() += share;
            if here {
                sum.add(
                    name,
                    share * timings.server_cores.unwrap_or(1.0),
                    timings.server_bytes.filter(|_| first_of_server).unwrap_or(0),
                );
            }
            if here && first_of_server && timings.server_bytes.is_none() {
                sum.unknown(
                    format!("The memory of the server of {} could not be seen.", model.name),
                    "Check it in the system's monitor.",
                );
            }
            if let Some(context) = timings.context_tokens.filter(|context| tokens > *context) {
                sum.over.push(format!(
                    "{name} needs a context of {tokens} tokens, and {} has {context}.",
                    model.name
                ));
            }
            if effective > REQUEST_TIMEOUT {
                sum.thin.push(format!("{name} would take {effective:.0} s, and a request is given up after {REQUEST_TIMEOUT} s."));
            }
        }
        let queueing = busy.into_values().filter(|share| *share > 1.0);
        sum.thin.extend(queueing.map(|share| {
            format!(
                "The agents ask one server for {:.0}% of its time, so requests would queue.",
                100.0 * share
            )
        }));
        any_here
    }
}
