//! Transcribing files without storing anything.

use std::path::Path;

use serde::Serialize;
use sotto_audio::AudioFile;
use sotto_protocol::*;
use sotto_speech::{Pace, Utterance, VoiceListener};

use super::Transcriber;
use crate::host::Errand;
use crate::{Core, blocking};

#[derive(Serialize)]
pub struct FileTranscript {
    pub file: String,
    pub seconds: f64,
    pub entries: Vec<Entry>,
    /// Set when only part of the file could be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

/// A model that is loaded and ready for files.
#[derive(Clone)]
pub struct FileTranscriber {
    core: Core,
    model_id: String,
    language: String,
}

impl FileTranscriber {
    /// The model and language default to the settings.
    pub async fn load(
        core: &Core,
        model_id: Option<String>,
        language: Option<String>,
    ) -> Result<Self> {
        let (model_id, language) = core.speech_choices(model_id, language).await?;
        let loaded = Self { core: core.clone(), model_id, language };
        blocking(move || loaded.transcriber().prepare().map(|()| loaded)).await
    }

    /// `progress` is told the seconds done, and the file's length if its header gives one.
    /// This blocks, so it must not be called from an async task.
    pub fn transcribe(
        &self,
        path: &Path,
        mut progress: impl FnMut(f64, Option<f64>),
    ) -> Result<FileTranscript> {
        let mut file = AudioFile::open(path)?;
        let mut listener = VoiceListener::new(&self.core.models.runtime()?, Pace::File, 0)?;
        let (mut transcriber, mut entries) = (self.transcriber(), Vec::new());
        let mut write_down = |utterance: Utterance| -> Result<()> {
            let text = transcriber.transcribe(&utterance)?;
            if !text.is_empty() {
                let (start, end) =
                    (seconds_of(utterance.speech.start), seconds_of(utterance.speech.end));
                entries.push(Entry {
                    id: entries.len() as Id + 1,
                    start,
                    end,
                    speaker: "Speaker".into(),
                    speaker_id: 1,
                    track: Track::Mic,
                    text,
                });
            }
            Ok(())
        };
        let (mut samples, mut position) = (Vec::new(), 0);
        while file.read(4 * SAMPLE_RATE, &mut samples)? {
            listener.push(&samples)?.into_iter().try_for_each(&mut write_down)?;
            position += std::mem::take(&mut samples).len();
            progress(seconds_of(position), file.seconds());
        }
        listener.finish().into_iter().try_for_each(write_down)?;
        Ok(FileTranscript {
            file: path.display().to_string(),
            seconds: seconds_of(position),
            entries,
            warning: file.warning(),
        })
    }

    fn transcriber(&self) -> Transcriber {
        Transcriber::new(
            Errand { core: self.core.clone(), meetings: Vec::new() },
            &self.model_id,
            &self.language,
        )
    }
}
