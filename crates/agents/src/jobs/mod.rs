//! What each live agent reads, asks and saves in one run. When it runs is the crew's business.

mod analyst;
mod enhance;
mod objections;
mod specialist;
mod strategist;
mod synthesizer;

pub(crate) use objections::WINDOW_SECONDS as OBJECTION_WINDOW_SECONDS;

use std::collections::BTreeMap;

use serde_json::Value;
use sotto_protocol::*;

use crate::Host;
use crate::dedupe::{LIVE_MEMORY, Tally};
use crate::evidence::Transcript;
use crate::prompt::{Fitted, Prompt};
use crate::reply::{structured, text};
use crate::scene::Scene;

/// What an agent had read at its last successful run.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Memory {
    pub entry: Id,
    /// Whatever else decides whether another run could find anything new.
    pub state: String,
}

pub(crate) enum Ran {
    Skipped(Outcome),
    Finished(Memory),
}

/// One run of one agent.
pub(crate) struct Job<'a, H> {
    pub host: &'a H,
    pub config: &'a AgentConfig,
    pub scene: Scene,
    pub memory: Memory,
    /// For each line that was split off another, that one's id.
    pub origins: BTreeMap<Id, Id>,
    /// The agent's slug, or the feature that borrows its model.
    pub source: &'static str,
}

impl<H: Host> Job<'_, H> {
    /// `tally` counts what was saved even if the run then fails.
    pub async fn run(&self, tally: &mut Tally) -> Result<Ran> {
        match self.config.agent {
            Agent::ConsolidatedAnalyst => self.analyse(tally).await,
            Agent::ObjectionHandler => self.handle_objections(tally).await,
            Agent::Synthesizer => self.synthesise(tally).await,
            Agent::OpportunitySpecialist => self.match_offerings(tally).await,
            Agent::StrategicSignals => self.rank_signals(tally).await,
            other => {
                Err(Error::new(ErrorCode::Internal, format!("{} does not run live.", other.name())))
            }
        }
    }

    fn is_unread(&self, entry: &Entry) -> bool {
        *self.origins.get(&entry.id).unwrap_or(&entry.id) > self.memory.entry
    }

    /// What a transcript-reading agent will have read after this run, or why it need not run.
    fn news(&self) -> Result<Memory, Outcome> {
        let memory =
            Memory { entry: self.scene.newest_entry(), state: self.scene.meeting_context() };
        match memory {
            Memory { entry: 0, .. } => Err(Outcome::SkippedNoTranscript),
            _ if memory == self.memory => Err(Outcome::SkippedUnchanged),
            _ => Ok(memory),
        }
    }

    /// The requests for a prompt, fitted to the model by [`Prompt::split`] or [`Prompt::trimmed`].
    pub async fn requests(
        &self,
        prompt: Prompt,
        fit: fn(Prompt, usize) -> Result<Fitted>,
        schema: Value,
    ) -> Result<Vec<TextRequest>> {
        let (model_id, source) = (&self.config.model_id, self.source);
        let Fitted { system, messages } =
            fit(prompt, self.host.prompt_room(model_id, source).await?)?;
        let urgency = match source.parse() {
            Ok(Agent::ObjectionHandler) => Urgency::Objection,
            Ok(Agent::StrategicSignals) => Urgency::Signals,
            Ok(Agent::ConsolidatedAnalyst) => Urgency::Analyst,
            _ => Urgency::Background,
        };
        let request = |message| TextRequest {
            model_id: model_id.clone(),
            source,
            urgency,
            system: system.clone(),
            messages: vec![Message::user(message)],
            schema: Some(schema.clone()),
        };
        Ok(messages.into_iter().map(request).collect())
    }

    /// The items under `key` of all the replies together.
    async fn gather(&self, requests: Vec<TextRequest>, key: &str) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        for request in requests {
            items.extend_from_slice(crate::reply::list(
                &structured(self.host, request, &[key], None).await?,
                key,
            ));
        }
        Ok(items)
    }

    /// Saves each card of a reply as soon as it has arrived. `read` drops an item by giving none.
    async fn stream_cards(
        &self,
        request: TextRequest,
        tally: &mut Tally,
        mut read: impl FnMut(&Value) -> Option<Insight> + Send,
    ) -> Result<()> {
        let (stream, mut items) = tokio::sync::mpsc::unbounded_channel();
        let save = async {
            while let Some(item) = items.recv().await {
                match read(&item) {
                    Some(card) => {
                        self.host
                            .revise(|insights| tally.admit(insights, card, LIVE_MEMORY))
                            .await?
                    }
                    None => tally.dropped += 1,
                }
            }
            Ok(())
        };
        let (reply, saved) =
            tokio::join!(structured(self.host, request, &["items"], Some(stream)), save);
        reply.and(saved)
    }

    /// The fields that every card has, with its quote checked.
    fn card(&self, item: &Value, transcript: &Transcript) -> Option<Insight> {
        let mut card = Insight {
            text: transcript.honest(text(item, "text")),
            rationale: transcript.honest(text(item, "rationale")),
            directive_id: self
                .scene
                .directive(text(item, "directive"))
                .map(|directive| directive.id),
            created_at: self.host.now(),
            ..Insight::default()
        };
        transcript.ground(&mut card, text(item, "source_context"));
        // The transcript knows better than the model who said the quote.
        let quoted = self.scene.entries.iter().find(|entry| Some(entry.id) == card.entry_id);
        card.speaker_id = quoted
            .map(|entry| entry.speaker_id)
            .or(self.scene.speaker(text(item, "speaker_id")).map(|speaker| speaker.id));
        Some(card).filter(|card| !card.text.is_empty())
    }
}
