//! Removes what the loudspeaker played from what the microphone heard.
//!
//! The result is for recognisers and is never played, which changes the trade: a telephone's
//! canceller may mute its user while the other side talks, and this one must keep those words.

mod delay;
mod filter;
mod residue;

use std::collections::VecDeque;
use std::sync::Arc;

use delay::DelayFinder;
use filter::{RoomFilter, TAPS};
use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use residue::Suppressor;

const WINDOW: usize = 1024;
/// Frames are 16 ms apart.
const HOP: usize = WINDOW / 4;
const BINS: usize = WINDOW / 2;
/// The microphone is read this many frames late, since the tracks are only roughly aligned.
const LEAD: usize = 2;
/// The longest delay that is looked for, in frames: over half a second.
const LAGS: usize = 36;
/// Frames that a new filter learns from before it is used, and the longest that output waits.
const WARM_UP: usize = 90;
const FAR_SIDE_SILENT: f32 = 1e-4;

type Spectrum = Vec<Complex32>;

struct Frame {
    mic: Spectrum,
    /// None while the far side is silent.
    far: Option<Spectrum>,
}

struct Room {
    lag: usize,
    filter: RoomFilter,
    suppressor: Suppressor,
}

/// With headphones it finds no echo, and passes the microphone on untouched.
pub struct EchoCanceller {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    window: Vec<f32>,
    /// Samples from the start of the next frame on.
    unframed: [Vec<f32>; 2],
    /// The newest first.
    frames: VecDeque<Frame>,
    /// How many of the newest frames wait for a verdict on whether there is an echo.
    held: usize,
    /// The end of the microphone's samples, which have not been given out yet.
    pending: VecDeque<f32>,
    finder: DelayFinder,
    room: Option<Room>,
}

impl Default for EchoCanceller {
    fn default() -> Self {
        let mut planner = RealFftPlanner::new();
        let window = (0..WINDOW).map(|i| (std::f32::consts::PI * i as f32 / WINDOW as f32).sin());
        Self {
            forward: planner.plan_fft_forward(WINDOW),
            inverse: planner.plan_fft_inverse(WINDOW),
            window: window.collect(),
            unframed: [vec![0.0; WINDOW - HOP + LEAD * HOP], vec![0.0; WINDOW - HOP]],
            frames: VecDeque::new(),
            held: 0,
            pending: VecDeque::new(),
            finder: DelayFinder::default(),
            room: None,
        }
    }
}

impl EchoCanceller {
    /// Takes the same stretch of both tracks, and gives the microphone's next samples. They run
    /// 80 ms behind while an echo is being removed, and up to 1.5 s when the far side first talks.
    pub fn push(&mut self, mic: &[f32], far: &[f32]) -> Vec<f32> {
        self.pending.extend(mic);
        self.unframed[0].extend(mic);
        self.unframed[1].extend(far);
        while self.unframed[1].len() >= WINDOW {
            self.next_frame();
        }
        let echoing = self.room.as_ref().is_some_and(|room| self.far_talks(0, room.lag + TAPS));
        let unsettled = if echoing || self.held > 0 { self.samples_since(self.held) } else { 0 };
        self.pending.drain(..self.pending.len().saturating_sub(unsettled)).collect()
    }

    /// The samples that are still held back, at the end of the stream.
    pub fn finish(&mut self) -> Vec<f32> {
        let (owed, silence) = (self.pending.len(), [0.0; WINDOW + LEAD * HOP]);
        let mut rest = self.push(&silence, &silence);
        rest.extend(self.pending.drain(..));
        rest.truncate(owed);
        rest
    }

    /// Microphone samples from the start of the `count` newest frames on.
    fn samples_since(&self, count: usize) -> usize {
        self.unframed[0].len() + count * HOP
    }

    fn far_talks(&self, age: usize, count: usize) -> bool {
        self.frames.iter().skip(age).take(count).any(|frame| frame.far.is_some())
    }

    fn next_frame(&mut self) {
        let far =
            (crate::rms(&self.unframed[1][..WINDOW]) > FAR_SIDE_SILENT).then(|| self.analyse(1));
        let mic = if far.is_some() || self.far_talks(0, LAGS + TAPS) {
            self.analyse(0)
        } else {
            Vec::new()
        };
        self.unframed.iter_mut().for_each(|samples| drop(samples.drain(..HOP)));
        self.frames.truncate(WARM_UP + LAGS + TAPS);
        self.frames.push_front(Frame { mic, far });

        match self.finder.observe(&self.frames) {
            None => self.room = None,
            Some(lag) if self.room.as_ref().is_none_or(|room| room.lag.abs_diff(lag) > 1) => {
                self.room = Some(self.learn_room(lag));
            }
            Some(_) => {}
        }
        let doubtful = self.finder.heard() < WARM_UP && (self.held > 0 || self.far_talks(0, 1));
        self.held += 1;
        if doubtful && self.held < WARM_UP {
            return;
        }
        let held = std::mem::take(&mut self.held);
        let Some(room) = self.room.take() else { return };
        let mut room = if held > 1 { self.learn_room(room.lag) } else { room };
        for age in (0..held).rev() {
            if let Some(echo) = self.estimate(&mut room, age) {
                let removed = room.suppressor.unwanted(&self.frames[age].mic, &echo);
                self.subtract(removed, age);
            }
        }
        self.room = Some(room);
    }

