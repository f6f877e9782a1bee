//! Parakeet now and then passes over clear speech: a whole utterance, or a quiet voice beside a
//! loud one. Heard again by itself, that speech usually comes through.

use std::ops::Range;

use sotto_protocol::{Result, SAMPLE_RATE};

use super::{Parakeet, Reading, Term};
use crate::Utterance;

/// Longer than a word and the longest pause that an utterance can hold.
const SUSPECT_GAP: usize = 5 * SAMPLE_RATE / 2;
/// Left out after the start of the word before a gap, and before the start of the word after it.
const MARGINS: (usize, usize) = (SAMPLE_RATE / 2, SAMPLE_RATE / 10);
/// Fewer words than this, or less sure ones, are what the model makes of laughter.
const FEWEST_WORDS: usize = 3;
const SURE: f32 = -0.3;

impl Parakeet {
    pub(crate) fn read(&self, utterance: &Utterance, terms: &[Term]) -> Result<Reading> {
        let mut reading = self.transcribe(&utterance.samples, terms)?;
        if !utterance.clear {
            return Ok(reading);
        } else if reading.words.text.is_empty() {
            return self.read_alone(utterance, 0..utterance.samples.len(), terms);
        }
        let mut words: Vec<_> = reading.words.text.split(' ').map(str::to_owned).collect();
        for (place, gap) in gaps(&reading.words.starts, utterance).into_iter().rev() {
            let found = self.read_alone(utterance, gap, terms)?;
            if found.words.starts.len() >= FEWEST_WORDS && found.mean_log_probability > SURE {
                words.insert(place, found.words.text);
                reading.words.starts.splice(place..place, found.words.starts);
                reading.tokens += found.tokens;
            }
        }
        reading.words.text = words.join(" ");
        Ok(reading)
    }

    fn read_alone(
        &self,
        utterance: &Utterance,
        part: Range<usize>,
        terms: &[Term],
    ) -> Result<Reading> {
        let silence = [0.0; SAMPLE_RATE / 2];
        let mut reading = self
            .transcribe(&[&silence, &utterance.samples[part.clone()], &silence].concat(), terms)?;
        for start in &mut reading.words.starts {
            *start = (part.start + start.saturating_sub(silence.len())).min(part.end);
        }
        Ok(reading)
    }
}

/// The long stretches in which no word starts, each with the number of words before it.
fn gaps(starts: &[usize], utterance: &Utterance) -> Vec<(usize, Range<usize>)> {
    let length = utterance.samples.len();
    let edges = [&[0], starts, &[length]].concat();
    let long = edges.windows(2).enumerate().filter(|(_, pair)| pair[1] > pair[0] + SUSPECT_GAP);
    long.map(|(place, pair)| {
        let from = if place == 0 { 0 } else { pair[0] + MARGINS.0 };
        (place, from..if place == starts.len() { length } else { pair[1] - MARGINS.1 })
    })
    .collect()
}
