//! Finds out whether the microphone hears the loudspeaker, and how late.

use std::collections::VecDeque;

use realfft::num_complex::Complex32;

use super::{Frame, LAGS};

/// From 300 Hz to 3.4 kHz, which every loudspeaker and codec carries.
const BAND: std::ops::Range<usize> = 20..220;
const MEMORY: f32 = 0.985;
/// Fewer frames than this agree by chance.
const FEWEST_FRAMES: usize = 25;
/// How far the best delay must stand out from the typical one.
const PROMINENCE: f32 = 3.0;
/// After this many frames of far speech without a sign of it, the echo is gone: 20 s.
const PATIENCE: usize = 1250;

/// At the echo's delay, each frequency keeps the same phase difference between the two tracks
/// from frame to frame. At every other delay the differences cancel.
pub(super) struct DelayFinder {
    agreement: Vec<[Complex32; BAND.end - BAND.start]>,
    /// How many frames each delay's sums hold, and the same for the squares of their weights.
    counts: [(f32, f32); LAGS],
    heard: usize,
    /// The delay in frames, and `heard` when it was last confirmed.
    found: Option<(usize, usize)>,
}

impl Default for DelayFinder {
    fn default() -> Self {
        let agreement = vec![[Complex32::ZERO; BAND.end - BAND.start]; LAGS];
        Self { agreement, counts: [(0.0, 0.0); LAGS], heard: 0, found: None }
    }
}

impl DelayFinder {
    /// Frames in which the far side has talked.
    pub fn heard(&self) -> usize {
        self.heard
    }

    /// Takes in the newest of `frames`, and gives the delay in frames if there is an echo.
    pub fn observe(&mut self, frames: &VecDeque<Frame>) -> Option<usize> {
        for (lag, earlier) in frames.iter().take(LAGS).enumerate() {
            let Some(far) = &earlier.far else { continue };
            let pairs = frames[0].mic[BAND].iter().zip(&far[BAND]);
            for (sum, (mic, far)) in self.agreement[lag].iter_mut().zip(pairs) {
                let product = mic * far.conj();
                *sum = *sum * MEMORY + product / (product.norm_sqr() + 1e-20).sqrt();
            }
            let (count, squares) = self.counts[lag];
            self.counts[lag] = (count * MEMORY + 1.0, squares * MEMORY * MEMORY + 1.0);
        }
        if frames[0].far.is_some() {
            self.heard += 1;
            if self.heard >= FEWEST_FRAMES && self.heard.is_multiple_of(5) {
                let recent = self.found.filter(|(_, when)| self.heard - when < PATIENCE);
                self.found = self.prominent_lag().map(|lag| (lag, self.heard)).or(recent);
            }
        }
        self.found.map(|(lag, _)| lag)
    }

    fn prominent_lag(&self) -> Option<usize> {
        let tried = (0..LAGS).filter(|lag| self.counts[*lag].0 > 0.0);
        // Divided by what chance would give, so that delays with few frames compare fairly.
        let score = |lag: usize| {
            self.agreement[lag].iter().map(Complex32::norm_sqr).sum::<f32>() / self.counts[lag].1
        };
        let mut scores: Vec<_> = tried.map(|lag| (score(lag), lag)).collect();
        scores.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (best, lag) = *scores.first()?;
        (best > PROMINENCE * scores[scores.len() / 2].0.max(BAND.len() as f32)).then_some(lag)
    }
}
