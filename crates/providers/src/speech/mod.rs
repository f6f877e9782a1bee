//! Speech models that run elsewhere.

mod batch;
mod live;

pub use live::{LiveInput, LiveOutput};

fn pcm16(samples: &[f32]) -> impl Iterator<Item = i16> {
    samples.iter().map(|sample| (sample * 32767.0) as i16)
}
