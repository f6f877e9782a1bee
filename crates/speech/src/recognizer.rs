//! Chooses the model for each utterance, and makes sure that speech does not come out blank.

use std::sync::{Arc, OnceLock};

use sotto_protocol::{Error, ErrorCode, Result, SAMPLE_RATE, seconds_of};

use crate::parakeet::{Reading, Term};
use crate::whisper::Hearing;
use crate::{Parakeet, Utterance, Whisper};

/// Parakeet's mean log probability is above this in its own languages, and far below in others.
const FLUENT: f32 = -0.2;
const FLUENT_TOKENS_PER_SECOND: f64 = 2.0;
/// A language is taken up when Whisper is this sure of it, in this much speech.
const SURE: f32 = 0.8;
const LONG_ENOUGH: usize = 3 * SAMPLE_RATE / 2;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Words {
    pub text: String,
    /// The sample of the utterance at which each word begins; empty if the model does not say.
    pub starts: Vec<usize>,
}

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self { text, starts: Vec::new() }
    }
}

/// The models that may be used. With both, Parakeet takes every language that it covers.
#[derive(Clone, Default)]
pub struct Engines {
    pub parakeet: Option<Arc<Parakeet>>,
    pub whisper: Option<Arc<Whisper>>,
}

/// Transcribes one track, remembering its language from utterance to utterance.
#[derive(Clone)]
pub struct Recognizer {
    language: Option<String>,
    /// The user named the language, so it is never detected.
    pinned: bool,
    /// Parakeet has read this track fluently, so a mere guess at another language is not followed.
    parakeet_understood: bool,
    glossary: Vec<String>,
    /// The glossary as Parakeet takes it, made when first needed.
    terms: Arc<OnceLock<Vec<Term>>>,
}

impl Recognizer {
    pub fn new(language: Option<&str>) -> Self {
        Self {
            language: language.map(str::to_owned),
            pinned: language.is_some(),
            parakeet_understood: false,
            glossary: Vec::new(),
            terms: Arc::default(),
        }
    }

    /// Names and jargon to prefer where the sound allows them.
    pub fn set_glossary(&mut self, glossary: Vec<String>) {
        if self.glossary != glossary {
            (self.glossary, self.terms) = (glossary, Arc::default());
        }
    }

    fn terms(&self, parakeet: &Parakeet) -> &[Term] {
        self.terms.get_or_init(|| parakeet.prepare_terms(&self.glossary))
    }

    /// The language as set, or as last heard beyond doubt.
    pub fn language(&self) -> Option<&str> {
        self.language.as_deref()
    }

    pub fn transcribe(&mut self, engines: &Engines, utterance: &Utterance) -> Result<Words> {
        let words = match (&engines.parakeet, &engines.whisper) {
            (Some(parakeet), whisper) => {
                self.prefer_parakeet(parakeet, whisper.as_deref(), utterance)?
            }
            (None, Some(whisper)) => self.by_whisper(whisper, utterance)?,
            (None, None) => {
                return Err(Error::new(ErrorCode::SetupRequired, "No speech model is loaded."));
            }
        };
        Ok(if says_something(&words.text) { words } else { Words::default() })
    }

    fn prefer_parakeet(
        &mut self,
        parakeet: &Parakeet,
        whisper: Option<&Whisper>,
        utterance: &Utterance,
    ) -> Result<Words> {
        let foreign = self.language().is_some_and(|language| !Parakeet::covers(language));
        let Some(whisper) = whisper else {
            if foreign {
                let error =
                    Error::new(ErrorCode::SetupRequired, "Parakeet does not cover this language.");
                return Err(error.remedy("Install Whisper."));
            }
            return parakeet.read(utterance, self.terms(parakeet)).map(|reading| reading.words);
        };
        // The likelier model goes first, and the other is asked only if it is in doubt.
        let mut hearing = foreign.then(|| whisper.hear(&utterance.samples)).transpose()?;
        let still_foreign = |hearing: &mut Hearing| {
            let (guess, probability) = hearing.language();
            self.pinned || (probability >= SURE && self.language() == Some(&guess))
        };
        if let Some((hearing, language)) = hearing.take_if(still_foreign).zip(self.language()) {
            return hearing.transcribe(language, utterance.clear, &self.glossary);
        }
        let reading = parakeet.read(utterance, self.terms(parakeet))?;
        // Whisper takes some accents for Welsh or Malay, so it cannot overrule a fluent reading.
        if self.trusts(&reading, utterance) && (!foreign || utterance.speech.len() >= LONG_ENOUGH) {
            self.language.take_if(|_| foreign);
            self.parakeet_understood = true;
            return Ok(reading.words);
        }
        let hearing = hearing.map_or_else(|| whisper.hear(&utterance.samples), Ok)?;
        let (language, text) =
            (self.settle_language(hearing.language(), utterance), &reading.words.text);
        if !Parakeet::covers(&language) {
            return hearing.transcribe(&language, utterance.clear, &self.glossary);
        }
        // Whisper invents words for a cough, so it only gets a blank that is too long for one.
        let lost = text.is_empty() && utterance.speech.len() >= SAMPLE_RATE;
        if lost || in_wrong_alphabet(text, &language) {
            return hearing.transcribe(&language, utterance.clear, &self.glossary);
        }
        // A doubtful sound counts as words only if both models hear some.
        let confirmed =
            utterance.clear || says_something(&hearing.transcribe(&language, false, &[])?.text);
        Ok(if confirmed { reading.words } else { Words::default() })
    }

    /// Whether Parakeet's reading can stand without a second opinion. For a language that it
    /// lacks, it gives few tokens and is unsure of them.
    fn trusts(&self, reading: &Reading, utterance: &Utterance) -> bool {
        let rate = reading.tokens as f64 / seconds_of(utterance.speech.len());
        let fluent = reading.mean_log_probability > FLUENT && rate > FLUENT_TOKENS_PER_SECOND;
        let text = &reading.words.text;
        let plausible =
            !text.is_empty() && !in_wrong_alphabet(text, self.language().unwrap_or("en"));
        utterance.clear && plausible && (fluent || self.pinned)
    }

    fn by_whisper(&mut self, whisper: &Whisper, utterance: &Utterance) -> Result<Words> {
        let hearing = whisper.hear(&utterance.samples)?;
        let language = self.settle_language(hearing.language(), utterance);
        hearing.transcribe(&language, utterance.clear, &self.glossary)
    }

    /// The language to use for an utterance. A word or two is too little to change it on.
    fn settle_language(
        &mut self,
        (guess, probability): (String, f32),
        utterance: &Utterance,
    ) -> String {
        let needed = if utterance.speech.len() >= LONG_ENOUGH { SURE } else { 0.97 };
        if !self.pinned && probability >= needed {
            self.language = Some(guess.clone());
        }
        let unfounded =
            if probability >= 0.5 && (Parakeet::covers(&guess) || !self.parakeet_understood) {
                guess
            } else {
                "en".into()
            };
        self.language.clone().unwrap_or(unfounded)
    }
}

/// A lone "um" is what a model makes of a sound that is no word. "Mm-hmm" is an answer, and stays.
fn says_something(text: &str) -> bool {
    let mut words =
        text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    words.any(|word| {
        !matches!(word.to_lowercase().as_str(), "" | "um" | "uh" | "mm" | "hm" | "hmm" | "ah")
    })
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
