//! Voice detection with Silero, which is built in so that it needs no download.

use sotto_protocol::Result;

use crate::runtime::{Network, floats, tensor};
use crate::segmenter::{FRAME, Segmenter};
use crate::{Pace, Runtime, Utterance};

const MODEL: &[u8] = include_bytes!("../../../models/silero-vad.onnx");
/// Each frame is heard with this many samples of the one before.
const CONTEXT: usize = 64;
const STATE: usize = 128;

/// Finds the utterances in one track.
pub struct VoiceListener {
    network: Network,
    state: [[f32; STATE]; 2],
    /// The last frame's context, then samples that do not fill a frame yet.
    waiting: Vec<f32>,
    segmenter: Segmenter,
}

impl VoiceListener {
    /// `start` is the position of the first sample that will be pushed.
    pub fn new(runtime: &Runtime, pace: Pace, start: usize) -> Result<Self> {
        Ok(Self {
            network: runtime.open_built_in(MODEL)?,
            state: [[0.0; STATE]; 2],
            waiting: vec![0.0; CONTEXT],
            segmenter: Segmenter::new(pace, start),
        })
    }

    /// Gives the utterances that ended within these samples.
    pub fn push(&mut self, samples: &[f32]) -> Result<Vec<Utterance>> {
        self.waiting.extend_from_slice(samples);
        let windows: Vec<f32> =
            self.waiting.windows(CONTEXT + FRAME).step_by(FRAME).flatten().copied().collect();
        let probabilities = self.probabilities(&windows)?;
        self.waiting.drain(..probabilities.len() * FRAME);
        let frames = windows.chunks_exact(CONTEXT + FRAME).zip(probabilities);
        Ok(frames
            .filter_map(|(window, voiced)| self.segmenter.push(&window[CONTEXT..], voiced))
            .collect())
    }

    /// The utterance that is being spoken now.
    pub fn open(&self) -> Option<&Utterance> {
        self.segmenter.open()
    }

    /// Nothing has begun that might turn out to be an utterance.
    pub fn is_quiet(&self) -> bool {
        self.segmenter.is_quiet()
    }

    /// Ends the stream, and with it any open utterance.
    pub fn finish(&mut self) -> Option<Utterance> {
        self.segmenter.finish()
    }

    fn probabilities(&mut self, windows: &[f32]) -> Result<Vec<f32>> {
        let count = windows.len() / (CONTEXT + FRAME);
        // A quiet far side or a muted microphone is pure zeros, and should cost nothing.
        if windows.iter().all(|sample| sample.abs() < 1e-6) {
            if count > 0 {
                self.state = [[0.0; STATE]; 2];
            }
            return Ok(vec![0.0; count]);
        }
        let outputs = self.network.run(&[
            tensor(&[count, CONTEXT + FRAME], windows)?,
            tensor(&[1, 1, STATE], &self.state[0])?,
            tensor(&[1, 1, STATE], &self.state[1])?,
        ])?;
        for (state, output) in self.state.iter_mut().zip(&outputs[1..]) {
            state.copy_from_slice(floats(output)?);
        }
        Ok(floats(&outputs[0])?.to_vec())
    }
}
