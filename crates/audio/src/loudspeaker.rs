use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use sotto_protocol::{Error, ErrorCode, Result, SAMPLE_RATE};

use crate::{Resampler, device};

/// Plays a stream on the default output, for as long as it is fed.
pub struct Loudspeaker {
    _stream: cpal::Stream,
    ring: rtrb::Producer<f32>,
    resampler: Resampler,
}

impl Loudspeaker {
    pub fn open() -> Result<Self> {
        let output = device::connect()?.default_output_device();
        let output =
            output.ok_or_else(|| Error::new(ErrorCode::Audio, "No loudspeaker was found."))?;
        let explain = |error| device::explain(&device::identify(&output).name, &error);
        let supported = output.default_output_config().map_err(explain)?;
        let mut config = supported.config();
        if let cpal::SupportedBufferSize::Range { min, max } = *supported.buffer_size() {
            config.buffer_size = cpal::BufferSize::Fixed((config.sample_rate / 25).clamp(min, max));
        }
        let (rate, channels) = (config.sample_rate as usize, usize::from(config.channels));
        let (ring, mut queued) = rtrb::RingBuffer::new(rate);
        let mut starved = true;
        let fill = move |out: &mut [f32], _: &_| {
            // After running dry, wait for a cushion; playing each crumb as it comes would crackle.
            starved = queued.slots() < out.len() / channels + if starved { rate / 10 } else { 0 };
            for frame in out.chunks_exact_mut(channels) {
                frame.fill(if starved { 0.0 } else { queued.pop().unwrap_or(0.0) });
            }
        };
        let stream = output.build_output_stream(config, fill, |_| {}, None).map_err(explain)?;
        stream.play().map_err(explain)?;
        Ok(Self { _stream: stream, ring, resampler: Resampler::new(SAMPLE_RATE, rate)? })
    }

    /// The ring holds one second.
    pub fn queued_seconds(&self) -> f64 {
        1.0 - self.ring.slots() as f64 / self.ring.buffer().capacity() as f64
    }

    /// Queues samples. Whatever is more than a second ahead of playback is dropped.
    pub fn play(&mut self, samples: &[f32]) {
        let mut resampled = Vec::new();
        self.resampler.push(samples, &mut resampled);
        for sample in resampled {
            let _ = self.ring.push(sample);
        }
    }
}
