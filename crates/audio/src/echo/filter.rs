//! Learns how the room turns the far side's sound into the microphone's: one Kalman filter for
//! each frequency. Whatever it cannot explain counts as noise and slows the learning, so the
//! user talking over the echo needs no detector.

use std::array::from_fn;

use realfft::num_complex::Complex32;

use super::{BINS, Spectrum};

/// A quarter of a second of reverberation.
pub(super) const TAPS: usize = 16;
/// Frequencies are worked on in groups, which the compiler turns into vector instructions.
const GROUP: usize = 8;
/// How much of its strength the echo's path is expected to change by in a frame.
const RESTLESSNESS: f32 = 3e-5;

type Reals = [f32; GROUP];

#[derive(Clone, Copy, Default)]
struct Values {
    re: Reals,
    im: Reals,
}

impl Values {
    fn of(spectrum: &[Complex32]) -> Self {
        Self { re: from_fn(|i| spectrum[i].re), im: from_fn(|i| spectrum[i].im) }
    }

    fn conjugate(self) -> Self {
        Self { im: self.im.map(|im| -im), ..self }
    }

    fn scaled(self, by: Reals) -> Self {
        Self { re: from_fn(|i| self.re[i] * by[i]), im: from_fn(|i| self.im[i] * by[i]) }
    }

    #[inline(always)]
    fn add_product(&mut self, a: &Self, b: &Self) {
        for i in 0..GROUP {
            self.re[i] += a.re[i] * b.re[i] - a.im[i] * b.im[i];
            self.im[i] += a.re[i] * b.im[i] + a.im[i] * b.re[i];
        }
    }

    fn dot(a: &[Self; TAPS], b: &[Self; TAPS]) -> Self {
        let mut sum = Self::default();
        a.iter().zip(b).for_each(|(a, b)| sum.add_product(a, b));
        sum
    }

    fn power(self) -> Reals {
        from_fn(|i| self.re[i] * self.re[i] + self.im[i] * self.im[i])
    }
}

#[derive(Clone)]
struct Group {
    path: [Values; TAPS],
    uncertainty: [[Values; TAPS]; TAPS],
    unexplained: Reals,
}

pub(super) struct RoomFilter {
    groups: Vec<Group>,
    gain: f32,
}

impl RoomFilter {
    /// `gain` is a guess at the echo's power over the far side's.
    pub fn new(gain: f32) -> Self {
        let prior = |row: usize, column: usize| Values {
            re: [if row == column { gain * 0.8_f32.powi(row as i32) } else { 0.0 }; GROUP],
            im: [0.0; GROUP],
        };
        let uncertainty = from_fn(|row| from_fn(|column| prior(row, column)));
        let group = Group { path: Default::default(), uncertainty, unexplained: [0.0; GROUP] };
        Self { groups: vec![group; BINS / GROUP], gain }
    }

    /// The echo in `mic`, given the far side's latest frames, newest first. It learns from it too.
    pub fn estimate(&mut self, mic: &[Complex32], far: [Option<&[Complex32]>; TAPS]) -> Spectrum {
        let mut echo = Vec::with_capacity(BINS + 1);
        for (index, group) in self.groups.iter_mut().enumerate() {
            let part = |spectrum: &[Complex32]| Values::of(&spectrum[index * GROUP..]);
            let far = far.map(|frame| frame.map(part).unwrap_or_default());
            let Values { re, im } = group.step(part(mic), &far, self.gain);
            echo.extend(re.into_iter().zip(im).map(|(re, im)| Complex32::new(re, im)));
        }
        echo.push(mic[BINS]);
        echo
    }
}

impl Group {
    fn step(&mut self, mic: Values, far: &[Values; TAPS], gain: f32) -> Values {
        let echo = Values::dot(far, &self.path);
        let error = Values {
            re: from_fn(|i| mic.re[i] - echo.re[i]),
            im: from_fn(|i| mic.im[i] - echo.im[i]),
        };
        let surprise = error.power();
        self.unexplained = from_fn(|i| 0.5 * (self.unexplained[i] + surprise[i]) + 1e-9);

        let conjugates = far.map(Values::conjugate);
        let direction: [Values; TAPS] =
            from_fn(|row| Values::dot(&self.uncertainty[row], &conjugates));
        let doubt = Values::dot(far, &direction).re;
        // Overlapping frames repeat each other's evidence, so the noise is counted several times.
        // The floor keeps rounding errors from making the uncertainty negative.
        let weight: Reals =
            from_fn(|i| (doubt[i].abs() * 1.01 + 3.0 * self.unexplained[i]).sqrt().recip());
        let (direction, error) = (direction.map(|tap| tap.scaled(weight)), error.scaled(weight));
        let against = direction.map(|tap| tap.conjugate().scaled([-1.0; GROUP]));
        for (tap, row) in self.uncertainty.iter_mut().enumerate() {
            self.path[tap].add_product(&direction[tap], &error);
            row.iter_mut()
                .zip(&against)
                .for_each(|(cell, other)| cell.add_product(&direction[tap], other));
            let (strength, own) = (self.path[tap].power(), row[tap].re);
            row[tap] = Values {
                re: from_fn(|i| own[i] + RESTLESSNESS * (strength[i] + 0.01 * gain)),
                im: [0.0; GROUP],
            };
        }
        echo
    }
}
