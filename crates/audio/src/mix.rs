use std::path::PathBuf;

use sotto_protocol::{Result, SAMPLE_RATE};

use crate::Recording;

/// Recordings played together, a tenth of a second at a time.
pub struct Mix(Vec<Recording>);

impl Mix {
    pub fn open(paths: &[PathBuf], from_sample: usize) -> Result<Self> {
        paths.iter().map(|path| Recording::open(path, from_sample)).collect::<Result<_>>().map(Self)
    }
}

impl Iterator for Mix {
    type Item = Vec<f32>;

    fn next(&mut self) -> Option<Vec<f32>> {
        let mut sum = Vec::<f32>::new();
        for recording in &mut self.0 {
            let mut samples = Vec::new();
            recording.read(SAMPLE_RATE / 10, &mut samples);
            sum.resize(sum.len().max(samples.len()), 0.0);
            sum.iter_mut()
                .zip(samples)
                .for_each(|(sum, sample)| *sum = (*sum + sample).clamp(-1.0, 1.0));
        }
        Some(sum).filter(|sum| !sum.is_empty())
    }
}
