//! A recorded track as the speech models should hear it.

use std::ops::Range;

use sotto_audio::{EchoCanceller, Recording};
use sotto_protocol::*;
use sotto_store::RecordedTrack;

use crate::{Core, Paths};

/// What the echo canceller hears before the wanted part, to learn the room.
const RUN_UP: usize = 8 * SAMPLE_RATE;

/// Gives about a second at a time. The microphone comes without the other side's echo.
pub(crate) struct TrackReader {
    recording: Recording,
    echo: Option<(Recording, EchoCanceller, Vec<f32>)>,
    skip: usize,
    left: usize,
}

impl TrackReader {
    pub fn open(paths: &Paths, meeting_id: Id, track: Track, span: Range<usize>) -> Result<Self> {
        let far = paths.recording(meeting_id, Track::System);
        let may_echo = track == Track::Mic && far.exists();
        let skip = if may_echo { RUN_UP.min(span.start) } else { 0 };
        let far = may_echo.then(|| Recording::open(&far, span.start - skip).ok()).flatten();
        Ok(Self {
            recording: Recording::open(&paths.recording(meeting_id, track), span.start - skip)?,
            echo: far.map(|far| (far, EchoCanceller::default(), Vec::new())),
            skip,
            left: span.len(),
        })
    }
}

impl Iterator for TrackReader {
    type Item = Vec<f32>;

    fn next(&mut self) -> Option<Vec<f32>> {
        let mut samples = Vec::new();
        if self.left == 0 || !self.recording.read(SAMPLE_RATE, &mut samples) {
            samples = self.echo.take()?.1.finish();
        } else if let Some((far, canceller, played)) = &mut self.echo {
            far.read(samples.len().saturating_sub(played.len()), played);
            played.resize(played.len().max(samples.len()), 0.0);
            samples = canceller.push(&samples, played.drain(..samples.len()).as_slice());
        }
        self.skip -= samples.drain(..self.skip.min(samples.len())).len();
        samples.truncate(self.left);
        self.left -= samples.len();
        Some(samples)
    }
}

impl Core {
    /// Fails for a meeting that has no recording.
    pub(crate) async fn recorded_tracks(&self, meeting_id: Id) -> Result<Vec<RecordedTrack>> {
        let mut tracks = self.store.tracks(meeting_id).await?;
        tracks.retain(|recorded| self.paths.recording(meeting_id, recorded.track).exists());
        Some(tracks)
            .filter(|tracks| !tracks.is_empty())
            .ok_or_else(|| Error::not_found("recording of this meeting"))
    }
}
