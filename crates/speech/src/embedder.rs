//! Sentence embeddings, for finding the passages of a document by their meaning.

use std::path::Path;

use sotto_protocol::{Context, ErrorCode, Result};
use tokenizers::{EncodeOptions, Override, Tokenizer, TruncationParams};

use crate::runtime::{Network, failed, floats, tensor};
use crate::{READY_MADE, Runtime};

/// What the model was trained on.
const MOST_TOKENS: usize = 256;

pub struct Embedder {
    network: Network,
    tokenizer: Tokenizer,
    /// The cosine from which a passage counts as bearing on a question.
    pub floor: f32,
}

impl Embedder {
    pub fn load(runtime: &Runtime, folder: &Path, tuning: &serde_json::Value) -> Result<Self> {
        Ok(Self {
            network: runtime.open(&folder.join(READY_MADE))?,
            tokenizer: tokenizers::from_file(folder.join("tokenizer.json"))
                .context(ErrorCode::Model, "The model's tokenizer could not be read")?,
            floor: tuning["floor"]
                .as_f64()
                .ok_or_else(|| failed("its registry entry has no floor"))?
                as f32,
        })
    }

    /// The mean of its tokens' vectors, at length one.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let (mut truncation, mut options) = (TruncationParams::default(), EncodeOptions::default());
        truncation.max_length = MOST_TOKENS;
        (options.padding, options.truncation) = (Override::Off, Override::With(truncation));
        let encoded = self.tokenizer.encode(text, &options).wait().map_err(failed)?;
        let ids: Vec<i64> =
            encoded.iter().flat_map(|encoding| encoding.ids()).map(|id| i64::from(*id)).collect();
        let (shape, attended, segments) =
            ([1, ids.len()], vec![1_i64; ids.len()], vec![0_i64; ids.len()]);
        let outputs = self.network.run(&[
            tensor(&shape, &ids)?,
            tensor(&shape, &attended)?,
            tensor(&shape, &segments)?,
        ])?;
        let vectors = floats(&outputs[0])?;
        let sum = ndarray::ArrayView2::from_shape((ids.len(), vectors.len() / ids.len()), vectors)
            .map_err(failed)?
            .sum_axis(ndarray::Axis(0));
        Ok((&sum / sum.dot(&sum).sqrt()).to_vec())
    }
}
