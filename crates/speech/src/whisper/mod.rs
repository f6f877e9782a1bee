//! Whisper, with the encoder sized to the utterance.

mod convert;
mod repetition;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::OnceLock;

pub(crate) use convert::convert;
use ort::value::DynValue;
use serde::Deserialize;
use sotto_protocol::{Result, SAMPLE_RATE, seconds_of};

use crate::mel::{HOP, MelFilters};
use crate::runtime::{Input, Network, failed, floats, tensor};
use crate::{Runtime, Words, best, read_json, vocabulary};

const HEAD: usize = 64;
const FULL_WINDOW: usize = 30 * SAMPLE_RATE;
/// The model learnt that speech ends in silence, and the less it hears the more of that it needs.
const PADDING: usize = 2 * SAMPLE_RATE;
const SHORTEST_WINDOW: usize = 8 * SAMPLE_RATE;
/// Below this mean log probability a text is heard again in a full window.
const UNSURE: f32 = -1.0;
const LONGEST_PROMPT: usize = 160;
const PROBABLY_SILENT: f32 = 0.6;

#[derive(Deserialize)]
struct Shape {
    d_model: usize,
    encoder_layers: usize,
    decoder_layers: usize,
}

impl Shape {
    fn heads(&self) -> usize {
        self.d_model / HEAD
    }
}

#[derive(Deserialize)]
struct Vocabulary {
    decoder_start_token_id: usize,
    eos_token_id: usize,
    no_timestamps_token_id: usize,
    lang_to_id: BTreeMap<String, usize>,
    task_to_id: Tasks,
    suppress_tokens: Vec<usize>,
    begin_suppress_tokens: Vec<usize>,
}

#[derive(Deserialize)]
struct Tasks {
    transcribe: usize,
}

pub struct Whisper {
    filters: MelFilters,
    encoder: Network,
    decoder: Network,
    shape: Shape,
    vocabulary: Vocabulary,
    pieces: Vec<String>,
    by_bytes: OnceLock<HashMap<Vec<u8>, usize>>,
}

/// An encoded utterance with the decoder just past the start token.
pub(crate) struct Hearing<'a> {
    model: &'a Whisper,
    audio: &'a [f32],
    window: usize,
    encoded: Vec<DynValue>,
    past: Vec<DynValue>,
    position: usize,
    /// Probabilities after the start token, which tell the language and whether anyone speaks.
    opening: Vec<f32>,
}

struct Attempt {
    tokens: Vec<usize>,
    mean_log_probability: f32,
    ended: bool,
}

impl Whisper {
    pub fn load(runtime: &Runtime, folder: &Path) -> Result<Self> {
        let vocabulary: Vocabulary = read_json(folder, "generation_config.json")?;
        let runtime = runtime.keeping_memory();
        Ok(Self {
            filters: MelFilters::whisper(),
            encoder: runtime.open_for_each_lane(&folder.join("encoder.onnx"))?,
            decoder: runtime.open_for_each_lane(&folder.join("decoder.onnx"))?,
            shape: read_json(folder, "config.json")?,

            pieces: vocabulary::pieces(folder, vocabulary.eos_token_id)?,
            vocabulary,
            by_bytes: OnceLock::new(),
        })
    }

    /// As many terms as fit in a prompt, each in the longest pieces that spell it.
    fn spell(&self, glossary: &[String]) -> Vec<usize> {
        let by_bytes = self.by_bytes.get_or_init(|| {
            self.pieces
                .iter()
                .map(|piece| vocabulary::spelt_bytes(piece).collect())
                .zip(0..)
                .collect()
        });
        let mut tokens = Vec::new();
        for text in glossary.iter().map(|term| format!(" {term},")) {
            let (mut rest, whole) = (text.as_bytes(), tokens.len());
            while let Some((length, id)) = (1..=rest.len())
                .rev()
                .find_map(|length| Some((length, *by_bytes.get(&rest[..length])?)))
            {
                tokens.push(id);
                rest = &rest[length..];
            }
            if tokens.len() > LONGEST_PROMPT {
                tokens.truncate(whole);
                break;
            }
        }
        tokens
    }

    pub(crate) fn hear<'a>(&'a self, audio: &'a [f32]) -> Result<Hearing<'a>> {
        self.hear_within(audio, (audio.len() + PADDING).clamp(SHORTEST_WINDOW, FULL_WINDOW))
    }

    fn hear_within<'a>(&'a self, audio: &'a [f32], window: usize) -> Result<Hearing<'a>> {
        let positions: Vec<i64> = (0..(window / HOP / 2) as i64).collect();
        let (frames, bands) = (2 * positions.len(), self.filters.bands());
        let mut mel = self.filters.power(audio, 0..frames.min(audio.len() / HOP + 2));
        mel.iter_mut().for_each(|power| *power = power.max(1e-10).log10());
        let floor = (mel[best(&mel)] - 8.0).max(-10.0);
        mel.resize(frames * bands, floor);
        let by_band = (0..bands).flat_map(|band| mel[band..].iter().step_by(bands));
        let features: Vec<f32> = by_band.map(|level| (level.max(floor) + 4.0) / 4.0).collect();

        let inputs =
            [tensor(&[1, bands, frames], &features)?, tensor(&[positions.len()], &positions)?];
        let encoded = self.encoder.run(&inputs)?;
        let (past, opening) = (Vec::new(), Vec::new());
        let mut hearing =
            Hearing { model: self, audio, window, encoded, past, position: 0, opening };
        hearing.opening = softmax(hearing.step(&[self.vocabulary.decoder_start_token_id])?);
        Ok(hearing)
    }
}

