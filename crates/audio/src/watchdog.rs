//! Notices a device that is open but not telling the truth.

use std::time::{Duration, Instant};

use sotto_protocol::{Error, ErrorCode, SAMPLE_RATE, Track};

use crate::platform;

/// Catches a device that delivers another rate than it announced, as headsets do when they
/// switch to call mode. Left alone, voices would turn into chipmunks.
pub(crate) struct RateCheck {
    rate: usize,
    window: Option<(Instant, usize)>,
    last_delivery: Option<Instant>,
    suspected: Option<usize>,
}

impl RateCheck {
    const WINDOW: Duration = Duration::from_secs(2);
    const RATES: [usize; 7] = [8_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000];

    pub fn new(rate: usize) -> Self {
        Self { rate, window: None, last_delivery: None, suspected: None }
    }

    /// Gives the real rate once two unbroken windows in a row agree on a different one.
    pub fn observe(&mut self, delivered: usize, now: Instant) -> Option<usize> {
        if delivered == 0 {
            return None;
        }
        let after_gap =
            self.last_delivery.replace(now).is_none_or(|last| now - last > Self::WINDOW / 10);
        let Some((began, count)) = self.window.as_mut().filter(|_| !after_gap) else {
            (self.window, self.suspected) = (Some((now, 0)), None);
            return None;
        };
        *count += delivered;
        if now - *began < Self::WINDOW {
            return None;
        }
        let measured = *count as f64 / (now - *began).as_secs_f64();
        self.window = Some((now, 0));
        let within = |rate: usize, share: f64| (measured / rate as f64 - 1.0).abs() < share;
        let other =
            Self::RATES.into_iter().find(|rate| within(*rate, 0.04) && !within(self.rate, 0.15));
        let confirmed = std::mem::replace(&mut self.suspected, other).filter(|_| other.is_some());
        confirmed.filter(|rate| Some(*rate) == other).inspect(|rate| self.rate = *rate)
    }
}

/// Catches a track of pure zeros, which is what a muted or forbidden device delivers.
#[derive(Default)]
pub(crate) struct SilenceCheck {
    silent_for: usize,
    heard_for: usize,
    /// The device has fallen silent and come back, so it has a noise gate and is not dead.
    gated: bool,
}

impl SilenceCheck {
    /// Longer than people listen without a sound that opens a noise gate.
    const LONGEST_GATED: usize = 5 * 60 * SAMPLE_RATE;
    const LONGEST_CHIME: usize = 2 * SAMPLE_RATE;

    pub fn observe(&mut self, samples: &[f32]) {
        if samples.iter().all(|sample| sample.abs() < 1e-7) {
            self.silent_for += samples.len();
        } else {
            self.gated |= self.heard_for > 0 && self.silent_for > SAMPLE_RATE / 2;
            (self.silent_for, self.heard_for) = (0, self.heard_for + samples.len());
        }
    }

    pub fn verdict(&self, track: Track) -> Option<Error> {
        let (message, remedy) = match track {
            _ if self.silent_for < 8 * SAMPLE_RATE => return None,
            Track::Mic if !self.gated || self.silent_for > Self::LONGEST_GATED => {
                ("The microphone is sending only silence.", platform::SILENT_MICROPHONE_REMEDY)
            }
            // A quiet far side is pure silence too, so only a track that never spoke is suspect.
            Track::System if self.heard_for <= Self::LONGEST_CHIME => (
                "Nothing has been heard from the other side yet.",
                "If they are talking, pick the output that your call uses in Settings.",
            ),
            _ => return None,
        };
        Some(Error::new(ErrorCode::Audio, message).remedy(remedy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corrections(delivered_at: impl Fn(usize) -> usize) -> Vec<usize> {
        let (mut check, start) = (RateCheck::new(48_000), Instant::now());
        let time = |tick| start + Duration::from_millis(20 * tick as u64);
        (0..500).filter_map(|tick| check.observe(delivered_at(tick), time(tick))).collect()
    }

    #[test]
    fn a_headset_that_drops_to_call_mode_is_caught_once() {
        assert_eq!(corrections(|tick| if tick < 100 { 960 } else { 320 }), [16_000]);
    }

    #[test]
    fn a_loopback_that_pauses_while_nothing_plays_is_left_alone() {
        assert!(corrections(|tick| if tick % 60 < 20 { 960 } else { 0 }).is_empty());
    }

    fn is_reported(track: Track, seconds: &[(usize, f32)]) -> bool {
        let mut check = SilenceCheck::default();
        seconds.iter().for_each(|(count, value)| check.observe(&vec![*value; count * SAMPLE_RATE]));
        check.verdict(track).is_some()
    }

    #[test]
    fn a_chime_does_not_pass_for_the_other_side() {
        assert!(is_reported(Track::System, &[(1, 0.1), (9, 0.0)]));
        assert!(!is_reported(Track::System, &[(4, 0.1), (60, 0.0)]));
    }

    #[test]
    fn a_microphone_that_dies_is_reported_but_a_gated_one_only_after_minutes() {
        assert!(is_reported(Track::Mic, &[(5, 0.001), (9, 0.0)]));
        assert!(!is_reported(Track::Mic, &[(5, 0.001), (7, 0.0)]));
        let gated =
            |seconds| is_reported(Track::Mic, &[(1, 0.1), (2, 0.0), (1, 0.1), (seconds, 0.0)]);
        assert!(!gated(60) && gated(301));
    }
}
