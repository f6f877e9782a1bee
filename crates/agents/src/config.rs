//! Each agent's defaults, and what a user may change them to.

use std::collections::{BTreeMap, BTreeSet};

use sotto_protocol::item_type::*;
use sotto_protocol::*;

const INTERVALS: std::ops::RangeInclusive<u32> = 5..=300;
const LONGEST_PROMPT: usize = 20_000;
const MOST_LENSES: usize = 24;

pub fn default_config(agent: Agent) -> AgentConfig {
    let prompt = match agent {
        Agent::AudioGateway => "",
        Agent::ConsolidatedAnalyst => include_str!("../prompts/consolidated_analyst.txt"),
        Agent::ObjectionHandler => include_str!("../prompts/objection_handler.txt"),
        Agent::Synthesizer => include_str!("../prompts/synthesizer.txt"),
        Agent::OpportunitySpecialist => include_str!("../prompts/opportunity_specialist.txt"),
        Agent::StrategicSignals => include_str!("../prompts/strategic_signals.txt"),
        Agent::BriefMeetingLens => include_str!("../prompts/brief_meeting_lens.txt"),
        Agent::BriefDiscoveryLens => include_str!("../prompts/brief_discovery_lens.txt"),
        Agent::BriefArbiter => include_str!("../prompts/brief_arbiter.txt"),
    };
    AgentConfig {
        agent,
        enabled: true,
        model_id: if agent == Agent::AudioGateway { LOCAL_CAPTIONS } else { "" }.into(),
        prompt: prompt.trim().into(),
        interval_seconds: None,
        model_intervals: BTreeMap::new(),
        lenses: if agent == Agent::ConsolidatedAnalyst { default_lenses() } else { Vec::new() },
        knowledge_sources: Vec::new(),
    }
}

pub(crate) fn default_lenses() -> Vec<Lens> {
    let prompts = [
        include_str!("../prompts/lenses/question.txt"),
        include_str!("../prompts/lenses/observation.txt"),
        include_str!("../prompts/lenses/opportunity.txt"),
        include_str!("../prompts/lenses/action_item.txt"),
    ];
    let lens = |(key, prompt): (&str, &str)| Lens {
        key: key.into(),
        label: type_label(key),
        item_type: key.into(),
        enabled: true,
        prompt: prompt.trim().into(),
    };
    LENSES.into_iter().zip(prompts).map(lens).collect()
}

/// An unedited prompt is stored blank, so that it follows the default when that improves.
pub fn for_storage(mut config: AgentConfig) -> AgentConfig {
    if config.prompt.trim() == default_config(config.agent).prompt {
        config.prompt.clear();
    }
    config
}

/// The configuration of every agent.
#[derive(Clone)]
pub struct Configs(BTreeMap<Agent, AgentConfig>);

impl Configs {
    pub fn new(stored: Vec<AgentConfig>) -> Self {
        let mut all: BTreeMap<_, _> =
            Agent::ALL.iter().map(|agent| (*agent, default_config(*agent))).collect();
        for mut config in stored {
            if config.prompt.trim().is_empty() {
                config.prompt = default_config(config.agent).prompt;
            }
            all.insert(config.agent, config);
        }
        Self(all)
    }

    pub fn all_use(&self, model_id: &str) -> bool {
        Agent::text_agents().all(|agent| self[agent].model_id == model_id)
    }

    pub fn into_list(self) -> Vec<AgentConfig> {
        self.0.into_values().collect()
    }

    /// Gives every text agent a model. Of the live ones, only those with a budget stay on.
    pub fn assign(&mut self, model_id: &str, budgets: &BTreeMap<Agent, u32>) {
        for agent in Agent::text_agents() {
            let config = &mut self[agent];
            config.model_id = model_id.into();
            if Agent::LIVE.contains(&agent) {
                config.enabled = budgets.contains_key(&agent);
            }
            config
                .model_intervals
                .extend(budgets.get(&agent).map(|seconds| (model_id.to_owned(), *seconds)));
        }
    }

    /// Why an agent is switched off for a meeting, if it is.
    pub fn switched_off(&self, agent: Agent, plan: &MeetingPlan) -> Option<Hindrance> {
        match plan.overrides.get(&agent) {
            Some(enabled) => (!enabled).then_some(Hindrance::MeetingOverride),
            None => (!self[agent].enabled).then_some(Hindrance::Disabled),
        }
    }
}

