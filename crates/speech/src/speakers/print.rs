use std::path::Path;

use ndarray::{Array2, ArrayView1, Axis};
use serde::Deserialize;
use sotto_protocol::{Result, SAMPLE_RATE};

use crate::Runtime;
use crate::mel::{HOP, MelFilters};
use crate::runtime::{Network, failed, floats, tensor};

const SHORTEST: usize = SAMPLE_RATE / 4;
/// More speech than this makes a print dearer, but hardly surer.
const LONGEST: usize = 6 * SAMPLE_RATE;

/// A voice as a direction. Prints of different models have nothing to do with each other.
#[derive(Debug, Clone, PartialEq)]
pub struct Voiceprint(pub Vec<f32>);

impl Voiceprint {
    pub fn likeness(&self, other: &Self) -> f32 {
        ArrayView1::from(&self.0).dot(&ArrayView1::from(&other.0))
    }

    pub(super) fn normalised(mut self) -> Self {
        let length = self.likeness(&self).sqrt().max(f32::MIN_POSITIVE);
        self.0.iter_mut().for_each(|value| *value /= length);
        self
    }
}

/// What the registry says about a voiceprint model.
#[derive(Deserialize)]
struct Tuning {
    /// Two stretches whose prints are more alike than this are by one person.
    same_voice: f32,
    /// The same for a whole meeting's speaker and a remembered voice.
    remembered_voice: f32,
    hamming_window: bool,
}

pub struct PrintModel {
    network: Network,
    filters: MelFilters,
    tuning: Tuning,
}

impl PrintModel {
    pub fn load(runtime: &Runtime, folder: &Path, tuning: &serde_json::Value) -> Result<Self> {
        let tuning = Tuning::deserialize(tuning).map_err(failed)?;
        let network = runtime.keeping_memory().open(&folder.join(crate::READY_MADE))?;
        Ok(Self { network, filters: MelFilters::kaldi(tuning.hamming_window), tuning })
    }

    pub(super) fn same_voice(&self) -> f32 {
        self.tuning.same_voice
    }

    /// The one among `known` that `print` belongs to, if any.
    pub fn recognise<'a, T>(
        &self,
        print: &Voiceprint,
        known: &'a [(T, Voiceprint)],
    ) -> Option<&'a T> {
        let scored = known.iter().map(|(who, other)| (who, print.likeness(other)));
        let (who, likeness) = scored.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (likeness >= self.tuning.remembered_voice).then_some(who)
    }

    /// One print for all of a person's speech. None if there is under three seconds of it.
    pub fn print_of_person(&self, speech: &[f32]) -> Result<Option<Voiceprint>> {
        let pieces =
            speech.chunks_exact(LONGEST / 2).filter_map(|piece| self.print(piece).transpose());
        let add = |a: Voiceprint, b: Voiceprint| {
            Voiceprint(a.0.iter().zip(b.0).map(|(a, b)| a + b).collect())
        };
        Ok(pieces.collect::<Result<Vec<_>>>()?.into_iter().reduce(add).map(Voiceprint::normalised))
    }

    pub(super) fn print(&self, speech: &[f32]) -> Result<Option<Voiceprint>> {
        if speech.len() < SHORTEST {
            return Ok(None);
        }
        let frames = 2..speech.len().min(LONGEST) / HOP - 1;
        let shape = (frames.len(), self.filters.bands());
        let power =
            Array2::from_shape_vec(shape, self.filters.power(speech, frames)).map_err(failed)?;
        // The floor is Kaldi's, for samples in the 16-bit range.
        let mut levels = power.mapv(|power| power.max(f32::EPSILON / 32768_f32.powi(2)).ln());
        levels -= &(levels.sum_axis(Axis(0)) / shape.0 as f32);
        let input = tensor(&[1, shape.0, shape.1], levels.as_slice().expect("standard layout"))?;
        let outputs = self.network.run(&[input])?;
        Ok(Some(Voiceprint(floats(&outputs[0])?.to_vec()).normalised()))
    }
}
