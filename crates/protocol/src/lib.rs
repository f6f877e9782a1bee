//! What the core and its shells say to each other. Plain data only, so it also builds for wasm.

mod agent;
mod briefing;
mod call;
mod command;
mod error;
mod event;
mod fit;
mod insight;
mod knowledge;
mod library;
mod meeting;
mod model;
mod review;
pub mod schema;
mod settings;
mod speaker;
mod text;
mod usage;

pub use agent::*;
pub use briefing::*;
pub use call::*;
pub use command::*;
pub use error::*;
pub use event::*;
pub use fit::*;
pub use insight::*;
pub use knowledge::*;
pub use library::*;
pub use meeting::*;
pub use model::*;
pub use review::*;
pub use settings::*;
pub use speaker::*;
pub use text::*;
pub use usage::*;

/// A row's key. Keys are never reused; zero means "not saved yet".
pub type Id = i64;

/// Milliseconds since the Unix epoch.
pub type Timestamp = i64;

/// Samples per second of all audio between capture and recognition.
pub const SAMPLE_RATE: usize = 16_000;

pub fn seconds_of(samples: usize) -> f64 {
    samples as f64 / SAMPLE_RATE as f64
}

pub fn samples_in(seconds: f64) -> usize {
    (seconds * SAMPLE_RATE as f64).round() as usize
}

/// A position in a meeting as people read it: `4:05`, or `1:04:05` past the hour.
pub fn clock(seconds: f64) -> String {
    let whole = seconds as u64;
    match (whole / 3600, whole / 60 % 60, whole % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

/// A size in decimal units, as download pages give it.
pub fn byte_size(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} kB", bytes / 1_000),
        1_000_000..1_000_000_000 => format!("{} MB", bytes / 1_000_000),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// Chinese, Japanese and Thai, which put no spaces between words.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff66}'..='\u{ff9f}')
}

/// `1 line`, `2 lines`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Declares a field-less enum whose snake_case spelling is the same in JSON, SQL and settings.
macro_rules! named {
    ($(#[$meta:meta])* pub enum $name:ident { $($body:tt)* }) => {
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize,
            strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
        )]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        $(#[$meta])*
        pub enum $name { $($body)* }

        impl $name {
            pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

            pub fn key(self) -> &'static str {
                self.into()
            }
        }
    };
}
use named;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_and_sizes_read_naturally() {
        assert_eq!(clock(245.9), "4:05");
        assert_eq!(clock(3845.0), "1:04:05");
        assert_eq!(byte_size(290_403_936), "290 MB");
        assert_eq!(byte_size(2_508_311_120), "2.5 GB");
    }
}
