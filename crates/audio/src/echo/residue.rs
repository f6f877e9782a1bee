//! Removes what the filter leaves. A recogniser reads even a faint remnant if nothing else is
//! there, so frames in which the user is not talking are silenced altogether.

use realfft::num_complex::Complex32;

use super::{BINS, Spectrum};

/// How much of the echo's power still rings a frame later.
const RINGING: f32 = 0.8;
/// The user is talking when this many times the usual remnant is left.
const MARGIN: f32 = 8.0;
/// Frames that pass after the user was last heard, so that the ends of words are kept.
const HANGOVER: usize = 12;

/// Up to 4 kHz. Above that a codec keeps only the loudness of hiss, which no filter can follow.
const TELLING: usize = BINS / 2;

pub(super) struct Suppressor {
    ringing: Vec<f32>,
    /// The share of the echo's power that the filter usually leaves.
    leak: f32,
    left: f32,
    open_for: usize,
}

impl Default for Suppressor {
    fn default() -> Self {
        Self { ringing: vec![0.0; BINS + 1], leak: 0.02, left: 0.0, open_for: 0 }
    }
}

impl Suppressor {
    /// The part of `mic` that is not the user.
    pub fn unwanted(&mut self, mic: &[Complex32], echo: &[Complex32]) -> Spectrum {
        for (ringing, echo) in self.ringing.iter_mut().zip(echo) {
            *ringing = echo.norm_sqr().max(*ringing * RINGING);
        }
        let left: f32 =
            mic[..TELLING].iter().zip(echo).map(|(mic, echo)| (mic - echo).norm_sqr()).sum();
        self.left = 0.5 * (self.left + left);
        let share = self.left / self.ringing[..TELLING].iter().sum::<f32>().max(1e-12);
        // It falls faster than it rises, so the user's own speech hardly lifts it.
        self.leak = (self.leak * if share > self.leak { 1.004 } else { 0.985 }).clamp(0.008, 0.05);
        self.open_for =
            if share > MARGIN * self.leak { HANGOVER } else { self.open_for.saturating_sub(1) };
        if self.open_for == 0 {
            return mic.to_vec();
        }
        let remove = |((mic, echo), ringing): ((&Complex32, &Complex32), &f32)| {
            let left = mic - echo;
            let power = left.norm_sqr() + 1e-12;
            mic - left * (power / (power + 2.0 * self.leak * ringing))
        };
        mic.iter().zip(echo).zip(&self.ringing).map(remove).collect()
    }
}