impl Hearing<'_> {
    pub fn language(&self) -> (String, f32) {
        let languages =
            self.model.vocabulary.lang_to_id.iter().map(|(tag, id)| (tag, self.opening[*id]));
        let all: f32 = languages.clone().map(|(_, probability)| probability).sum();
        let (tag, probability) = languages.max_by(|a, b| a.1.total_cmp(&b.1)).unzip();
        let code = tag.map_or("en", |tag| tag.trim_matches(['<', '|', '>']));
        (code.to_owned(), probability.unwrap_or(0.0) / all)
    }

    /// Whisper finds words in any sound, so unless the voice was `clear` it must be sure of them.
    pub fn transcribe(mut self, language: &str, clear: bool, glossary: &[String]) -> Result<Words> {
        // Given a doubtful sound, it would recite the glossary.
        let mut attempt = self.decode(language, if clear { glossary } else { &[] })?;
        if (!attempt.ended || attempt.mean_log_probability < UNSURE)
            && self.window < FULL_WINDOW
            && clear
        {
            self = self.model.hear_within(self.audio, FULL_WINDOW)?;
            attempt = self.decode(language, &[])?;
        }
        let no_speech = self.opening[self.model.vocabulary.no_timestamps_token_id - 1];
        let (silent, unsure) = (no_speech > PROBABLY_SILENT, attempt.mean_log_probability < UNSURE);
        if (silent && unsure) || (!clear && (silent || unsure)) {
            return Ok(Words::default());
        }
        let bytes: Vec<u8> = attempt
            .tokens
            .iter()
            .flat_map(|token| vocabulary::spelt_bytes(&self.model.pieces[*token]))
            .collect();
        Ok(String::from_utf8_lossy(&bytes).trim().replace(char::REPLACEMENT_CHARACTER, "").into())
    }

    fn decode(&mut self, language: &str, glossary: &[String]) -> Result<Attempt> {
        let vocabulary = &self.model.vocabulary;
        let language = vocabulary.lang_to_id.get(&format!("<|{language}|>"));
        let language = *language.ok_or_else(|| failed("it does not know that language"))?;
        let mut next =
            vec![language, vocabulary.task_to_id.transcribe, vocabulary.no_timestamps_token_id];
        if !glossary.is_empty() {
            // The glossary poses as the text that came before, so the decoder starts over.
            let earlier = [vocabulary.no_timestamps_token_id - 2]
                .into_iter()
                .chain(self.model.spell(glossary));
            next.splice(..0, earlier.chain([vocabulary.decoder_start_token_id]));
            (self.past, self.position) = (Vec::new(), 0);
        }
        // Generous even for scripts that take several tokens a letter; the model holds 448.
        let most = (20 + 25 * seconds_of(self.audio.len()) as usize).min(444 - next.len());
        let (mut tokens, mut log_probability, mut ended) = (Vec::new(), 0.0, false);
        while tokens.len() < most {
            let mut scores = self.step(&next)?;
            scores.truncate(vocabulary.eos_token_id + 1);
            let at_start = vocabulary.begin_suppress_tokens.iter().filter(|_| tokens.is_empty());
            for banned in vocabulary.suppress_tokens.iter().chain(at_start) {
                scores.get_mut(*banned).into_iter().for_each(|score| *score = f32::NEG_INFINITY);
            }
            let token = best(&scores);
            log_probability += crate::log_probability(&scores, token);
            ended = token == vocabulary.eos_token_id;
            if ended {
                break;
            }
            tokens.push(token);
            if let Some(length) = repetition::length_before_loop(&tokens) {
                tokens.truncate(length);
                break;
            }
            next = vec![token];
        }
        Ok(Attempt {
            mean_log_probability: log_probability / (tokens.len() + 1) as f32,
            tokens,
            ended,
        })
    }

    /// Feeds tokens to the decoder and gives the scores for the next one.
    fn step(&mut self, tokens: &[usize]) -> Result<Vec<f32>> {
        let tokens: Vec<i64> = tokens.iter().map(|token| *token as i64).collect();
        let positions: Vec<i64> = (self.position as i64..).take(tokens.len()).collect();
        let mut inputs =
            vec![tensor(&[1, tokens.len()], &tokens)?, tensor(&[tokens.len()], &positions)?];
        inputs.extend(self.encoded.iter().chain(&self.past).map(Input::from));
        for _ in self.past.len()..self.encoded.len() {
            inputs.push(tensor::<f32>(&[1, self.model.shape.heads(), 0, HEAD], &[])?);
        }
        let mut outputs = self.model.decoder.run(&inputs)?;
        drop(inputs);
        self.position += tokens.len();
        self.past = outputs.split_off(1);
        Ok(floats(&outputs[0])?.to_vec())
    }
}

fn softmax(mut scores: Vec<f32>) -> Vec<f32> {
    let top = scores[best(&scores)];
    scores.iter_mut().for_each(|score| *score = (*score - top).exp());
    let sum: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= sum);
    scores
}
