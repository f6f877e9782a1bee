//! What happens on the capture thread: write to disk first, then offer the audio to the models.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use sotto_audio::{Block, CaptureEvent, Loudspeaker, Recorder, level};
use sotto_protocol::*;
use tokio::sync::oneshot;

use super::Status;
use crate::{Core, Paths};

pub(super) type Recorders = PerTrack<Option<Recorder>>;

/// `position` is where the call begins in the recording: zero, unless it continues a meeting.
pub(super) fn create(
    paths: &Paths,
    id: Id,
    sources: &PerTrack<Source>,
    position: usize,
) -> Result<Recorders> {
    PerTrack::try_from_fn(|track| {
        (sources[track] != Source::None)
            .then(|| Recorder::resume(&paths.recording(id, track), position))
            .transpose()
    })
}

/// `ended` is told each track's length once its file is closed.
pub(super) fn sink(
    (mut recorders, position): (Recorders, usize),
    status: Arc<Status>,
    listener: SyncSender<Block>,
    mut aloud: Option<Loudspeaker>,
    ended: oneshot::Sender<PerTrack<usize>>,
) -> impl FnMut(CaptureEvent) + Send {
    let (mut meter, mut lengths, mut outlets) =
        (Meter::default(), PerTrack::default(), Some((listener, ended)));
    move |event| match event {
        CaptureEvent::Audio(mut block) => {
            block.start += position;
            let mut failure = None;
            for track in Track::BOTH {
                let Some(recorder) = &mut recorders[track] else { continue };
                lengths[track] = block.end();
                failure = recorder.write(&block.samples[track]).err().or(failure);
            }
            status.notice(Concern::Recording, failure.map(|error| error.remedy("Free some disk space before you end the call. Until then it is kept in memory.")));
            meter.show(&status.core, &block, seconds_of(block.end()));
            if let Some(loudspeaker) = &mut aloud {
                let mixed: Vec<_> = block
                    .samples
                    .mic
                    .iter()
                    .zip(&block.samples.system)
                    .map(|(a, b)| a + b)
                    .collect();
                loudspeaker.play(&mixed);
            }
            if let Some((listener, _)) = &outlets {
                let _ = listener.try_send(block);
            }
        }
        CaptureEvent::Trouble(track, trouble) => {
            status.notice(
                if track == Track::Mic { Concern::Microphone } else { Concern::SystemAudio },
                trouble,
            );
        }
        CaptureEvent::Ended => {
            for recorder in Track::BOTH.into_iter().filter_map(|track| recorders[track].take()) {
                recorder.finish().err().into_iter().for_each(|error| status.core.report(error));
            }
            if let Some((_, ended)) = outlets.take() {
                let _ = ended.send(lengths);
            }
        }
    }
}

/// Emits the loudest level of each tenth of a second.
#[derive(Default)]
pub(super) struct Meter {
    peaks: PerTrack<f32>,
    last_shown: Option<Instant>,
}

impl Meter {
    pub fn show(&mut self, core: &Core, block: &Block, seconds: f64) {
        self.peaks = PerTrack::from_fn(|track| self.peaks[track].max(level(&block.samples[track])));
        if self.last_shown.is_none_or(|time| time.elapsed() >= Duration::from_millis(100)) {
            self.last_shown = Some(Instant::now());
            core.events.emit(Event::Levels { seconds, levels: std::mem::take(&mut self.peaks) });
        }
    }
}
