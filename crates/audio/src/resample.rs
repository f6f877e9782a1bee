use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _};
use sotto_protocol::{Context, Error, ErrorCode, Result};

/// The sample rates accepted from devices and files. Odd rates beyond it need huge transforms.
const RATES: std::ops::RangeInclusive<usize> = 4_000..=384_000;

/// Changes the rate of a mono stream that arrives in pieces of any size, without shifting it.
pub struct Resampler {
    /// None when the rates are equal.
    filter: Option<Fft<f32>>,
    rates: (usize, usize),
    waiting: Vec<f32>,
    chunk: Vec<f32>,
    delay_left: usize,
    taken: usize,
    given: usize,
}

impl Resampler {
    pub fn new(from: usize, to: usize) -> Result<Self> {
        if !RATES.contains(&from) {
            let message = format!("A sample rate of {from} Hz is outside 4 to 384 kHz.");
            return Err(Error::new(ErrorCode::Audio, message));
        }
        let filter = (from != to)
            .then(|| Fft::new(from, to, from / 100, 1, FixedSync::Both))
            .transpose()
            .context(ErrorCode::Audio, format!("Audio at {from} Hz could not be resampled"))?;
        Ok(Self {
            chunk: vec![0.0; filter.as_ref().map_or(0, |filter| filter.output_frames_max())],
            delay_left: filter.as_ref().map_or(0, |filter| filter.output_delay()),
            filter,
            rates: (from, to),
            waiting: Vec::new(),
            taken: 0,
            given: 0,
        })
    }

    pub fn push(&mut self, samples: &[f32], out: &mut Vec<f32>) {
        let Some(filter) = &mut self.filter else { return out.extend_from_slice(samples) };
        self.taken += samples.len();
        self.waiting.extend_from_slice(samples);
        let (size, room) = (filter.input_frames_next(), self.chunk.len());
        for piece in self.waiting.chunks_exact(size) {
            let input = InterleavedSlice::new(piece, 1, size).expect("sized by the filter");
            let mut output =
                InterleavedSlice::new_mut(&mut self.chunk, 1, room).expect("sized by the filter");
            let (_, made) =
                filter.process_into_buffer(&input, &mut output, None).expect("sized by the filter");
            let skip = self.delay_left.min(made);
            self.delay_left -= skip;
            self.given += made - skip;
            out.extend_from_slice(&self.chunk[skip..made]);
        }
        self.waiting.drain(..self.waiting.len() / size * size);
    }

    /// Gives the samples still inside the filter. Call it once, at the end of the stream.
    pub fn finish(&mut self, out: &mut Vec<f32>) {
        let owed = self.taken * self.rates.1 / self.rates.0;
        while self.given < owed {
            self.push(&[0.0; 256], out);
        }
        out.truncate(out.len() - (self.given - owed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{rms, tone};

    #[test]
    fn pitch_length_and_timing_survive_every_common_rate() {
        for rate in [8_000, 11_025, 16_000, 22_050, 44_100, 48_000, 96_000] {
            let (mut resampler, mut out) = (Resampler::new(rate, 16_000).unwrap(), Vec::new());
            for piece in tone(200.0, rate, rate).chunks(333) {
                resampler.push(piece, &mut out);
            }
            resampler.finish(&mut out);
            assert_eq!(out.len(), 16_000, "{rate}");
            let wanted = tone(200.0, 16_000, 16_000);
            let error: Vec<_> = out.iter().zip(wanted).map(|(a, b)| a - b).collect();
            assert!(rms(&error[500..15_500]) < 0.03, "{rate}: {}", rms(&error));
        }
    }

    #[test]
    fn an_absurd_rate_is_refused() {
        assert!(Resampler::new(1, 16_000).is_err());
    }
}
