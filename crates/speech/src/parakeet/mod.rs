//! Parakeet TDT 0.6B v3. One copy of the weights serves whole utterances and live captions.

mod convert;
mod decoder;
mod glossary;
mod omissions;
mod stream;

use std::ops::Range;
use std::path::Path;

pub(crate) use convert::convert;
use decoder::Decoder;
pub(crate) use glossary::Term;
use ort::value::DynValue;
use parking_lot::RwLock;
use sotto_protocol::Result;
pub use stream::CaptionStream;

use crate::mel::{HOP, MelFilters};
use crate::runtime::{Input, Network, failed, floats, tensor};
use crate::{Runtime, Words};

const WIDTH: usize = 1024;
const HEADS: usize = 8;
/// The encoder is several graphs, so that a caption can slip in between two stages of a long
/// utterance and need not wait for all of it.
const STAGES: usize = 8;
const LAYERS_PER_STAGE: usize = 3;
/// The most encoder frames, of 80 ms, that can attend to each other.
const MAX_FRAMES: usize = 400;
const MELS_PER_FRAME: usize = 8;
/// Frames on each side that the convolution reaches.
const CONVOLUTION_REACH: usize = 4;

/// The languages that the model picks from by itself. It cannot be told which to use.
const LANGUAGES: [&str; 25] = [
    "bg", "cs", "da", "de", "el", "en", "es", "et", "fi", "fr", "hr", "hu", "it", "lt", "lv", "mt",
    "nl", "pl", "pt", "ro", "ru", "sk", "sl", "sv", "uk",
];

pub struct Parakeet {
    filters: MelFilters,
    subsampler: Network,
    stages: Vec<Network>,
    /// A caption holds this alone for its whole pass. Others share it, a stage at a time.
    right_of_way: RwLock<()>,
    decoder: Decoder,
}

/// Each layer's keys, values and convolution input for frames that were encoded earlier.
struct Cache(Vec<Vec<f32>>);

pub(crate) struct Reading {
    pub words: Words,
    pub tokens: usize,
    pub mean_log_probability: f32,
}

struct Encoded {
    frames: DynValue,
    /// What these frames would add to the cache, in its order.
    additions: Vec<DynValue>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Caption,
    Entry,
}

impl Parakeet {
    pub fn load(runtime: &Runtime, folder: &Path) -> Result<Self> {
        let stages =
            (0..STAGES).map(|stage| runtime.open(&folder.join(format!("encoder{stage}.onnx"))));
        Ok(Self {
            filters: MelFilters::parakeet(),
            subsampler: runtime.open(&folder.join("subsampler.onnx"))?,
            stages: stages.collect::<Result<_>>()?,
            right_of_way: RwLock::default(),
            decoder: Decoder::load(runtime, folder)?,
        })
    }

    pub fn covers(language: &str) -> bool {
        LANGUAGES.contains(&language)
    }

    pub(crate) fn prepare_terms(&self, glossary: &[String]) -> Vec<Term> {
        glossary.iter().map(|term| self.decoder.prepare_term(term)).collect()
    }

    /// The text of up to 30 s of speech.
    pub(crate) fn transcribe(&self, audio: &[f32], terms: &[Term]) -> Result<Reading> {
        let mel = self.log_mel(audio, 0..audio.len() / HOP);
        let frames = self.subsample(&mel, 0)?;
        let encoded = self.encode(&frames, &Cache::empty(), Purpose::Entry)?;
        let heard =
            self.decoder.decode(self.decoder.start()?, floats(&encoded.frames)?, 0, terms)?;
        let sum: f32 = heard.tokens.iter().map(|token| token.log_probability).sum();
        let (words, tokens) = (self.decoder.words(&heard), heard.tokens.len());
        Ok(Reading { words, tokens, mean_log_probability: sum / tokens.max(1) as f32 })
    }

    fn log_mel(&self, audio: &[f32], frames: Range<usize>) -> Vec<f32> {
        let mut mel = self.filters.power(audio, frames);
        mel.iter_mut().for_each(|power| *power = (*power + 2_f32.powi(-24)).ln());
        mel
    }

