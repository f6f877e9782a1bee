//! The on-device models, and turning audio into saved entries with whichever model is chosen.

mod again;
mod catch_up;
mod file;
mod install;
mod leak;
mod models;
mod recorded;
mod scribe;
mod stamp;
mod track;
mod transcriber;

use std::path::PathBuf;

pub use file::{FileTranscriber, FileTranscript};
pub(crate) use models::{LocalModels, recognisers};
pub(crate) use scribe::{Heard, Scribe};
use sotto_protocol::{Capability, Result, parse_language};
pub(crate) use track::TrackReader;
pub(crate) use transcriber::Transcriber;

use crate::Core;

/// Two sides are cut as in a call, so that their lines interleave. One gains from longer context.
fn pace_for(tracks: &[sotto_store::RecordedTrack]) -> sotto_speech::Pace {
    if tracks.len() > 1 { sotto_speech::Pace::Live } else { sotto_speech::Pace::File }
}

impl Core {
    /// Loads the models that a call will use, so that its first words need not wait for them.
    /// A missing model is no error here: the call is recorded without it, and says so.
    pub async fn load_speech_models(&self, model_id: Option<String>) -> Result<()> {
        let (core, (model_id, _)) = (self.clone(), self.speech_choices(model_id, None).await?);
        let _ = crate::blocking(move || core.models.engines(&model_id).and(core.models.parakeet()))
            .await;
        Ok(())
    }

    /// For a program that will only work through these files, before it loads a model.
    pub fn expect_files(&self, files: &[PathBuf]) {
        /// Shorter ones have too few utterances to give each thread its own.
        const LONG_SECONDS: f64 = 90.0;
        let recordings = files.iter().filter(|path| path.is_file());
        let mut lengths =
            recordings.filter_map(|path| sotto_audio::AudioFile::open(path).ok()?.seconds());
        if lengths.next().is_some_and(|seconds| seconds >= LONG_SECONDS) {
            self.models.favour_long_recordings();
        }
    }

    /// A transcription model and a language, each as given or else as set.
    pub(crate) async fn speech_choices(
        &self,
        model_id: Option<String>,
        language: Option<String>,
    ) -> Result<(String, String)> {
        let settings = self.refresh().await?;
        model_id.iter().try_for_each(|id| self.check_model(id, Capability::BatchAudio))?;
        let language = parse_language(language.as_ref().unwrap_or(&settings.language))?;
        Ok((model_id.unwrap_or(settings.transcription_model), language.into()))
    }
}
