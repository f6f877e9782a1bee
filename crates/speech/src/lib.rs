//! Samples in, words out, on ONNX Runtime. No database and no network.

mod accelerator;
mod embedder;
mod mel;
mod onnx;
mod parakeet;
mod recognizer;
mod runtime;
mod segmenter;
mod speakers;
mod vocabulary;
mod voice;
mod whisper;

use std::path::Path;

pub use accelerator::Accelerator;
pub use embedder::Embedder;
pub use parakeet::{CaptionStream, Parakeet};
pub use recognizer::{Engines, Recognizer, Words};
pub use runtime::Runtime;
pub use segmenter::{Pace, Utterance};
use sotto_protocol::{Context, ErrorCode, Result};
pub use speakers::{
    Census, Diarization, LiveVoices, PrintModel, SpeakerModels, Turn, TurnModel, Voiceprint,
};
pub use voice::VoiceListener;
pub use whisper::Whisper;

/// The graph of a model that its makers publish as ONNX, once installed.
const READY_MADE: &str = "model.onnx";

/// The kinds of model that run on the device.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    Parakeet,
    Whisper,
    Turns,
    Voiceprints,
    Embedder,
}

impl Architecture {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "parakeet" => Some(Self::Parakeet),
            "whisper" => Some(Self::Whisper),
            "turns" => Some(Self::Turns),
            "voiceprints" => Some(Self::Voiceprints),
            "embedder" => Some(Self::Embedder),
            _ => None,
        }
    }

    /// Raised whenever the converted files change, so that older ones are built again.
    pub fn converter_version(self) -> u32 {
        match self {
            Self::Parakeet | Self::Whisper | Self::Turns | Self::Voiceprints | Self::Embedder => 1,
        }
    }

    /// Makes the makers' `files`, which lie in `source`, into a model in the empty folder `target`.
    pub fn convert(self, source: &Path, files: &[&str], target: &Path) -> Result<()> {
        let copy = |file: &&str| {
            let name = if file.ends_with(".onnx") { READY_MADE } else { file };
            std::fs::copy(source.join(file), target.join(name))
                .map(drop)
                .context(ErrorCode::Storage, format!("{file} could not be copied"))
        };
        match self {
            Self::Parakeet => parakeet::convert(source, target),
            Self::Whisper => whisper::convert(source, target),
            Self::Turns | Self::Voiceprints | Self::Embedder => files.iter().try_for_each(copy),
        }
    }
}

fn read_json<T: serde::de::DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    let attempt = format!("The model's {name} could not be read");
    let bytes = std::fs::read(folder.join(name)).context(ErrorCode::Model, &attempt)?;
    serde_json::from_slice(&bytes).context(ErrorCode::Model, &attempt)
}

/// The natural logarithm of the probability that a softmax gives the best score, at `top`.
fn log_probability(scores: &[f32], top: usize) -> f32 {
    // Scores this far behind add nothing to the sum, and there are thousands of them.
    let contenders = scores.iter().map(|score| score - scores[top]).filter(|gap| *gap > -12.0);
    -contenders.map(f32::exp).sum::<f32>().ln()
}

/// The index of the largest value.
fn best(scores: &[f32]) -> usize {
    let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter().position(|score| *score == top).unwrap_or(0)
}
