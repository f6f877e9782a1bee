//! The people in a whole recording.

use sotto_protocol::Result;

use super::grouping::{Group, assign, gather};
use super::{SpeakerModels, Stretch, Turn, Voiceprint, WINDOW, turns};

#[derive(Debug, Default)]
pub struct Diarization {
    pub turns: Vec<Turn>,
    /// One for each voice.
    pub prints: Vec<Voiceprint>,
}

/// Hears a recording once, and keeps only its prints.
pub struct Census {
    models: SpeakerModels,
    waiting: Vec<f32>,
    position: usize,
    stretches: Vec<Stretch>,
}

impl Census {
    pub fn new(models: SpeakerModels) -> Self {
        Self { models, waiting: Vec::new(), position: 0, stretches: Vec::new() }
    }

    pub fn push(&mut self, samples: &[f32]) -> Result<()> {
        self.waiting.extend_from_slice(samples);
        while self.waiting.len() >= WINDOW {
            self.hear(WINDOW)?;
        }
        Ok(())
    }

    pub fn finish(mut self, count: Option<usize>) -> Result<Diarization> {
        self.hear(self.waiting.len())?;
        let people = gather(&self.stretches, self.models.prints.same_voice(), count);
        let prints: Vec<_> = people.iter().map(Group::print).collect();
        let windows = self.stretches.chunk_by(|a, b| a.source.0 == b.source.0);
        let labelled = windows.flat_map(|window| window.iter().zip(assign(window, &prints)));
        Ok(Diarization { turns: turns(labelled), prints })
    }

    fn hear(&mut self, length: usize) -> Result<()> {
        let window = &self.waiting[..length];
        if window.iter().any(|sample| sample.abs() > 1e-4) {
            self.stretches.extend(self.models.stretches(self.position, window)?);
        }
        self.waiting.drain(..length);
        self.position += length;
        Ok(())
    }
}
