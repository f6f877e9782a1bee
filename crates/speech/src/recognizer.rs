//! Chooses the model for each utterance, and makes sure that speech does not come out blank.

use std::sync::Arc;

use sotto_protocol::{Error, ErrorCode, Result, SAMPLE_RATE};

use crate::{Parakeet, Utterance, Whisper};

/// The models that may be used. With both, Parakeet takes every language that it covers.
#[derive(Clone, Default)]
pub struct Engines {
    pub parakeet: Option<Arc<Parakeet>>,
    pub whisper: Option<Arc<Whisper>>,
}

/// Transcribes one track, remembering its language from utterance to utterance.
pub struct Recognizer {
    language: Option<String>,
    /// The user named the language, so it is never detected.
    pinned: bool,
}

impl Recognizer {
    pub fn new(language: Option<&str>) -> Self {
        Self { language: language.map(str::to_owned), pinned: language.is_some() }
    }

    /// The language as set, or as last heard beyond doubt.
    pub fn language(&self) -> Option<&str> {
        self.language.as_deref()
    }

    pub fn transcribe(&mut self, engines: &Engines, utterance: &Utterance) -> Result<String> {
        let text = match (&engines.parakeet, &engines.whisper) {
            (Some(parakeet), whisper) => {
                self.prefer_parakeet(parakeet, whisper.as_deref(), utterance)?
            }
            (None, Some(whisper)) => self.by_whisper(whisper, utterance)?,
            (None, None) => {
                return Err(Error::new(ErrorCode::SetupRequired, "No speech model is loaded."));
            }
        };
        Ok(if text.chars().any(char::is_alphanumeric) { text } else { String::new() })
    }

    fn prefer_parakeet(
        &mut self,
        parakeet: &Parakeet,
        whisper: Option<&Whisper>,
        utterance: &Utterance,
    ) -> Result<String> {
        let Some(whisper) = whisper else {
            if self.language().is_some_and(|language| !Parakeet::covers(language)) {
                let error =
                    Error::new(ErrorCode::SetupRequired, "Parakeet does not cover this language.");
                return Err(error.remedy("Install Whisper."));
            }
            return insist(parakeet, &utterance.samples);
        };
        let covered = |language: Option<&str>| language.is_none_or(Parakeet::covers);
        // The short listen is only trusted to raise a doubt; Whisper's full hearing settles it.
        let mut doubtful = false;
        if !self.pinned && covered(self.language()) {
            let (guess, probability) = whisper.guess_language(&utterance.samples)?;
            match Parakeet::covers(&guess) {
                true => drop(self.settle_language((guess, probability), utterance)),
                false => doubtful = true,
            }
        }
        if doubtful || !covered(self.language()) {
            let hearing = whisper.hear(&utterance.samples)?;
            let language = self.settle_language(hearing.language(), utterance);
            if !Parakeet::covers(&language) {
                return hearing.transcribe(&language);
            }
        }
        let text = insist(parakeet, &utterance.samples)?;
        // Whisper invents words for a cough, so it only gets a blank that is too long for one.
        let lost = text.is_empty() && utterance.speech.len() >= SAMPLE_RATE;
        if lost || self.language().is_some_and(|language| in_wrong_alphabet(&text, language)) {
            return self.by_whisper(whisper, utterance);
        }
        Ok(text)
    }

    fn by_whisper(&mut self, whisper: &Whisper, utterance: &Utterance) -> Result<String> {
        let hearing = whisper.hear(&utterance.samples)?;
        let language = self.settle_language(hearing.language(), utterance);
        hearing.transcribe(&language)
    }

    /// The language to use for an utterance. A word or two is too little to change it on.
    fn settle_language(
        &mut self,
        (guess, probability): (String, f32),
        utterance: &Utterance,
    ) -> String {
        let needed = if utterance.speech.len() >= 3 * SAMPLE_RATE / 2 { 0.8 } else { 0.97 };
        if !self.pinned && probability >= needed {
            self.language = Some(guess.clone());
        }
        let unfounded = if probability >= 0.5 { guess } else { "en".into() };
        self.language.clone().unwrap_or(unfounded)
    }
}

/// Parakeet now and then gives nothing for clear speech; with silence around it, it usually does.
fn insist(parakeet: &Parakeet, audio: &[f32]) -> Result<String> {
    let text = parakeet.transcribe(audio)?;
    if !text.is_empty() {
        return Ok(text);
    }
    let silence = [0.0; SAMPLE_RATE / 2];
    parakeet.transcribe(&[&silence, audio, &silence].concat())
}

/// Parakeet picks its own language, and on a short utterance it may pick Russian for English.
fn in_wrong_alphabet(text: &str, language: &str) -> bool {
    let greek_or_cyrillic = |letter| ('\u{370}'..='\u{4ff}').contains(&letter);
    !matches!(language, "bg" | "el" | "ru" | "uk") && text.chars().any(greek_or_cyrillic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settle(
        recognizer: &mut Recognizer,
        guess: &str,
        probability: f32,
        seconds: usize,
    ) -> String {
        let utterance = Utterance { speech: 0..seconds * SAMPLE_RATE, ..Utterance::default() };
        recognizer.settle_language((guess.into(), probability), &utterance)
    }

    #[test]
    fn a_short_or_unsure_utterance_keeps_the_language_of_the_conversation() {
        let mut recognizer = Recognizer::new(None);
        assert_eq!(settle(&mut recognizer, "de", 0.95, 4), "de");
        assert_eq!(settle(&mut recognizer, "ja", 0.9, 1), "de");
        assert_eq!(settle(&mut recognizer, "nl", 0.6, 4), "de");
        assert_eq!(settle(&mut recognizer, "zh", 0.9, 4), "zh");
    }

    #[test]
    fn a_language_that_the_user_set_is_never_changed() {
        assert_eq!(settle(&mut Recognizer::new(Some("fr")), "en", 1.0, 9), "fr");
    }
}
