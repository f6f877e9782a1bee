//! Plays speech faster or slower at the same pitch, by overlapping pieces where they fit best.

/// 20 ms, which spans a couple of periods of any voice.
const PIECE: usize = 320;
/// How far from its exact place a piece may be taken.
const LEEWAY: usize = 200;

pub struct Tempo {
    speed: f64,
    waiting: Vec<f32>,
    /// Where in `waiting` the next piece belongs.
    position: f64,
    /// What naturally follows the last piece, to fade out of.
    sequel: Vec<f32>,
}

impl Tempo {
    pub fn new(speed: f64) -> Self {
        Self { speed, waiting: Vec::new(), position: 0.0, sequel: vec![0.0; PIECE] }
    }

    pub fn push(&mut self, samples: &[f32]) -> Vec<f32> {
        if self.speed == 1.0 {
            return samples.to_vec();
        }
        self.waiting.extend_from_slice(samples);
        let mut out = Vec::new();
        while let Some(choices) =
            self.waiting.get(self.position as usize..self.position as usize + LEEWAY + 2 * PIECE)
        {
            let fit =
                |piece: &[f32]| piece.iter().zip(&self.sequel).map(|(a, b)| a * b).sum::<f32>();
            let scored = choices.windows(2 * PIECE).step_by(2).map(|piece| (fit(piece), piece));
            let (piece, sequel) = scored
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .expect("there is leeway")
                .1
                .split_at(PIECE);
            out.extend(
                piece
                    .iter()
                    .zip(&self.sequel)
                    .enumerate()
                    .map(|(index, (new, old))| old + (new - old) * index as f32 / PIECE as f32),
            );
            self.sequel = sequel.to_vec();
            self.position += self.speed * PIECE as f64;
        }
        self.position -=
            self.waiting.drain(..self.waiting.len().min(self.position as usize)).len() as f64;
        out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_length_changes_and_the_pitch_does_not() {
        for speed in [0.75, 1.5, 2.0] {
            let mut tempo = Tempo::new(speed);
            let out: Vec<_> = crate::tone(200.0, 16_000, 48_000)
                .chunks(700)
                .flat_map(|part| tempo.push(part))
                .collect();
            assert!((out.len() as f64 * speed / 48_000.0 - 1.0).abs() < 0.03);
            let rises = out.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
            assert!((rises as f64 * 16_000.0 / out.len() as f64 - 200.0).abs() < 4.0, "{speed}");
        }
    }
}
