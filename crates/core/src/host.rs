//! The core as agents and providers see it: models to ask, a record to keep, a ledger to write.

use sotto_agents::{Configs, Crew, Host, Models};
use sotto_protocol::*;
use sotto_providers::Ledger;
use sotto_store::Revision;
use tokio::sync::watch;

use crate::Core;

/// Work on behalf of some meetings. What is sent is booked to each of them, cost to the first.
#[derive(Clone)]
pub(crate) struct Errand {
    pub core: Core,
    pub meetings: Vec<Id>,
}

impl Core {
    pub(crate) fn errand(&self, meeting_id: Id) -> Errand {
        Errand { core: self.clone(), meetings: vec![meeting_id] }
    }

    /// A crew with today's configuration and the meeting's saved transcript.
    pub(crate) async fn crew(&self, meeting_id: Id) -> Result<Crew<Errand>> {
        let analyst_read = self.store.meeting(meeting_id).await?.wrap_up.analyst_read;
        let (configs, entries) =
            (Configs::new(self.store.agents().await?), self.store.entries(meeting_id).await?);
        Ok(Crew::new(self.errand(meeting_id), configs, entries, analyst_read))
    }
}

impl Errand {
    fn id(&self) -> Id {
        self.meetings[0]
    }

    async fn announce_synthesis(&self) -> Result<()> {
        let (signals, briefing) = self.synthesis().await?;
        self.core.events.emit(Event::SynthesisUpdated { meeting_id: self.id(), signals, briefing });
        Ok(())
    }
}

impl Ledger for Errand {
    fn sent(&self, transfer: Transfer) {
        let Self { core, meetings } = self.clone();
        let book = async move {
            for id in meetings {
                let _ = core.store.add_transfer(id, &transfer).await;
            }
        };
        self.core.tasks.spawn_on(book, &self.core.runtime);
    }

    fn used(&self, source: &str, model_id: &str, quantities: Quantities) {
        let (store, meeting, source, model_id) = (
            self.core.store.clone(),
            self.meetings.first().copied(),
            source.to_owned(),
            model_id.to_owned(),
        );
        let book = async move { store.add_usage(meeting, &source, &model_id, quantities).await };
        self.core.tasks.spawn_on(book, &self.core.runtime);
    }
}

impl Models for Errand {
    fn check(&self, model_id: &str, source: &str) -> Result<()> {
        self.core.providers.check(model_id, source)
    }

    async fn prompt_room(&self, model_id: &str, source: &str) -> Result<usize> {
        self.core.refresh().await?;
        self.core.providers.prompt_room(model_id, source).await
    }

    async fn complete(
        &self,
        request: &TextRequest,
        so_far: &watch::Sender<String>,
    ) -> Result<String> {
        self.core.refresh().await?;
        self.core.providers.complete(request, self, so_far).await
    }
}

impl Host for Errand {
    fn now(&self) -> Timestamp {
        crate::now()
    }

    async fn background(&self) -> Result<Background> {
        Ok(self.core.store.background(self.id()).await?)
    }

    async fn insights(&self) -> Result<Vec<Insight>> {
        Ok(self.core.store.insights(self.id()).await?)
    }

    async fn revise<T: Send>(
        &self,
        change: impl FnOnce(&mut Vec<Insight>) -> T + Send,
    ) -> Result<T> {
        let (result, revisions) = self.core.store.revise_insights(self.id(), change).await?;
        for Revision { before, after: insight } in revisions {
            self.core.events.emit(match before {
                None => Event::InsightAdded { insight },
                Some(before) if insight.answered && !before.answered => {
                    Event::QuestionAnswered { insight }
                }
                Some(before) if before.is_finding() && !insight.is(&before.item_type) => {
                    Event::InsightElevated { insight, old_type: before.item_type }
                }
                Some(_) => Event::InsightUpdated { insight },
            });
        }
        Ok(result)
    }

    async fn synthesis(&self) -> Result<(Signals, Option<Briefing>)> {
        Ok(self.core.store.synthesis(self.id()).await?)
    }

    async fn save_signals(&self, signals: &Signals) -> Result<()> {
        self.core.store.set_signals(self.id(), signals).await?;
        self.announce_synthesis().await
    }

    async fn save_briefing(&self, briefing: &Briefing) -> Result<()> {
        self.core.store.set_briefing(self.id(), briefing).await?;
        self.announce_synthesis().await
    }

    async fn knowledge(&self) -> Result<Vec<KnowledgeSource>> {
        Ok(self.core.store.knowledge().await?)
    }

    fn report(&self, agents: CrewActivity) {
        self.core.events.emit(Event::AgentActivity { meeting_id: self.id(), agents });
    }
}