    fn learn_room(&self, lag: usize) -> Room {
        let power = |spectrum: &Spectrum| spectrum.iter().map(Complex32::norm_sqr).sum::<f32>();
        let mic: f32 = self.frames.iter().map(|frame| power(&frame.mic)).sum();
        let far: f32 = self.frames.iter().filter_map(|frame| frame.far.as_ref().map(power)).sum();
        let filter = RoomFilter::new((mic / far.max(1e-9)).clamp(1e-3, 10.0));
        let mut room = Room { lag, filter, suppressor: Suppressor::default() };
        for age in (1..WARM_UP.min(self.frames.len())).rev() {
            self.estimate(&mut room, age);
        }
        room
    }

    /// The echo in the frame that is `age` frames old, if there can be any.
    fn estimate(&self, room: &mut Room, age: usize) -> Option<Spectrum> {
        let first = age + room.lag.saturating_sub(LEAD + 1);
        let far = std::array::from_fn(|tap| self.frames.get(first + tap)?.far.as_deref());
        self.far_talks(first, TAPS).then(|| room.filter.estimate(&self.frames[age].mic, far))
    }

    fn analyse(&self, track: usize) -> Spectrum {
        let windowed = self.unframed[track].iter().zip(&self.window);
        let mut samples: Vec<f32> = windowed.map(|(sample, weight)| sample * weight).collect();
        let mut spectrum = self.forward.make_output_vec();
        self.forward.process(&mut samples, &mut spectrum).expect("own buffers");
        spectrum
    }

    fn subtract(&mut self, mut spectrum: Spectrum, age: usize) {
        let mut samples = self.inverse.make_output_vec();
        (spectrum[0].im, spectrum[BINS].im) = (0.0, 0.0);
        self.inverse.process(&mut spectrum, &mut samples).expect("own buffers");
        // Four overlapping frames of a squared sine window add up to two.
        let scale = 0.5 / WINDOW as f32;
        let start = self.pending.len().wrapping_sub(self.samples_since(age + 1));
        for (offset, (sample, weight)) in samples.iter().zip(&self.window).enumerate() {
            if let Some(slot) = self.pending.get_mut(start.wrapping_add(offset)) {
                *slot -= sample * weight * scale;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use sotto_protocol::SAMPLE_RATE;

    use super::*;
    use crate::rms;

    /// Noise that swells and fades like syllables, sounding during these seconds of twelve.
    fn talk(mut seed: u32, seconds: std::ops::Range<usize>) -> Vec<f32> {
        let sample = |index: usize| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let swell = (index as f32 / 900.0).sin().abs()
                * f32::from(seconds.contains(&(index / SAMPLE_RATE)));
            ((seed >> 8) as f32 / 16_777_216.0 - 0.5) * 0.3 * swell
        };
        (0..12 * SAMPLE_RATE).map(sample).collect()
    }

    fn cancel(mic: &[f32], far: &[f32]) -> Vec<f32> {
        let mut canceller = EchoCanceller::default();
        let blocks = mic.chunks(320).zip(far.chunks(320));
        let mut out: Vec<_> = blocks.flat_map(|(mic, far)| canceller.push(mic, far)).collect();
        out.extend(canceller.finish());
        out
    }

    #[test]
    fn with_headphones_the_microphone_is_untouched() {
        let near = talk(1, 0..12);
        assert!(cancel(&near, &talk(2, 1..10)) == near);
    }

    #[test]
    fn an_echo_goes_from_its_first_moment_and_the_user_talking_over_it_stays() {
        let (near, far) = (talk(1, 6..9), talk(2, 1..12));
        for delay in [320, 4800] {
            let reflections = [(0, 0.6), (170, -0.3), (900, 0.2), (2100, 0.08)];
            let echo = |at: usize| {
                reflections
                    .iter()
                    .filter_map(|(late, gain)| Some(far[at.checked_sub(delay + late)?] * gain))
                    .sum::<f32>()
            };
            let mic: Vec<_> = near.iter().enumerate().map(|(at, own)| own + echo(at)).collect();
            let out = cancel(&mic, &far);
            let (alone, both) = (..6 * SAMPLE_RATE - 1000, 6 * SAMPLE_RATE..9 * SAMPLE_RATE);
            assert!(rms(&out[alone]) < 0.05 * rms(&mic[alone]), "{delay}: {}", rms(&out[alone]));
            let error: Vec<_> = out.iter().zip(&near).map(|(out, own)| out - own).collect();
            assert!(rms(&error[both.clone()]) < 0.25 * rms(&near[both]), "{delay}");
        }
    }
}
