//! Cuts a stream into utterances, given how likely each frame is to be speech.

use std::ops::Range;

use sotto_protocol::{SAMPLE_RATE, samples_in, seconds_of};

/// The voice detector's frame: 32 ms.
pub(crate) const FRAME: usize = 512;
const SPEECH_STARTS: f32 = 0.5;
const SPEECH_CONTINUES: f32 = 0.3;
/// Speech nearly always gets here; a beat of music or a knock on the desk does not.
const CLEARLY_SPEECH: f32 = 0.95;
/// Kept before the detector fires, since it needs a syllable to be sure.
const PRE_ROLL: usize = 12 * FRAME;
const POST_ROLL: usize = 10 * FRAME;
/// Shorter bursts are clicks; "No." is about twice this long.
const SHORTEST: usize = 3 * FRAME;
/// Both recognisers fail past 30 s.
const LONGEST: usize = 28 * SAMPLE_RATE;

/// Whether someone is waiting for each utterance, or context matters more.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pace {
    Live,
    File,
}

impl Pace {
    /// The pause that ends an utterance. It shrinks as the utterance grows, so that a monologue
    /// is cut at a breath and not in a word.
    fn closing_pause(self, length: usize) -> usize {
        samples_in(match (self, seconds_of(length)) {
            (Self::File, ..6.0) => 1.5,
            (Self::File, ..20.0) | (Self::Live, ..12.0) => 0.6,
            (_, ..24.0) => 0.3,
            _ => 0.09,
        })
    }
}

/// A stretch of speech with a little of the quiet around it. Positions count samples.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Utterance {
    /// The position of the first sample.
    pub start: usize,
    pub samples: Vec<f32>,
    /// From the first voiced frame to the last.
    pub speech: Range<usize>,
    /// The detector was in no doubt that this is a voice.
    pub clear: bool,
}

impl Utterance {
    pub fn end(&self) -> usize {
        self.start + self.samples.len()
    }
}

pub(crate) struct Segmenter {
    pace: Pace,
    /// The open utterance, or only pre-roll while `speech` is empty.
    current: Utterance,
}

impl Segmenter {
    pub fn new(pace: Pace, start: usize) -> Self {
        Self { pace, current: Utterance { start, ..Utterance::default() } }
    }

    /// The utterance being spoken, once it is clearly one.
    pub fn open(&self) -> Option<&Utterance> {
        Some(&self.current).filter(|current| current.clear && current.speech.len() >= SHORTEST)
    }

    pub fn is_quiet(&self) -> bool {
        self.current.speech.is_empty()
    }

    pub fn push(&mut self, frame: &[f32], probability: f32) -> Option<Utterance> {
        let current = &mut self.current;
        let at = current.end();
        current.samples.extend_from_slice(frame);
        current.clear |= probability >= CLEARLY_SPEECH;
        if current.speech.is_empty() {
            if probability >= SPEECH_STARTS {
                current.speech = at..current.end();
            } else {
                self.split_at(self.current.end().saturating_sub(PRE_ROLL).max(self.current.start));
            }
            return None;
        }
        if probability >= SPEECH_CONTINUES {
            current.speech.end = current.end();
        }
        if current.end() - current.speech.end >= self.pace.closing_pause(current.samples.len()) {
            return self.finish();
        }
        (current.samples.len() >= LONGEST).then(|| self.cut_unbroken_speech())
    }

    /// Ends the open utterance, if there is one.
    pub fn finish(&mut self) -> Option<Utterance> {
        let speech = std::mem::take(&mut self.current.speech);
        let clear = std::mem::take(&mut self.current.clear);
        let cut = (speech.end + POST_ROLL).min(self.current.end());
        (speech.len() >= SHORTEST).then(|| Utterance { speech, clear, ..self.split_at(cut) })
    }

    fn cut_unbroken_speech(&mut self) -> Utterance {
        let energy = |frame: &[f32]| frame.iter().map(|sample| sample * sample).sum::<f32>();
        let from = LONGEST - 4 * SAMPLE_RATE;
        let quietness: Vec<f32> = self.current.samples[from..LONGEST - SAMPLE_RATE / 2]
            .chunks_exact(FRAME)
            .map(|f| -energy(f))
            .collect();
        let cut = self.current.start + from + crate::best(&quietness) * FRAME + FRAME / 2;
        let speech = self.current.speech.start..cut;
        self.current.speech.start = cut;
        Utterance { speech, ..self.split_at(cut) }
    }

    /// Removes and returns the audio before `position`.
    fn split_at(&mut self, position: usize) -> Utterance {
        let start = std::mem::replace(&mut self.current.start, position);
        let samples = self.current.samples.drain(..position - start).collect();
        Utterance { start, samples, speech: 0..0, clear: self.current.clear }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Runs alternating stretches of silence and speech, given in frames.
    fn segment(pace: Pace, stretches: &[usize]) -> Vec<Utterance> {
        let mut segmenter = Segmenter::new(pace, 0);
        let frames =
            stretches.iter().enumerate().flat_map(|(i, count)| vec![(i % 2) as f32; *count]);
        let mut found: Vec<_> =
            frames.filter_map(|voiced| segmenter.push(&[voiced; FRAME], voiced)).collect();
        found.extend(segmenter.finish());
        found
    }

    #[test]
    fn a_one_word_answer_is_kept_with_its_surroundings_and_a_click_is_not() {
        let found = segment(Pace::Live, &[50, 6, 50, 1, 50]);
        assert_eq!(found.len(), 1);
        assert_eq!(found[0].speech, 50 * FRAME..56 * FRAME);
        assert_eq!(found[0].start..found[0].end(), 38 * FRAME..66 * FRAME);
    }

    #[test]
    fn a_second_of_silence_ends_a_live_utterance_but_not_one_from_a_file() {
        assert_eq!(segment(Pace::Live, &[0, 60, 31, 60]).len(), 2);
        assert_eq!(segment(Pace::File, &[0, 60, 31, 60]).len(), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_voiced_sample_is_in_exactly_one_utterance_of_under_30_s(
            stretches in prop::collection::vec(prop_oneof![3..30_usize, 3..2500_usize], 2..10),
        ) {
            let found = segment(Pace::Live, &stretches);
            let voiced: usize = stretches.iter().skip(1).step_by(2).sum();
            let kept = found.iter().flat_map(|u| &u.samples).filter(|sample| **sample == 1.0).count();
            prop_assert_eq!(kept, voiced * FRAME);
            prop_assert!(found.iter().all(|utterance| utterance.samples.len() < 30 * SAMPLE_RATE));
            prop_assert!(found.windows(2).all(|pair| pair[0].end() <= pair[1].start));
        }
    }
}
