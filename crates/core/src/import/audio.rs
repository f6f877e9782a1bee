//! An imported recording becomes a one-track meeting, which is then finished like any other.

use std::path::{Path, PathBuf};

use sotto_audio::{AudioFile, Recorder};
use sotto_protocol::*;

use super::LONGEST_SECONDS;
use crate::files::name_of;
use crate::jobs::Job;
use crate::{Core, blocking};

pub(super) fn within_limit(name: &str, seconds: f64) -> Result<()> {
    (seconds <= LONGEST_SECONDS).then_some(()).ok_or_else(|| {
        Error::new(ErrorCode::Audio, format!("{name} is over the limit of 24 hours."))
    })
}

impl Core {
    pub(super) async fn import_audio(
        &self,
        path: PathBuf,
        title: String,
        started_at: Timestamp,
    ) -> Result<Id> {
        let settings = self.refresh().await?;
        let wrap_up =
            WrapUp { imported: true, import: Some(path), find_speakers: true, ..WrapUp::default() };
        let speaker =
            Speaker { name: "Speaker 1".into(), track: Some(Track::System), ..Speaker::default() };
        let meeting = Meeting {
            plan: MeetingPlan { title, ..MeetingPlan::default() },
            started_at,
            wrap_up,
            ..Meeting::default()
        };
        let id = self.store.add_import(&meeting, &speaker, &settings.language).await?;
        let (claim, job, core) = (self.paths.claim_now(id)?, self.job(id), self.clone());
        self.announce_meeting(id).await?;
        job.announce("Waiting to import", 1, 1);
        self.tasks.spawn(async move {
            let outcome = match job.unless_cancelled(core.importing.lock()).await {
                Ok(_turn) => core.finish(&job, &settings.transcription_model, None).await,
                Err(cancelled) => core.erase_meeting(id).await.and(Err(cancelled)),
            };
            if let Some(error) = outcome.err().filter(|error| error.code != ErrorCode::Cancelled) {
                core.report(error);
            }
            drop(claim);
        });
        Ok(id)
    }

    /// Stores the audio of a meeting's file, if that is still to do. A failure leaves no meeting.
    pub(crate) async fn take_in_audio(&self, job: &Job) -> Result<()> {
        let id = job.meeting_id;
        let mut wrap_up = self.store.meeting(id).await?.wrap_up;
        let Some(source) = wrap_up.import.take() else { return Ok(()) };
        let (target, gauge) = (self.paths.recording(id, Track::System), job.gauge());
        match job
            .step("Reading the file", 1, 1, blocking(move || transcode(&source, &target, gauge)))
            .await
        {
            Ok((samples, warning)) => {
                self.store
                    .end_recording(
                        id,
                        PerTrack { mic: 0, system: samples },
                        false,
                        &WrapUp { warning, ..wrap_up },
                    )
                    .await?
            }
            Err(error) => return self.erase_meeting(id).await.and(Err(error)),
        }
        self.announce_meeting(id).await
    }
}

fn transcode(
    source: &Path,
    target: &Path,
    gauge: impl Fn(f64) -> Result<()>,
) -> Result<(usize, Option<String>)> {
    let mut file = AudioFile::open(source)?;
    // An attempt that was cut short may have left a part.
    let _ = std::fs::remove_file(target);
    let (mut recorder, mut samples, mut length) =
        (Recorder::create(target)?.unhurried(), Vec::new(), 0);
    while file.read(4 * SAMPLE_RATE, &mut samples)? {
        recorder.write(&samples)?;
        length += std::mem::take(&mut samples).len();
        within_limit(&name_of(source), seconds_of(length))?;
        gauge(file.seconds().map_or(0.0, |all| seconds_of(length) / all))?;
    }
    recorder.finish().map(|()| (length, file.warning()))
}