impl std::ops::Index<Agent> for Configs {
    type Output = AgentConfig;

    fn index(&self, agent: Agent) -> &AgentConfig {
        &self.0[&agent]
    }
}

impl std::ops::IndexMut<Agent> for Configs {
    fn index_mut(&mut self, agent: Agent) -> &mut AgentConfig {
        self.0.entry(agent).or_insert_with(|| default_config(agent))
    }
}

pub fn validate(config: &AgentConfig) -> Result<()> {
    let refuse = |message: String| Err(Error::invalid(message));
    let mut intervals =
        config.interval_seconds.iter().chain(config.model_intervals.values()).peekable();
    if intervals.peek().is_some() && config.agent.default_interval().is_none() {
        return refuse(format!("{} does not run on a timer.", config.agent.name()));
    }
    if intervals.any(|seconds| !INTERVALS.contains(seconds)) {
        return refuse("An interval is between 5 and 300 seconds.".into());
    }
    let mut prompts = config.lenses.iter().map(|lens| &lens.prompt).chain([&config.prompt]);
    if prompts.any(|prompt| prompt.chars().count() > LONGEST_PROMPT)
        || config.lenses.len() > MOST_LENSES
    {
        return refuse(format!(
            "A prompt holds at most {LONGEST_PROMPT} characters, and the analyst at most {MOST_LENSES} lenses."
        ));
    }
    let mut keys = BTreeSet::new();
    for Lens { key, label, item_type, .. } in &config.lenses {
        if key.trim().is_empty() || label.trim().is_empty() {
            return refuse("Every lens needs a key and a label.".into());
        }
        if !keys.insert(key) {
            return refuse(format!("Two lenses have the key \"{key}\"."));
        }
        let well_formed = item_type.len() <= 50
            && item_type.starts_with(|first: char| first.is_ascii_lowercase())
            && item_type.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        if !well_formed {
            return refuse(format!(
                "The type of \"{label}\" must start with a lowercase letter and hold at most 50 lowercase letters, digits and underscores."
            ));
        }
        if [ASKED, SIGNAL, SIGNAL_HISTORY].contains(&item_type.as_str()) {
            return refuse(format!("The type \"{item_type}\" is reserved."));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(change: impl FnOnce(&mut AgentConfig)) -> bool {
        let mut config = default_config(Agent::ConsolidatedAnalyst);
        change(&mut config);
        validate(&config).is_ok()
    }

    #[test]
    fn lenses_and_intervals_are_checked() {
        assert!(accepts(|config| config.lenses[0].item_type = "pricing_2".into()));
        for bad in
            ["", "Pricing", "2x", "a-b", "asked", "signal", "signal_history", &"a".repeat(51)]
        {
            assert!(!accepts(|config| config.lenses[0].item_type = bad.into()), "{bad}");
        }
        assert!(!accepts(|config| config.lenses[0].key = "observation".into()));
        assert!(!accepts(|config| config.lenses[0].label = " ".into()));
        assert_eq!(
            [4, 5, 300, 301].map(|s| accepts(|c| c.interval_seconds = Some(s))),
            [false, true, true, false]
        );
    }

    #[test]
    fn a_fresh_install_has_every_text_agent_on_with_no_model() {
        let configs = Configs::new(Vec::new());
        assert!(
            Agent::text_agents()
                .all(|agent| configs[agent].enabled && configs[agent].model_id.is_empty())
        );
        assert_eq!(configs[Agent::AudioGateway].model_id, LOCAL_CAPTIONS);
    }

    #[test]
    fn the_models_interval_beats_the_agents_which_beats_the_default() {
        let mut config =
            AgentConfig { model_id: "a".into(), ..default_config(Agent::ConsolidatedAnalyst) };
        config.model_intervals.insert("b".into(), 90);
        assert_eq!(config.interval(), Some(40));
        config.interval_seconds = Some(20);
        assert_eq!(config.interval(), Some(20));
        config.model_id = "b".into();
        assert_eq!(config.interval(), Some(90));
    }
}
