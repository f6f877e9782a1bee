//! The work that follows a call, or a crash: close the recording, transcribe what no model has
//! heard, and run the agents' last stages. Every step is stored, so it can stop anywhere.

use std::sync::Arc;

use sotto_agents::Crew;
use sotto_audio::Recording;
use sotto_protocol::*;

use crate::corrections::Author;
use crate::host::Errand;
use crate::jobs::Job;
use crate::paths::Claim;
use crate::speakers::FINDING_SPEAKERS;
use crate::{Core, chosen_language};

pub(crate) const TRANSCRIBING: &str = "Finishing the transcript";

impl Core {
    /// Finishes every meeting with work left that no running program is seeing to.
    pub(crate) async fn repair(&self) -> Result<Vec<Id>> {
        // All are closed before any is transcribed, so that none shows as recording meanwhile.
        let mut claimed: Vec<(Id, Claim)> = Vec::new();
        for Meeting { id, .. } in
            self.store.meetings().await?.into_iter().filter(Meeting::has_work_left)
        {
            let Some(claim) = self.paths.claim(id)? else { continue };
            if self.store.meeting(id).await?.status == MeetingStatus::Recording {
                let samples = PerTrack::from_fn(|track| {
                    Recording::length(&self.paths.recording(id, track)).unwrap_or(0)
                });
                self.store
                    .end_recording(
                        id,
                        samples,
                        true,
                        &WrapUp { find_speakers: true, ..WrapUp::default() },
                    )
                    .await?;
                self.announce_meeting(id).await?;
                tracing::info!(id, "recovered an interrupted call");
            }
            claimed.push((id, claim));
        }
        let (mut repaired, mut outcome) = (Vec::new(), Ok(()));
        for (id, _claim) in claimed {
            let model_id = self.store.settings().await?.transcription_model;
            outcome = outcome.and(self.finish(&self.job(id), &model_id, None).await);
            repaired.push(id);
        }
        outcome.map(|()| repaired)
    }

    /// `live` is the crew of the call, if it has just ended in this program.
    pub(crate) async fn finish(
        &self,
        job: &Job,
        model_id: &str,
        live: Option<Arc<Crew<Errand>>>,
    ) -> Result<()> {
        let id = job.meeting_id;
        // An import that was begun earlier may have the user's edits and notes by now.
        let is_new = self.store.meeting(id).await?.wrap_up.import.is_some();
        self.take_in_audio(job).await?;
        let WrapUp { pending, imported, .. } = self.store.meeting(id).await?.wrap_up;
        // Only an import may be given up. A call's transcript is always finished.
        let (total, gauge) = (1 + pending.len(), imported.then(|| job.gauge()));
        let gauge = move |share| gauge.iter().try_for_each(|gauge| gauge(share));
        let transcribed = job
            .step(TRANSCRIBING, 1, total, self.catch_up(id, model_id, live.clone(), gauge))
            .await;
        if transcribed.as_ref().is_err_and(|error| error.code == ErrorCode::Cancelled) {
            let tidied =
                if is_new { self.erase_meeting(id).await } else { self.announce_meeting(id).await };
            return tidied.and(transcribed);
        }
        self.announce_meeting(id).await?;
        // With no speech model yet, the agents' stages wait for the transcript.
        if transcribed.as_ref().is_err_and(|error| error.code == ErrorCode::SetupRequired) {
            return transcribed;
        }
        let mut wrap_up = self.store.meeting(id).await?.wrap_up;
        // Each model that arrives brings the meeting back here.
        let waits = self.models.some_are_arriving() && !self.models.has_speaker_models();
        if transcribed.is_ok() && !waits && std::mem::take(&mut wrap_up.find_speakers) {
            // Without the models the labels stay as they are, and the Speakers tab says why.
            if self.models.has_speaker_models() {
                let _ = job
                    .step(FINDING_SPEAKERS, 1, total, self.find_speakers(id, None, Author::Sotto))
                    .await;
            }
            self.store.set_wrap_up(id, &wrap_up).await?;
            self.announce_meeting(id).await?;
        }
        let crew = match live {
            Some(crew) => crew,
            None => Arc::new(self.crew(id).await?),
        };
        crew.reread(self.store.entries(id).await?);
        let language = self.store.settings().await?.briefing_language;
        while let Some(&stage) = wrap_up.pending.first() {
            let work = async {
                crew.drain().await;
                crew.run_stage(stage, chosen_language(&language)).await
            };
            wrap_up.done.push(
                job.step(stage.label(), total + 1 - wrap_up.pending.len(), total, work).await,
            );
            wrap_up.pending.remove(0);
            self.store.set_wrap_up(id, &wrap_up).await?;
            self.announce_meeting(id).await?;
        }
        crew.drain().await;
        self.mirror(id).await;
        transcribed
    }
}
