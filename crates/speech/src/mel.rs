//! Mel spectrograms at 100 frames a second, as the recognisers and voiceprint models take them.

use std::ops::Range;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};
use sotto_protocol::SAMPLE_RATE;

pub(crate) const HOP: usize = 160;
const WINDOW: usize = 400;

pub(crate) struct MelFilters {
    fft: Arc<dyn RealToComplex<f32>>,
    window: Vec<f32>,
    emphasis: f32,
    /// Each band's first frequency bin and its weights from there.
    bands: Vec<(usize, Vec<f32>)>,
}

impl MelFilters {
    pub fn parakeet() -> Self {
        Self::slaney(512, 128, WINDOW - 1, 0.97)
    }

    pub fn whisper() -> Self {
        Self::slaney(WINDOW, 80, WINDOW, 0.0)
    }

    /// Kaldi's filterbanks, whose triangles are straight on the mel scale and not normalised.
    pub fn kaldi(hamming: bool) -> Self {
        let mel = |hertz: f64| (hertz / 700.0).ln_1p();
        let width = (mel(SAMPLE_RATE as f64 / 2.0) - mel(20.0)) / 81.0;
        let weight =
            |band: usize, hertz| 1.0 - ((mel(hertz) - mel(20.0)) / width - (band + 1) as f64).abs();
        let window = |i| {
            if hamming { 0.08 + 0.92 * hann(i, WINDOW - 1) } else { hann(i, WINDOW - 1).powf(0.85) }
        };
        Self::new(512, 80, weight, window, 0.97)
    }

    fn slaney(fft_size: usize, bands: usize, window_period: usize, emphasis: f32) -> Self {
        let top = to_mel(SAMPLE_RATE as f64 / 2.0);
        let edge = |index: usize| to_hertz(top * index as f64 / (bands + 1) as f64);
        let weight = |band: usize, hertz: f64| {
            let (low, centre, high) = (edge(band), edge(band + 1), edge(band + 2));
            ((hertz - low) / (centre - low)).min((high - hertz) / (high - centre)) * 2.0
                / (high - low)
        };
        Self::new(fft_size, bands, weight, |i| hann(i, window_period), emphasis)
    }

    /// `weight` gives a band's share of a frequency, and is negative outside the band.
    fn new(
        fft_size: usize,
        bands: usize,
        weight: impl Fn(usize, f64) -> f64,
        window: impl Fn(usize) -> f32,
        emphasis: f32,
    ) -> Self {
        let band = |band| {
            let all = (0..=fft_size / 2)
                .map(|bin| weight(band, (bin * SAMPLE_RATE) as f64 / fft_size as f64) as f32);
            let first = all.clone().position(|weight| weight > 0.0).unwrap_or(0);
            (first, all.skip(first).take_while(|weight| *weight > 0.0).collect())
        };
        Self {
            fft: RealFftPlanner::new().plan_fft_forward(fft_size),
            window: (0..WINDOW).map(window).collect(),
            emphasis,
            bands: (0..bands).map(band).collect(),
        }
    }

    pub fn bands(&self) -> usize {
        self.bands.len()
    }

    /// The power in each band of each frame, frame by frame. Beyond `audio` lies silence.
    pub fn power(&self, audio: &[f32], frames: Range<usize>) -> Vec<f32> {
        let (mut input, mut spectrum) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        let mut scratch = self.fft.make_scratch_vec();
        let mut out = Vec::with_capacity(frames.len() * self.bands());
        for frame in frames {
            input.fill(0.0);
            for (offset, (slot, weight)) in input.iter_mut().zip(&self.window).enumerate() {
                let at = (frame * HOP + offset).wrapping_sub(WINDOW / 2);
                if let Some(sample) = audio.get(at) {
                    let previous = audio.get(at.wrapping_sub(1)).unwrap_or(&0.0);
                    *slot = weight * (sample - self.emphasis * previous);
                }
            }
            self.fft
                .process_with_scratch(&mut input, &mut spectrum, &mut scratch)
                .expect("own buffers");
            out.extend(self.bands.iter().map(|(first, weights)| {
                let bins = spectrum[*first..].iter().zip(weights);
                bins.map(|(bin, weight)| bin.norm_sqr() * weight).sum::<f32>()
            }));
        }
        out
    }
}

fn hann(index: usize, period: usize) -> f32 {
    0.5 - 0.5 * (std::f32::consts::TAU * index as f32 / period as f32).cos()
}

// Slaney's scale: linear up to 1 kHz, which is 15 mels, and logarithmic above.
fn to_mel(hertz: f64) -> f64 {
    if hertz < 1000.0 { hertz * 0.015 } else { 15.0 + 27.0 * (hertz / 1000.0).log(6.4) }
}

fn to_hertz(mel: f64) -> f64 {
    if mel < 15.0 { mel / 0.015 } else { 1000.0 * 6.4_f64.powf((mel - 15.0) / 27.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_lands_in_the_band_around_its_frequency() {
        let tone: Vec<f32> =
            (0..1600).map(|i| (i as f32 * std::f32::consts::TAU / 16.0).sin()).collect();
        // 1 kHz is 15 of the 45.2 mels below 8 kHz.
        assert_eq!(crate::best(&MelFilters::whisper().power(&tone, 5..6)), 26);
        assert_eq!(crate::best(&MelFilters::parakeet().power(&tone, 5..6)), 42);
    }
}
