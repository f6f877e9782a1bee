//! From an utterance to a saved entry. Everything here blocks, and runs on threads of its own.

use std::ops::Range;
use std::sync::Arc;

use sotto_agents::{Crew, highlights};
use sotto_protocol::*;
use sotto_speech::{Recognizer, Utterance};
use sotto_store::Line;

use crate::host::Errand;
use crate::{Core, chosen_language};

/// Transcribes one track with the chosen model, wherever that runs.
pub(crate) struct Transcriber {
    errand: Errand,
    model_id: String,
    /// The language as set, which is all that a remote model is told.
    language: String,
    pub recognizer: Recognizer,
}

impl Transcriber {
    pub fn new(errand: Errand, model_id: &str, language: &str) -> Self {
        Self {
            errand,
            model_id: model_id.into(),
            language: language.into(),
            recognizer: Recognizer::new(chosen_language(language)),
        }
    }

    /// Loads the on-device models that will be needed, or says what is missing.
    pub fn prepare(&self) -> Result<()> {
        let core = &self.errand.core;
        core.models.runtime()?;
        self.local_model()?.map_or(Ok(()), |model_id| core.models.engines(model_id).map(drop))
    }

    pub fn transcribe(&mut self, utterance: &Utterance) -> Result<String> {
        let core = &self.errand.core;
        let model_id = match self.local_model()? {
            Some(model_id) => model_id,
            None => {
                let remote = async {
                    core.refresh().await?;
                    core.providers
                        .transcribe(
                            &self.model_id,
                            &utterance.samples,
                            chosen_language(&self.language),
                            &self.errand,
                        )
                        .await
                };
                match core.runtime.block_on(remote) {
                    Err(error) if error.code == ErrorCode::PrivacyFirst => AUTOMATIC,
                    result => return result,
                }
            }
        };
        let engines = core.models.engines(model_id)?;
        self.recognizer.transcribe(&engines, utterance)
    }

    /// While Privacy First refuses a cloud model, the device stands in. The setting is untouched.
    fn local_model(&self) -> Result<Option<&str>> {
        if self.model_id == AUTOMATIC || self.model_id.starts_with("local-") {
            return Ok(Some(&self.model_id));
        }
        match self.errand.core.providers.check(&self.model_id, "transcription") {
            Err(error) if error.code == ErrorCode::PrivacyFirst => Ok(Some(AUTOMATIC)),
            checked => checked.map(|()| None),
        }
    }
}

/// A stretch of a track that voice detection is done with, and the speech in it if there was any.
pub(crate) struct Heard {
    pub track: Track,
    pub span: Range<usize>,
    pub utterance: Option<Utterance>,
}

/// Saves entries into one meeting, then shows them to the window and the agents.
#[derive(Clone)]
pub(crate) struct Scribe {
    pub core: Core,
    pub meeting_id: Id,
    pub crew: Option<Arc<Crew<Errand>>>,
}

impl Scribe {
    /// On failure nothing is marked as heard, so the stretch is tried again from the recording.
    pub fn write_down(&self, transcriber: &mut Transcriber, heard: &Heard) -> Result<()> {
        let Self { core, meeting_id, crew } = self;
        let line = heard.utterance.as_ref().map(|utterance| {
            transcriber
                .transcribe(utterance)
                .map(|text| Line { speech: utterance.speech.clone(), text })
        });
        let line = line.transpose()?.filter(|line| !line.text.is_empty());
        core.runtime.block_on(async {
            let Some(entry) =
                core.store.save_heard(*meeting_id, heard.track, heard.span.clone(), line).await?
            else {
                return Ok(());
            };
            core.events.emit(Event::EntryAdded {
                meeting_id: *meeting_id,
                highlights: highlights(&entry),
                entry: entry.clone(),
            });
            if let Some(crew) = crew {
                let speakers = core
                    .store
                    .background(*meeting_id)
                    .await
                    .map(|background| background.speakers)
                    .unwrap_or_default();
                let side = speakers
                    .iter()
                    .find(|speaker| speaker.id == entry.speaker_id)
                    .map(|speaker| speaker.side);
                crew.hear(entry, side.unwrap_or_default());
            }
            Ok(())
        })
    }
}
