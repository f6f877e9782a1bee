//! A run of Enhance Insights, stored batch by batch so that a retry does only what is left.

use sotto_protocol::*;

use crate::{Core, chosen_language};

impl Handle<EnhanceInsights> for Core {
    async fn handle(
        &self,
        EnhanceInsights { meeting_id, model_id }: EnhanceInsights,
    ) -> Result<()> {
        self.as_job(meeting_id, "Enhancing the insights", self.enhance(meeting_id, model_id)).await
    }
}

impl Core {
    async fn enhance(&self, id: Id, model_id: Option<String>) -> Result<()> {
        let (crew, Meeting { enhancement: mut run, plan, .. }) =
            (self.crew(id).await?, self.store.meeting(id).await?);
        let model_id = crew.enhancement_model(model_id)?;
        if run.run_version != run.speaker_version
            || run.status == Some(EnhancementStatus::Completed)
        {
            run.done.clear();
        }
        (run.run_version, run.status, run.error) =
            (run.speaker_version, Some(EnhancementStatus::Running), None);
        for batch in crew.enhancement_batches(&run.done).await? {
            self.store.set_enhancement(id, &run).await?;
            let Err(error) = crew.enhance(&batch, &model_id).await else {
                run.done.extend(batch);
                continue;
            };
            // A used-up quota or a refused key would fail every other batch too.
            let hopeless = matches!(
                error.code,
                ErrorCode::Refusal | ErrorCode::PrivacyFirst | ErrorCode::SetupRequired
            );
            run.error = Some(error);
            if hopeless {
                break;
            }
        }
        run.status = Some(match run.error {
            None => EnhancementStatus::Completed,
            Some(_) if run.done.is_empty() => EnhancementStatus::Failed,
            Some(_) => EnhancementStatus::Partial,
        });
        self.store.set_enhancement(id, &run).await?;
        self.announce_meeting(id).await?;
        if run.error.is_none() && crew.stages(&plan, true).contains(&Stage::CallBriefing) {
            // A briefing stores and shows its own failure.
            let _ =
                crew.brief(chosen_language(&self.store.settings().await?.briefing_language)).await;
        }
        run.error.map_or(Ok(()), Err)
    }
}
