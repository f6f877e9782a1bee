//! Greedy token-and-duration decoding: each step gives a token and how many frames to skip.

use std::path::Path;

use parking_lot::Mutex;

use sotto_protocol::Result;

use super::MELS_PER_FRAME;
use crate::mel::HOP;
use crate::runtime::{Network, floats, tensor};
use crate::{Runtime, Words, best, log_probability, vocabulary};

/// The width of encoded frames, predictions and LSTM state.
pub(super) const JOINT_WIDTH: usize = 640;
const BLANK: usize = 8192;
const MOST_TOKENS_PER_FRAME: usize = 10;

pub(super) struct Decoder {
    predictor: Mutex<Network>,
    joint: Mutex<Network>,
    /// Each token's text. One that starts a word starts with a space.
    pieces: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub id: usize,
    pub frame: usize,
    pub log_probability: f32,
}

/// What has been decoded so far, and all that is needed to go on from there.
#[derive(Clone)]
pub(super) struct Hypothesis {
    pub tokens: Vec<Token>,
    /// The next frame to look at.
    pub frame: usize,
    prediction: Vec<f32>,
    state: Vec<f32>,
}

impl Decoder {
    pub fn load(runtime: &Runtime, folder: &Path) -> Result<Self> {
        let text = |piece: String| {
            if piece.starts_with('<') { String::new() } else { piece.replace('▁', " ") }
        };
        let pieces = vocabulary::pieces(folder, BLANK)?.into_iter().map(text).collect();
        Ok(Self {
            predictor: runtime.open(&folder.join("predictor.onnx"))?.into(),
            joint: runtime.open(&folder.join("joint.onnx"))?.into(),
            pieces,
        })
    }

    pub fn start(&self) -> Result<Hypothesis> {
        let state = vec![0.0; 4 * JOINT_WIDTH];
        let mut hypothesis =
            Hypothesis { tokens: Vec::new(), frame: 0, prediction: Vec::new(), state };
        self.predict(&mut hypothesis, BLANK)?;
        Ok(hypothesis)
    }

    /// Carries `hypothesis` through `encoded`, whose first frame is frame number `first_frame`.
    pub fn decode(
        &self,
        mut hypothesis: Hypothesis,
        encoded: &[f32],
        first_frame: usize,
    ) -> Result<Hypothesis> {
        let mut on_this_frame = 0;
        while let Some(frame) =
            encoded.chunks_exact(JOINT_WIDTH).nth(hypothesis.frame - first_frame)
        {
            let sum: Vec<f32> =
                frame.iter().zip(&hypothesis.prediction).map(|(a, b)| a + b).collect();
            let outputs = self.joint.lock().run(&[tensor(&[1, JOINT_WIDTH], &sum)?])?;
            let (tokens, durations) = floats(&outputs[0])?.split_at(BLANK + 1);
            let (id, mut duration) = (best(tokens), best(durations));
            if id != BLANK {
                hypothesis.tokens.push(Token {
                    id,
                    frame: hypothesis.frame,
                    log_probability: log_probability(tokens, id),
                });
                self.predict(&mut hypothesis, id)?;
            }
            on_this_frame += 1;
            if id == BLANK || on_this_frame == MOST_TOKENS_PER_FRAME {
                duration = duration.max(1);
            }
            if duration > 0 {
                on_this_frame = 0;
            }
            hypothesis.frame += duration;
        }
        Ok(hypothesis)
    }

    pub fn starts_word(&self, token: Token) -> bool {
        self.pieces[token.id].starts_with(' ')
    }

    pub fn words(&self, hypothesis: &Hypothesis) -> Words {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for token in &hypothesis.tokens {
            for letter in self.pieces[token.id].chars() {
                let between_words = text.is_empty() || text.ends_with(' ');
                starts.extend(
                    (between_words && letter != ' ').then_some(token.frame * MELS_PER_FRAME * HOP),
                );
                text.extend((!between_words || letter != ' ').then_some(letter));
            }
        }
        Words { text: text.trim_end().into(), starts }
    }

    fn predict(&self, hypothesis: &mut Hypothesis, token: usize) -> Result<()> {
        let token = [token as i64];
        let inputs = [tensor(&[1], &token)?, tensor(&[1, 4 * JOINT_WIDTH], &hypothesis.state)?];
        let outputs = self.predictor.lock().run(&inputs)?;
        drop(inputs);
        hypothesis.prediction = floats(&outputs[0])?.to_vec();
        hypothesis.state = floats(&outputs[1])?.to_vec();
        Ok(())
    }
}
