//! The most useful set-up that this machine keeps up with.

use std::collections::BTreeMap;

use sotto_protocol::*;

use super::{BUDGETS, Situation};

const MOST_USEFUL_FIRST: [Agent; 5] = [
    Agent::ConsolidatedAnalyst,
    Agent::ObjectionHandler,
    Agent::StrategicSignals,
    Agent::Synthesizer,
    Agent::OpportunitySpecialist,
];
/// A reply to an objection is of no use later than this many seconds.
const LATEST_REPLY: u32 = 60;

type Budgets = BTreeMap<Agent, u32>;

impl Situation {
    pub(super) fn propose(&self, report: &FitReport) -> Option<Proposal> {
        let current = report.speech.iter().filter(|part| part.validity == Validity::Current);
        let speech: Vec<_> =
            current.filter_map(|part| Some((&part.model_id, part.result.as_ref().ok()?))).collect();
        let transcription_model = speech
            .iter()
            .find(|(id, fit)| fit.recommended && *id != LOCAL_CAPTIONS)
            .map(|(id, _)| (*id).clone());
        let captions = speech
            .iter()
            .find(|(id, _)| *id == LOCAL_CAPTIONS)
            .map(|(_, fit)| fit.verdict != Verdict::Red);
        // Captions that come from elsewhere are the user's choice, and cost this machine nothing.
        let captions =
            captions.filter(|_| self.configs[Agent::AudioGateway].model_id == LOCAL_CAPTIONS);
        let mut base = self.clone();
        if let Some(model_id) =
            transcription_model.as_ref().filter(|id| self.transcribers.first() != Some(id))
        {
            base.transcribers = vec![model_id.clone()];
        }

        let models = report.text.iter().filter(|model| model.validity == Validity::Current);
        let models: Vec<_> = models
            .filter_map(|model| {
                Some((model, model.result.as_ref().ok().filter(|fit| fit.valid_replies)?))
            })
            .collect();
        let best = |captions: Option<bool>| {
            let mut base = base.clone();
            base.configs[Agent::AudioGateway].enabled =
                captions.unwrap_or(base.configs[Agent::AudioGateway].enabled);
            let crews = models
                .iter()
                .rev()
                .map(|(model, fit)| (*model, base.largest_crew(&model.model_id, fit)));
            crews.max_by_key(|(model, budgets)| (budgets.len(), self.size(&model.model_id)))
        };
        // Captions are given up only where that is the price of having any live agent at all.
        let (captions, crew) = match (best(captions), captions.and_then(|_| best(Some(false)))) {
            (Some((_, none)), Some(crew)) if none.is_empty() && !crew.1.is_empty() => {
                (Some(false), Some(crew))
            }
            (crew, _) => (captions, crew),
        };
        let explanation = match &crew {
            None if report.text.is_empty() => {
                "No text model has been measured, so this covers speech alone.".into()
            }
            None => {
                "No text model gave valid replies in a current test, so this covers speech alone."
                    .into()
            }
            Some((model, budgets)) if budgets.is_empty() => format!(
                "{} cannot advise during a call. {} It can still answer questions and write the briefing. For live advice, try a lighter model or a stronger machine.",
                model.name,
                base.obstacle(&model.model_id)
            ),
            Some((model, budgets)) => format!(
                "{} can run {} of the {} live agents beside the call.",
                model.name,
                budgets.len(),
                Agent::LIVE.len()
            ),
        };
        let (text_model, budgets) =
            crew.map(|(model, budgets)| (model.model_id.clone(), budgets)).unzip();
        let proposal = Proposal {
            text_model,
            budgets: budgets.unwrap_or_default(),
            transcription_model: transcription_model
                .filter(|id| self.transcribers.first() != Some(id)),
            captions,
            explanation,
            changes: Vec::new(),
        };
        (!speech.is_empty() || proposal.text_model.is_some())
            .then(|| Proposal { changes: self.changes(&proposal), ..proposal })
    }

    /// Adds agents one by one, widening all their budgets as far as that takes.
    fn largest_crew(&self, model_id: &str, fit: &TextFit) -> Budgets {
        let mut crew = Budgets::new();
        for candidate in MOST_USEFUL_FIRST {
            // These two only work on the analyst's cards.
            if matches!(candidate, Agent::Synthesizer | Agent::OpportunitySpecialist)
                && !crew.contains_key(&Agent::ConsolidatedAnalyst)
            {
                break;
            }
            let roles: Vec<_> = fit
                .roles
                .iter()
                .filter(|role| role.agent == candidate || crew.contains_key(&role.agent))
                .collect();
            let widened = |quarters: u32| {
                let budget = |role: &&RoleFit| {
                    let longest = if role.agent == Agent::ObjectionHandler {
                        LATEST_REPLY
                    } else {
                        *BUDGETS.end()
                    };
                    let budget =
                        (role.recommended_budget? * quarters / 4).next_multiple_of(5).min(longest);
                    (role.effective_seconds <= budget.into()).then_some((role.agent, budget))
                };
                roles.iter().map(budget).collect::<Option<Budgets>>()
            };
            let fits = |budgets: &Budgets| {
                self.running(model_id, budgets).capacity().status == CapacityStatus::Ok
            };
            crew =
                [4, 5, 6, 8, 12, 16, 24].into_iter().filter_map(widened).find(fits).unwrap_or(crew);
        }
        crew
    }

    /// Why not even the analyst fits, running as seldom as it can.
    fn obstacle(&self, model_id: &str) -> String {
        let least = [(Agent::ConsolidatedAnalyst, *BUDGETS.end())].into();
        let reasons = self.running(model_id, &least).capacity().reasons;
        if reasons.is_empty() { "It is too slow.".into() } else { reasons.join(" ") }
    }

    fn running(&self, model_id: &str, budgets: &Budgets) -> Self {
        let mut other = self.clone();
        other.configs.assign(model_id, budgets);
        other
    }

    fn changes(&self, proposal: &Proposal) -> Vec<String> {
        let name =
            |model_id: &String| self.find(model_id).map_or(model_id, |model| &model.name).clone();
        let mut changes = Vec::from_iter(
            proposal
                .transcription_model
                .iter()
                .map(|id| format!("Transcription uses {}.", name(id))),
        );
        let switched =
            proposal.captions.filter(|on| *on != self.configs[Agent::AudioGateway].enabled);
        changes
            .extend(switched.map(|on| {
                format!("Live captions are switched {}.", if on { "on" } else { "off" })
            }));
        let Some(model_id) = &proposal.text_model else { return changes };
        if !self.configs.all_use(model_id) {
            changes.push(format!(
                "The agents, the briefing, questions and document summaries use {}.",
                name(model_id)
            ));
        }
        for agent in Agent::LIVE {
            let (config, wanted) = (&self.configs[agent], proposal.budgets.get(&agent).copied());
            match wanted {
                _ if config.interval().filter(|_| config.enabled) == wanted => {}
                Some(seconds) => changes.push(format!("{} runs every {seconds} s.", agent.name())),
                None => changes.push(format!("{} is switched off.", agent.name())),
            }
        }
        changes
    }
}
