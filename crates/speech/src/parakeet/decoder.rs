//! Greedy token-and-duration decoding: each step gives a token and how many frames to skip.

use std::collections::HashMap;
use std::path::Path;

use sotto_protocol::Result;

use super::{MELS_PER_FRAME, Term};
use crate::mel::HOP;
use crate::runtime::{Network, floats, tensor};
use crate::{Runtime, Words, best, log_probability, vocabulary};

/// The width of encoded frames, predictions and LSTM state.
pub(super) const JOINT_WIDTH: usize = 640;
pub(super) const BLANK: usize = 8192;
const MOST_TOKENS_PER_FRAME: usize = 10;

pub(super) struct Decoder {
    predictor: Network,
    joint: Network,
    /// Each token's text. One that starts a word starts with a space.
    pub pieces: Vec<String>,
    pub by_lower_case: HashMap<String, Vec<usize>>,
}

pub(super) struct Scores {
    /// The last is for blank.
    pub tokens: Vec<f32>,
    duration: usize,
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
    /// The text of glossary terms, whose tokens are numbered from [`BLANK`] on.
    pub terms: Vec<String>,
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
        let pieces: Vec<String> =
            vocabulary::pieces(folder, BLANK)?.into_iter().map(text).collect();
        let mut by_lower_case = HashMap::<_, Vec<_>>::new();
        pieces.iter().enumerate().for_each(|(id, piece)| {
            by_lower_case.entry(piece.to_lowercase()).or_default().push(id)
        });
        Ok(Self {
            predictor: runtime.open(&folder.join("predictor.onnx"))?,
            joint: runtime.open(&folder.join("joint.onnx"))?,
            pieces,
            by_lower_case,
        })
    }

    pub fn start(&self) -> Result<Hypothesis> {
        let state = vec![0.0; 4 * JOINT_WIDTH];
        let mut hypothesis = Hypothesis {
            tokens: Vec::new(),
            terms: Vec::new(),
            frame: 0,
            prediction: Vec::new(),
            state,
        };
        self.predict(&mut hypothesis, BLANK)?;
        Ok(hypothesis)
    }

    /// Carries `hypothesis` through `encoded`, whose first frame is frame number `first_frame`.
    /// With `terms`, that must be zero.
    pub fn decode(
        &self,
        mut hypothesis: Hypothesis,
        encoded: &[f32],
        first_frame: usize,
        terms: &[Term],
    ) -> Result<Hypothesis> {
        while let Some(frame) =
            encoded.chunks_exact(JOINT_WIDTH).nth(hypothesis.frame - first_frame)
        {
            let scores = self.score(&hypothesis, frame)?;
            let id = best(&scores.tokens);
            let opens_word = self.pieces.get(id).is_some_and(|piece| piece.starts_with(' '));
            if opens_word
                && let Some(spelt) = self.try_terms(terms, &hypothesis, &scores, encoded)?
            {
                hypothesis = spelt;
                continue;
            }
            let crowded = hypothesis
                .tokens
                .iter()
                .nth_back(MOST_TOKENS_PER_FRAME - 2)
                .is_some_and(|token| token.frame == hypothesis.frame);
            self.take(&mut hypothesis, id, &scores, crowded)?;
        }
        Ok(hypothesis)
    }

    pub fn score(&self, hypothesis: &Hypothesis, frame: &[f32]) -> Result<Scores> {
        let sum: Vec<f32> = frame.iter().zip(&hypothesis.prediction).map(|(a, b)| a + b).collect();
        let outputs = self.joint.run(&[tensor(&[1, JOINT_WIDTH], &sum)?])?;
        let (tokens, durations) = floats(&outputs[0])?.split_at(BLANK + 1);
        Ok(Scores { tokens: tokens.to_vec(), duration: best(durations) })
    }

    /// Adds a token, or a blank, and moves on by its duration.
    pub fn take(
        &self,
        hypothesis: &mut Hypothesis,
        id: usize,
        scores: &Scores,
        must_advance: bool,
    ) -> Result<()> {
        if id != BLANK {
            let log_probability = log_probability(&scores.tokens, best(&scores.tokens));
            hypothesis.tokens.push(Token { id, frame: hypothesis.frame, log_probability });
            self.predict(hypothesis, id)?;
        }
        hypothesis.frame += scores.duration.max(usize::from(id == BLANK || must_advance));
        Ok(())
    }

    pub fn starts_word(&self, token: Token) -> bool {
        self.pieces[token.id].starts_with(' ')
    }

    pub fn words(&self, hypothesis: &Hypothesis) -> Words {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for token in &hypothesis.tokens {
            for letter in self
                .pieces
                .get(token.id)
                .unwrap_or_else(|| &hypothesis.terms[token.id - BLANK])
                .chars()
            {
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
        let outputs = self.predictor.run(&inputs)?;
        drop(inputs);
        hypothesis.prediction = floats(&outputs[0])?.to_vec();
        hypothesis.state = floats(&outputs[1])?.to_vec();
        Ok(())
    }
}
