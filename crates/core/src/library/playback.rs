//! Playing a meeting. The core does it, so it needs none of the web view's codecs.

use std::time::Duration;

use sotto_audio::{Loudspeaker, Mix, Recording, Tempo};
use sotto_protocol::*;
use tokio_util::sync::CancellationToken;

use crate::{Core, blocking};

const BARS: usize = 160;
/// How far ahead of the loudspeaker the decoding runs.
const CUSHION: f64 = 0.3;

impl Core {
    pub(crate) async fn mix(&self, meeting_id: Id, from_sample: usize) -> Result<Mix> {
        self.store.meeting(meeting_id).await?;
        let paths: Vec<_> = self
            .recorded_tracks(meeting_id)
            .await?
            .iter()
            .map(|recorded| self.paths.recording(meeting_id, recorded.track))
            .collect();
        blocking(move || Mix::open(&paths, from_sample)).await
    }
}

impl Handle<Play> for Core {
    async fn handle(&self, Play { meeting_id, from, speed }: Play) -> Result<()> {
        if !(0.5..=3.0).contains(&speed) {
            return Err(Error::invalid("The speed is between 0.5 and 3."));
        } else if self.events.read(|now| now.call.is_some()) {
            return Err(Error::new(
                ErrorCode::Busy,
                "Nothing is played during a call, because the call would record it.",
            ));
        }
        let (from, stopped, core) = (from.max(0.0), CancellationToken::new(), self.clone());
        self.playing.lock().replace(stopped.clone()).inspect(|earlier| earlier.cancel());
        let opened = async {
            Ok::<_, Error>((
                self.mix(meeting_id, samples_in(from)).await?,
                blocking(Loudspeaker::open).await?,
            ))
        };
        let (mut mix, mut loudspeaker) =
            opened.await.inspect_err(|_| self.events.emit(Event::Playing { playback: None }))?;
        std::thread::spawn(move || {
            let (mut tempo, mut decoded, mut stalled) = (Tempo::new(speed), from, 0);
            let announce = |playback| {
                // Under the lock, so that a player that has been replaced never has the last word.
                let _current = core.playing.lock();
                (!stopped.is_cancelled())
                    .then(|| core.events.emit(Event::Playing { playback }))
                    .is_some()
            };
            loop {
                let mut fed = false;
                while loudspeaker.queued_seconds() < CUSHION
                    && let Some(samples) = mix.next()
                {
                    (decoded, fed) = (decoded + seconds_of(samples.len()), true);
                    loudspeaker.play(&tempo.push(&samples));
                }
                // The recording is over, or the loudspeaker has gone.
                stalled = if fed { 0 } else { stalled + 1 };
                let seconds = (decoded - speed * loudspeaker.queued_seconds()).max(from);
                if stalled > 10 || !announce(Some(Playback { meeting_id, seconds })) {
                    break;
                }
                std::thread::sleep(Duration::from_millis(80));
            }
            announce(None);
        });
        Ok(())
    }
}

impl Handle<StopPlayback> for Core {
    async fn handle(&self, _: StopPlayback) -> Result<()> {
        if let Some(playing) = self.playing.lock().take() {
            playing.cancel();
            self.events.emit(Event::Playing { playback: None });
        }
        Ok(())
    }
}

impl Handle<GetWaveform> for Core {
    async fn handle(&self, GetWaveform { meeting_id }: GetWaveform) -> Result<Vec<f32>> {
        let (core, tracks) = (self.clone(), self.recorded_tracks(meeting_id).await?);
        blocking(move || {
            let (length, mut bars) = (
                tracks.iter().map(|recorded| recorded.samples).max().unwrap_or(0),
                vec![0.0_f32; BARS],
            );
            for recorded in tracks {
                let loudness =
                    Recording::open(&core.paths.recording(meeting_id, recorded.track), 0)?
                        .loudness(length, BARS);
                bars.iter_mut().zip(loudness).for_each(|(bar, loudness)| *bar = bar.max(loudness));
            }
            let loudest = bars.iter().copied().fold(0.01, f32::max);
            Ok(bars.into_iter().map(|bar| (bar / loudest).sqrt()).collect())
        })
        .await
    }
}
