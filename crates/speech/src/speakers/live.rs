//! The people on one track of a call, recognised utterance by utterance.

use sotto_protocol::Result;

use super::grouping::{Group, assign};
use super::{SpeakerModels, Turn, Voiceprint, WINDOW, turns};
use crate::Utterance;

/// A label that has been shown cannot be taken back until the call is over, so a new voice needs
/// this many seconds of speech, and must be this much less alike than the threshold asks.
const ENOUGH_FOR_A_NEW_VOICE: f32 = 1.5;
const CAUTION: f32 = 0.04;
const MOST_VOICES: usize = 16;

#[derive(Default)]
pub struct LiveVoices(Vec<Group>);

impl LiveVoices {
    /// Voices are numbered from zero in the order that they are first heard.
    pub fn label(&mut self, models: &SpeakerModels, utterance: &Utterance) -> Result<Vec<Turn>> {
        let length = utterance.samples.len().max(1);
        let size = length.div_ceil(length.div_ceil(WINDOW));
        let mut labelled = Vec::new();
        for (index, audio) in utterance.samples.chunks(size).enumerate() {
            let window = models.stretches(utterance.start + index * size, audio)?;
            for heard in window.iter().filter_map(Group::of).filter(Group::is_telling) {
                self.learn(heard, models.prints.same_voice() - CAUTION);
            }
            let voices = assign(&window, &self.prints());
            labelled.extend(window.into_iter().zip(voices));
        }
        Ok(turns(labelled.iter().map(|(stretch, voice)| (stretch, *voice))))
    }

    pub fn prints(&self) -> Vec<Voiceprint> {
        self.0.iter().map(Group::print).collect()
    }

    fn learn(&mut self, heard: Group, same_voice: f32) {
        let affinities: Vec<_> = self.0.iter().map(|known| known.affinity(&heard)).collect();

        let closest = crate::best(&affinities);
        match affinities.get(closest) {
            Some(affinity) if *affinity >= same_voice => self.0[closest].absorb(heard),
            Some(_) if heard.seconds < ENOUGH_FOR_A_NEW_VOICE || self.0.len() == MOST_VOICES => {}
            _ => self.0.push(heard),
        }
    }
}
