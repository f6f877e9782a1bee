//! Who spoke when. One model finds up to three voices within ten seconds; another gives each
//! stretch of a voice a print, by which voices are matched across the recording.

mod census;
mod grouping;
mod live;
mod print;
mod turns;

use std::ops::Range;
use std::sync::Arc;

pub use census::{Census, Diarization};
pub use live::LiveVoices;
pub use print::{PrintModel, Voiceprint};
use sotto_protocol::{Result, SAMPLE_RATE, seconds_of};
pub use turns::TurnModel;

const WINDOW: usize = 10 * SAMPLE_RATE;
/// A pause within one person's turn can be this long.
const BREATH: f64 = 0.85;

/// One voice talking, in seconds. Turns of different voices may overlap.
#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub seconds: Range<f64>,
    pub voice: usize,
}

#[derive(Clone)]
pub struct SpeakerModels {
    pub turns: Arc<TurnModel>,
    pub prints: Arc<PrintModel>,
}

/// Some of one voice's speech within one window.
struct Stretch {
    /// Where its window starts, and which of that window's voices it is.
    source: (usize, usize),
    spans: Vec<Range<usize>>,
    /// None if it is too short for one.
    print: Option<Voiceprint>,
    /// How much speech the print stands for.
    seconds: f32,
}

impl SpeakerModels {
    /// The stretches in at most [`WINDOW`] samples that begin at `start`, the longest first.
    fn stretches(&self, start: usize, audio: &[f32]) -> Result<Vec<Stretch>> {
        let mut stretches = Vec::new();
        for part in self.turns.parts(audio)? {
            let speech: Vec<f32> =
                part.clearest.into_iter().flat_map(|span| &audio[span]).copied().collect();
            stretches.push(Stretch {
                source: (start, part.voice),
                spans: part
                    .spans
                    .into_iter()
                    .map(|span| start + span.start..start + span.end)
                    .collect(),
                print: self.prints.print(&speech)?,
                seconds: seconds_of(speech.len()) as f32,
            });
        }
        stretches.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Ok(stretches)
    }
}

/// The turns of stretches whose voices are known, in order.
fn turns<'a>(labelled: impl Iterator<Item = (&'a Stretch, usize)>) -> Vec<Turn> {
    let spans = labelled.flat_map(|(stretch, voice)| {
        stretch.spans.iter().map(move |span| (voice, span.start, span.end))
    });
    let mut spans: Vec<_> = spans.collect();
    spans.sort_unstable();
    let mut turns = Vec::<Turn>::new();
    for (voice, start, end) in spans {
        let (start, end) = (seconds_of(start), seconds_of(end));
        match turns.last_mut() {
            Some(last) if last.voice == voice && start - last.seconds.end < BREATH => {
                last.seconds.end = last.seconds.end.max(end)
            }
            _ => turns.push(Turn { seconds: start..end, voice }),
        }
    }
    turns.sort_by(|a, b| a.seconds.start.total_cmp(&b.seconds.start));
    turns
}
