//! The people in a whole recording.

use sotto_protocol::Result;

use super::grouping::{Group, assign, gather};
use super::{SpeakerModels, Stretch, Turn, Voiceprint, WINDOW, turns};

/// The turn model is least sure at the ends of its window, so there the neighbours decide.
const MARGIN: usize = WINDOW * 3 / 20;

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
            self.hear(WINDOW, WINDOW - MARGIN)?;
            self.waiting.drain(..WINDOW - 2 * MARGIN);
            self.position += WINDOW - 2 * MARGIN;
        }
        Ok(())
    }

    pub fn finish(mut self, count: Option<usize>) -> Result<Diarization> {
        self.hear(self.waiting.len(), self.waiting.len())?;
        let people = gather(&self.stretches, self.models.prints.same_voice(), count);
        let prints: Vec<_> = people.iter().map(Group::print).collect();
        let windows = self.stretches.chunk_by(|a, b| a.source.0 == b.source.0);
        let labelled = windows.flat_map(|window| window.iter().zip(assign(window, &prints)));
        Ok(Diarization { turns: turns(labelled), prints })
    }

    /// Hears `length` samples, and keeps who talks in them up to `until`, from where the last left off.
    fn hear(&mut self, length: usize, until: usize) -> Result<()> {
        let (window, start) = (&self.waiting[..length], self.position);
        if window.iter().all(|sample| sample.abs() <= 1e-4) {
            return Ok(());
        }
        let own = if start == 0 { 0 } else { start + MARGIN }..start + until;
        for mut stretch in self.models.stretches(start, window)? {
            stretch.spans.retain_mut(|span| {
                *span = span.start.max(own.start)..span.end.min(own.end);
                span.start < span.end
            });
            self.stretches.push(stretch);
        }
        Ok(())
    }
}
