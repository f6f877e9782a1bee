//! What the user asks of the agents, and does with their cards.

use sotto_agents::{Host, chat, highlights, promote};
use sotto_protocol::*;

use crate::host::Errand;
use crate::{Core, chosen_language};

impl Core {
    async fn ask_model(&self) -> Result<String> {
        Some(self.store.settings().await?.ask_model).filter(|id| !id.is_empty()).ok_or_else(|| {
            Error::new(ErrorCode::SetupRequired, "No model is selected for questions.")
                .remedy("Choose one beside the question box, or set ask_model.")
        })
    }
}

impl Handle<MarkInsight> for Core {
    async fn handle(&self, MarkInsight { meeting_id, id, mark }: MarkInsight) -> Result<()> {
        let change = |insights: &mut Vec<Insight>| {
            let insight = insights
                .iter_mut()
                .find(|insight| insight.id == id)
                .ok_or_else(|| Error::not_found("such insight"))?;
            match mark {
                Mark::Star(starred) => insight.starred = starred,
                Mark::Vote(vote) => (insight.vote, insight.voted) = (vote.signum(), true),
                Mark::Dismiss(dismissed) => insight.dismissed = dismissed,
            }
            Ok::<_, Error>(())
        };
        self.errand(meeting_id).revise(change).await??;
        self.mirror(meeting_id).await;
        Ok(())
    }
}

impl Handle<PromoteHighlight> for Core {
    async fn handle(
        &self,
        PromoteHighlight { meeting_id, highlight }: PromoteHighlight,
    ) -> Result<()> {
        let entries = self.store.entries(meeting_id).await?;
        let source = entries.iter().find(|entry| {
            entry.id == highlight.entry_id
                && highlights(entry).iter().any(|found| found.text == highlight.text)
        });
        let entry = source.ok_or_else(|| Error::not_found("such highlight"))?;
        self.errand(meeting_id)
            .revise(|insights| promote(insights, entry, &highlight, crate::now()))
            .await?;
        self.mirror(meeting_id).await;
        Ok(())
    }
}

impl Handle<Ask> for Core {
    async fn handle(&self, Ask { meeting_id, question }: Ask) -> Result<Insight> {
        let answer = self.crew(meeting_id).await?.ask(&self.ask_model().await?, &question).await?;
        self.mirror(meeting_id).await;
        Ok(answer)
    }
}

impl Handle<Chat> for Core {
    async fn handle(&self, Chat { meeting_ids, messages }: Chat) -> Result<ChatReply> {
        if !(1..=20).contains(&meeting_ids.len()) {
            return Err(Error::invalid("A chat covers between 1 and 20 meetings."));
        }
        let meetings = futures::future::try_join_all(
            meeting_ids.iter().map(|id| self.handle(GetMeeting { id: *id })),
        )
        .await?;
        chat(
            &Errand { core: self.clone(), meetings: meeting_ids },
            &self.ask_model().await?,
            meetings,
            &messages,
        )
        .await
    }
}

impl Handle<Analyze> for Core {
    async fn handle(&self, Analyze { meeting_id }: Analyze) -> Result<Vec<Insight>> {
        let work = async {
            let before = self.store.insights(meeting_id).await?.len();
            self.crew(meeting_id).await?.analyze().await?;
            Ok(self.store.insights(meeting_id).await?.split_off(before))
        };
        self.as_job(meeting_id, "Analysing the transcript", work).await
    }
}

impl Handle<GenerateBriefing> for Core {
    async fn handle(
        &self,
        GenerateBriefing { meeting_id, language }: GenerateBriefing,
    ) -> Result<Briefing> {
        let language =
            parse_language(&language.unwrap_or(self.refresh().await?.briefing_language))?;
        let work = async { self.crew(meeting_id).await?.brief(chosen_language(language)).await };
        self.as_job(meeting_id, Stage::CallBriefing.label(), work).await
    }
}
