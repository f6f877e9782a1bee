//! Places a device's samples on the call's clock, so that both tracks stay aligned through
//! gaps, bursts and the slow drift of a sound card's crystal.

use sotto_protocol::SAMPLE_RATE;

use crate::{FRAME, rms};

/// A device this far behind the clock has a gap, not jitter.
const GAP: isize = SAMPLE_RATE as isize * 3 / 10;
/// Drift below this is left alone.
const TOLERANCE: isize = SAMPLE_RATE as isize / 50;
/// Drift is judged by the smallest lag in this span, because jitter only ever adds to it.
const DRIFT_WINDOW: usize = 2 * SAMPLE_RATE;
const QUIET: f32 = 0.002;

#[derive(Default)]
pub(crate) struct Lane {
    pub queue: Vec<f32>,
    placed: usize,
    flowing: bool,
    least_lag: Option<isize>,
    window_start: usize,
    /// Samples still to insert (positive) or remove (negative).
    correction: isize,
}

impl Lane {
    /// Gets ready for another device, when `taken` samples have left the queue.
    pub fn restart_at(&mut self, taken: usize) {
        (self.placed, self.flowing) = (taken + self.queue.len(), false);
    }

    /// Takes the samples that arrived by the time the clock read `due`.
    pub fn advance(&mut self, fresh: &[f32], due: usize) {
        let lag = due as isize - (self.placed + fresh.len()) as isize;
        if lag > GAP || !self.flowing {
            // While waiting for a device, leave room for the buffer that it will deliver first.
            let reserve = if fresh.is_empty() { 2 * TOLERANCE } else { 0 };
            self.append(std::iter::repeat_n(0.0, (lag - reserve).max(0) as usize));
            self.append(fresh.iter().copied());
            self.flowing = !fresh.is_empty();
            (self.least_lag, self.window_start, self.correction) = (None, due, 0);
            return;
        }
        let least = self.least_lag.map_or(lag, |least| least.min(lag));
        self.least_lag = Some(least);
        if due - self.window_start >= DRIFT_WINDOW && self.correction == 0 {
            self.correction = if least.abs() > TOLERANCE { least } else { 0 };
            (self.least_lag, self.window_start) = (None, due);
        }
        for frame in fresh.chunks(FRAME) {
            // Speech gives or takes one sample a frame, which nobody hears; silence gives more.
            let most = if rms(frame) < QUIET { frame.len() as isize } else { 1 };
            let change = self.correction.clamp(-most, most);
            if change != 0 {
                self.correction -= change;
                (self.least_lag, self.window_start) = (None, due);
            }
            let stretched = frame.iter().copied().chain(std::iter::repeat(frame[frame.len() - 1]));
            self.append(stretched.take(frame.len().saturating_add_signed(change)));
        }
    }

    fn append(&mut self, samples: impl Iterator<Item = f32>) {
        let before = self.queue.len();
        self.queue.extend(samples);
        self.placed += self.queue.len() - before;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TICK: usize = 320;
    const FIFTY_MS: usize = SAMPLE_RATE / 20;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_drifting_jittery_device_stays_within_50_ms_for_ten_minutes(
            parts_per_million in -500.0..500.0_f64,
            ticks_per_delivery in 1..6_usize,
        ) {
            let (mut lane, mut delivered) = (Lane::default(), 0);
            for tick in 1..=30_000 {
                let made = ((tick * TICK) as f64 * (1.0 + parts_per_million / 1e6)) as usize;
                let count = if tick % ticks_per_delivery == 0 { made - delivered } else { 0 };
                delivered += count;
                lane.advance(&vec![0.2; count], tick * TICK);
                lane.queue.clear();
                if tick > 500 && count > 0 {
                    prop_assert!(lane.placed.abs_diff(tick * TICK) < FIFTY_MS);
                }
            }
        }
    }

    #[test]
    fn sound_after_a_gap_lands_at_its_own_time() {
        let mut lane = Lane::default();
        for tick in 1..=300 {
            let fresh = match tick {
                ..100 => vec![0.1; TICK],
                100..250 => vec![],
                _ => vec![0.9; TICK],
            };
            lane.advance(&fresh, tick * TICK);
        }
        let resumed = lane.queue.iter().position(|sample| *sample == 0.9).unwrap();
        assert!(resumed.abs_diff(249 * TICK) < FIFTY_MS);
    }

    #[test]
    fn a_late_burst_keeps_its_speech_and_is_made_up_in_silence() {
        let mut lane = Lane::default();
        for tick in 1..=500 {
            let fresh = match tick {
                100..150 => vec![],
                150 => vec![0.5; 51 * TICK],
                _ => vec![0.0; TICK],
            };
            lane.advance(&fresh, tick * TICK);
        }
        assert_eq!(lane.queue.iter().filter(|sample| **sample == 0.5).count(), 51 * TICK);
        assert!(lane.placed.abs_diff(500 * TICK) < FIFTY_MS);
    }
}
