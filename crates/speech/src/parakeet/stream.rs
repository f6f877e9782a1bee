//! Live captions from a model that was trained on whole utterances.
//!
//! The newest frames are encoded again on every update, until enough audio has followed them.
//! Then they are frozen into the cache, and later updates pay only for what comes after.

use std::sync::Arc;

use sotto_protocol::Result;

use super::decoder::{Hypothesis, JOINT_WIDTH};
use super::{Cache, MELS_PER_FRAME, Parakeet, Purpose, WIDTH};
use crate::mel::HOP;
use crate::runtime::floats;

// All in frames of 80 ms.
/// What must follow a frame before it is frozen.
const LOOKAHEAD: usize = 12;
/// Nothing is frozen this early, because the level of each band is not known yet.
const WARM_UP: usize = 38;
/// How far back new frames can attend.
const MEMORY: usize = 125;
/// With this many frames ripe, a cut is made even inside a word.
const OVERDUE: usize = 18;
/// With this many frames ripe and not one word from them, they are given up as noise.
const HOPELESS: usize = 75;

/// The caption of one utterance while it is being spoken.
pub struct CaptionStream {
    model: Arc<Parakeet>,
    audio: Vec<f32>,
    mel: Vec<f32>,
    cache: Cache,
    /// The decoder after the frozen frames.
    settled: Hypothesis,
    /// The latest caption, and how many tokens it has.
    shown: (String, usize),
}

impl CaptionStream {
    pub fn new(model: Arc<Parakeet>) -> Result<Self> {
        let settled = model.decoder.start()?;
        Ok(Self {
            model,
            audio: Vec::new(),
            mel: Vec::new(),
            cache: Cache::empty(),
            settled,
            shown: Default::default(),
        })
    }

    pub fn push(&mut self, samples: &[f32]) {
        self.audio.extend_from_slice(samples);
    }

    /// Samples that were pushed since the last update.
    pub fn unheard(&self) -> usize {
        self.audio.len() - self.mel.len() / self.model.filters.bands() * HOP
    }

    /// The text of everything pushed so far.
    pub fn update(&mut self) -> Result<String> {
        let model = &self.model;
        // The last two mel frames reached past the end of the audio, so they are made again.
        let bands = model.filters.bands();
        let whole = (self.mel.len() / bands).saturating_sub(2);
        self.mel.truncate(whole * bands);
        self.mel.extend(model.log_mel(&self.audio, whole..self.audio.len() / HOP));

        let frozen = self.settled.frame;
        let frames = model.subsample(&self.mel, frozen)?;
        let encoded = model.encode(&frames, &self.cache, Purpose::Caption)?;
        let encoded_frames = floats(&encoded.frames)?;
        let shown = model.decoder.decode(self.settled.clone(), encoded_frames, frozen, &[])?;

        // Now and then the model drops the words that it read a moment ago, and has them again at
        // the next update. That update is not shown, and nothing of it is frozen.
        let settled = self.settled.tokens.len();
        if 2 * (shown.tokens.len() - settled) < self.shown.1.saturating_sub(settled)
            && frames.len() / WIDTH <= HOPELESS
        {
            return Ok(self.shown.0.clone());
        }
        self.shown = (model.decoder.words(&shown).text, shown.tokens.len());

        let ripe = (frames.len() / WIDTH).saturating_sub(LOOKAHEAD);
        let warm = self.mel.len() / bands >= WARM_UP * MELS_PER_FRAME;
        let count = if warm { self.frames_to_freeze(&shown, ripe) } else { 0 };
        if count > 0 {
            let frozen_part = &encoded_frames[..count * JOINT_WIDTH];
            self.settled = model.decoder.decode(self.settled.clone(), frozen_part, frozen, &[])?;
            self.settled.frame = frozen + count;
            self.cache.extend(&encoded.additions, count, MEMORY)?;
        }
        Ok(self.shown.0.clone())
    }

    /// Cutting inside a word garbles it, so the cut goes in the widest, latest gap before one.
    fn frames_to_freeze(&self, shown: &Hypothesis, ripe: usize) -> usize {
        let frozen = self.settled.frame;
        let gaps = shown.tokens.windows(2).filter_map(|pair| {
            let (gap, count) =
                (pair[1].frame - pair[0].frame, pair[1].frame.checked_sub(frozen + 1)?);
            let fits =
                gap >= 2 && (1..=ripe).contains(&count) && self.model.decoder.starts_word(pair[1]);
            fits.then_some((gap.min(4), count))
        });
        // The model sometimes shows nothing until it has heard more. Freezing would lose those words.
        let words_follow = shown.tokens.last().is_some_and(|token| token.frame >= frozen + ripe);
        match gaps.max() {
            Some((_, count)) => count,
            None if ripe > HOPELESS || (ripe > OVERDUE && words_follow) => ripe,
            None => 0,
        }
    }
}