    /// Encoder input from `first_frame` on, with each band normalised over all of `mel`.
    fn subsample(&self, mel: &[f32], first_frame: usize) -> Result<Vec<f32>> {
        let bands = self.filters.bands();
        let mel =
            ndarray::ArrayView2::from_shape((mel.len() / bands, bands), mel).map_err(failed)?;
        let mean = mel.mean_axis(ndarray::Axis(0)).filter(|_| mel.nrows() > 1);
        let mean = mean.ok_or_else(|| failed("the audio is too short"))?;
        let deviation = mel.std_axis(ndarray::Axis(0), 1.0) + 1e-5;
        // In pieces, because the first convolution's output for a whole utterance is far larger
        // than any cache. The convolutions look one frame back.
        const PIECE: usize = 24;
        let mut frames = Vec::new();
        for first in (first_frame..mel.nrows().div_ceil(MELS_PER_FRAME)).step_by(PIECE) {
            let overlap = first.min(1);
            let wanted = mel.slice(ndarray::s![
                (first - overlap) * MELS_PER_FRAME
                    ..mel.nrows().min((first + PIECE) * MELS_PER_FRAME),
                ..
            ]);
            let normalised: Vec<f32> = ((&wanted - &mean) / &deviation).into_iter().collect();
            let outputs =
                self.subsampler.run(&[tensor(&[1, 1, wanted.nrows(), bands], &normalised)?])?;
            frames.extend_from_slice(&floats(&outputs[0])?[overlap * WIDTH..]);
        }
        Ok(frames)
    }

    /// Encodes `frames` as following those in `cache`.
    fn encode(&self, frames: &[f32], cache: &Cache, purpose: Purpose) -> Result<Encoded> {
        let new = frames.len() / WIDTH;
        let total = cache.frames() + new;
        if total > MAX_FRAMES {
            return Err(failed("the utterance is over 32 seconds long"));
        }
        let (from, to) = ([(MAX_FRAMES - total) as i64], [(MAX_FRAMES + new - 1) as i64]);
        let pairs =
            (0..new).flat_map(|query| (0..total).map(move |key| (new - 1 - query + key) as i64));
        let pair_index = pairs.collect::<Vec<_>>().repeat(HEADS);

        let (mut latest, mut additions) = (None, Vec::new());
        let _alone = (purpose == Purpose::Caption).then(|| self.right_of_way.write());
        for (stage, caches) in cache.0.chunks(3 * LAYERS_PER_STAGE).enumerate() {
            let mut inputs = vec![
                latest.take().map_or_else(
                    || tensor(&[1, new, WIDTH], frames),
                    |x: DynValue| Ok(Input::from(x)),
                )?,
                tensor(&[1], &from)?,
                tensor(&[1], &to)?,
                tensor(&[1, HEADS, new, total], &pair_index)?,
            ];
            for cached in caches {
                inputs.push(tensor(&[1, cached.len() / WIDTH, WIDTH], cached)?);
            }
            let _shared = (purpose == Purpose::Entry).then(|| self.right_of_way.read());
            let mut outputs = self.stages[stage].run(&inputs)?.into_iter();
            latest = outputs.next();
            additions.extend(outputs.filter(|_| purpose == Purpose::Caption));
        }
        Ok(Encoded { frames: latest.ok_or_else(|| failed("the encoder gave nothing"))?, additions })
    }
}

impl Cache {
    fn empty() -> Self {
        let layer = [Vec::new(), Vec::new(), vec![0.0; CONVOLUTION_REACH * WIDTH]];
        Self(layer.iter().cycle().take(3 * LAYERS_PER_STAGE * STAGES).cloned().collect())
    }

    fn frames(&self) -> usize {
        self.0[0].len() / WIDTH
    }

    /// Takes in the first `frames` of a pass, and forgets what is more than `memory` frames old.
    fn extend(&mut self, additions: &[DynValue], frames: usize, memory: usize) -> Result<()> {
        for (index, (cached, added)) in self.0.iter_mut().zip(additions).enumerate() {
            cached.extend_from_slice(&floats(added)?[..frames * WIDTH]);
            let limit = if index % 3 == 2 { CONVOLUTION_REACH } else { memory };
            cached.drain(..cached.len().saturating_sub(limit * WIDTH));
        }
        Ok(())
    }
}
