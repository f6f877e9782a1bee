//! pyannote's segmentation model: which of up to three voices talk in each frame of a window.

use std::ops::Range;
use std::path::Path;

use sotto_protocol::{Result, SAMPLE_RATE};

use crate::Runtime;
use crate::runtime::{Network, floats, tensor};

/// A frame is 17 ms, and the first begins this far in.
const FRAME: usize = 270;
const OFFSET: usize = 360;
/// The model's classes are nobody, each voice alone, and each pair. These hold each voice.
const CLASSES: [[usize; 3]; 3] = [[1, 4, 5], [2, 4, 6], [3, 5, 6]];
const TALKING: f32 = 0.48;
// All in frames.
const SHORTEST: usize = 6;
const PAUSE: usize = 15;
const ENOUGH_FOR_A_PRINT: usize = 75;

pub struct TurnModel(Network);

/// Speech of one voice, in samples of the window.
pub(super) struct Part {
    pub voice: usize,
    pub spans: Vec<Range<usize>>,
    /// Where nobody talks over it, if there is enough of that.
    pub clearest: Vec<Range<usize>>,
}

impl TurnModel {
    pub fn load(runtime: &Runtime, folder: &Path) -> Result<Self> {
        Ok(Self(runtime.keeping_memory().open_alone(&folder.join(crate::READY_MADE))?))
    }

    pub(super) fn parts(&self, audio: &[f32]) -> Result<Vec<Part>> {
        let mut padded = audio.to_vec();
        padded.resize(audio.len().max(2 * SAMPLE_RATE), 0.0);
        let outputs = self.0.run(&[tensor(&[1, 1, padded.len()], &padded)?])?;
        let talking: Vec<[bool; 3]> = floats(&outputs[0])?
            .chunks_exact(7)
            .take(audio.len().saturating_sub(OFFSET) / FRAME)
            .map(|scores| {
                CLASSES.map(|classes| {
                    classes.iter().map(|class| scores[*class].exp()).sum::<f32>() > TALKING
                })
            })
            .collect();
        let alone = |frame: &usize| talking[*frame].iter().filter(|talks| **talks).count() == 1;
        let mut parts = Vec::new();
        for voice in 0..3 {
            let frames: Vec<_> =
                (0..talking.len()).filter(|frame| talking[*frame][voice]).collect();
            for frames in
                cut_at_pauses(&frames).into_iter().filter(|frames| frames.len() >= SHORTEST)
            {
                let clear: Vec<_> = frames.iter().copied().filter(alone).collect();
                let clearest = spans(if clear.len() >= PAUSE { &clear } else { frames });
                parts.push(Part { voice, spans: spans(frames), clearest });
            }
        }
        Ok(parts)
    }
}

/// The model may take two similar voices for one, so what lies either side of a pause gets a
/// print of its own, as long as each side has enough speech for one.
fn cut_at_pauses(frames: &[usize]) -> Vec<&[usize]> {
    let places = ENOUGH_FOR_A_PRINT..=frames.len().saturating_sub(ENOUGH_FOR_A_PRINT);
    match places.map(|at| (frames[at] - frames[at - 1], at)).max() {
        Some((pause, at)) if pause >= PAUSE => {
            [cut_at_pauses(&frames[..at]), cut_at_pauses(&frames[at..])].concat()
        }
        _ => vec![frames],
    }
}

fn spans(frames: &[usize]) -> Vec<Range<usize>> {
    let runs = frames.chunk_by(|a, b| a + 1 == *b);
    runs.map(|run| OFFSET + run[0] * FRAME..OFFSET + (run[0] + run.len()) * FRAME).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_voice_is_cut_at_pauses_but_never_into_scraps() {
        let frames: Vec<_> = (0..100).chain(130..230).chain(300..320).collect();
        let lengths: Vec<_> = cut_at_pauses(&frames).iter().map(|part| part.len()).collect();
        assert_eq!(lengths, [100, 120]);
    }
}
