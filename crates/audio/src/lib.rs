//! Sound in and out: devices, files and recordings, all as 16 kHz mono. Knows no model.

mod capture;
mod decode;
mod device;
mod echo;
mod lane;
mod loudspeaker;
mod mix;
mod other_programs;
mod platform;
mod recording;
mod resample;
mod stream;
mod tempo;
mod watchdog;

pub use capture::{Block, Capture, CaptureEvent, Inputs};
pub use decode::AudioFile;
pub use device::{describe_source, list_devices};
pub use echo::EchoCanceller;
pub use loudspeaker::Loudspeaker;
pub use mix::Mix;
pub use other_programs::microphone_user;
pub use recording::{Recorder, Recording};
pub use resample::Resampler;
pub use tempo::Tempo;

/// Blocks are whole multiples of this many samples: 10 ms.
pub const FRAME: usize = 160;

pub fn rms(samples: &[f32]) -> f32 {
    (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len().max(1) as f32).sqrt()
}

/// Loudness for a meter: 0 at -60 dB full scale and below, 1 at full scale.
pub fn level(samples: &[f32]) -> f32 {
    (1.0 + rms(samples).log10() / 3.0).clamp(0.0, 1.0)
}

#[cfg(test)]
fn tone(hertz: f32, rate: usize, samples: usize) -> Vec<f32> {
    (0..samples)
        .map(|i| 0.5 * (i as f32 * hertz * std::f32::consts::TAU / rate as f32).sin())
        .collect()
}
