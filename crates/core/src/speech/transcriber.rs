//! From an utterance to words. Everything here blocks, and runs on threads of its own.

use sotto_protocol::*;
use sotto_speech::{Recognizer, Utterance, Words};
use sotto_store::Line;

use crate::chosen_language;
use crate::host::Errand;

/// Transcribes one track with the chosen model, wherever that runs.
#[derive(Clone)]
pub(crate) struct Transcriber {
    pub(super) errand: Errand,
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

    /// None if it holds no words. The line has no speaker yet.
    pub fn line(&mut self, track: Track, utterance: &Utterance) -> Result<Option<Line>> {
        let (Words { text, starts }, speech) = (self.transcribe(utterance)?, &utterance.speech);
        let offset = |start: usize| {
            (100.0 * (seconds_of(utterance.start + start) - seconds_of(speech.start))) as i32
        };
        let line = Line::new(track, 0, seconds_of(speech.start)..seconds_of(speech.end), text);
        Ok(Some(Line { word_offsets: starts.into_iter().map(offset).collect(), ..line })
            .filter(|line| !line.entry.text.is_empty()))
    }

    fn transcribe(&mut self, utterance: &Utterance) -> Result<Words> {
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
                    result => return result.map(Words::from),
                }
            }
        };
        let engines = core.models.engines(model_id)?;
        self.recognizer.set_glossary(
            core.events.read(|now| now.settings.glossary.lines().map(str::to_owned).collect()),
        );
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
