//! The thread that finds utterances, and feeds captions and entries.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use sotto_audio::{Block, EchoCanceller, rms};
use sotto_protocol::*;
use sotto_speech::{Pace, Utterance, VoiceListener};

use super::Status;
use super::captions::Speech;
use crate::speech::Heard;

/// About half a minute of blocks.
const QUEUE: usize = 1500;
/// Silence is marked as heard this often, so that little is listened to again after a crash.
const MARK_EVERY: usize = 10 * SAMPLE_RATE;
/// Kept back from such a mark, since the next utterance's pre-roll may lie in it.
const MARK_MARGIN: usize = 2 * SAMPLE_RATE;

/// Without a voice detector, any sound this loud counts as someone speaking.
const AUDIBLE: f32 = 0.01;

pub(super) fn start(
    status: Arc<Status>,
    sources: &PerTrack<Source>,
    entries: SyncSender<Heard>,
    captions: SyncSender<Speech>,
) -> (SyncSender<Block>, JoinHandle<()>) {
    let (sender, blocks) = sync_channel::<Block>(QUEUE);
    let tracks: Vec<_> =
        Track::BOTH.into_iter().filter(|track| sources[*track] != Source::None).collect();
    let thread = std::thread::spawn(move || {
        let outlets = Outlets { status, entries, captions };
        let (mut ears, mut retry_at) = (Vec::<Ear>::new(), 0);
        for block in blocks {
            // Blocks were dropped. The stretch that was open stays unheard, with them.
            ears.retain(|ear| ear.received == block.start);
            if ears.len() < tracks.len() && block.start >= retry_at {
                let opened = tracks
                    .iter()
                    .map(|track| Ear::new(&outlets, *track, block.start))
                    .collect::<Result<_>>();
                retry_at = block.end() + if opened.is_ok() { 0 } else { 2 * SAMPLE_RATE };
                ears = opened
                    .inspect_err(|error| {
                        outlets.status.notice(Concern::Transcription, Some(error.clone()))
                    })
                    .unwrap_or_default();
            }
            ears.retain_mut(|ear| ear.receive(&block).is_ok());
            let voiced = match ears.is_empty() {
                true => tracks.iter().any(|track| rms(&block.samples[*track]) > AUDIBLE),
                false => ears.iter().any(|ear| ear.listener.open().is_some()),
            };
            outlets.status.watch_silence(seconds_of(block.end()), voiced);
        }
        for mut ear in ears {
            let held_back = ear.echo.take().map(|mut echo| echo.finish()).unwrap_or_default();
            let _ = ear.hear(&held_back);
            let last = ear.listener.finish();
            ear.hand_over(ear.position, last);
        }
    });
    (sender, thread)
}

struct Outlets {
    status: Arc<Status>,
    entries: SyncSender<Heard>,
    captions: SyncSender<Speech>,
}

struct Ear<'a> {
    outlets: &'a Outlets,
    track: Track,
    echo: Option<EchoCanceller>,
    listener: VoiceListener,
    received: usize,
    /// How far the listener has got, which the echo canceller may keep behind what was received.
    position: usize,
    /// Everything before this has been handed over for entries.
    handed_over: usize,
    /// The open utterance's start, and how many of its samples the captioner has.
    captioned: (usize, usize),
}

impl<'a> Ear<'a> {
    fn new(outlets: &'a Outlets, track: Track, position: usize) -> Result<Self> {
        let listener =
            VoiceListener::new(&outlets.status.core.models.runtime()?, Pace::Live, position)?;
        Ok(Self {
            outlets,
            track,
            echo: (track == Track::Mic).then(EchoCanceller::default),
            listener,
            received: position,
            position,
            handed_over: position,
            captioned: (position, 0),
        })
    }

    fn receive(&mut self, block: &Block) -> Result<()> {
        self.received = block.end();
        let cleaned =
            self.echo.as_mut().map(|echo| echo.push(&block.samples.mic, &block.samples.system));
        self.hear(cleaned.as_ref().unwrap_or(&block.samples[self.track]))
    }

    fn hear(&mut self, samples: &[f32]) -> Result<()> {
        self.position += samples.len();
        for utterance in self.listener.push(samples)? {
            self.hand_over(utterance.end(), Some(utterance));
        }
        match self.listener.open() {
            Some(open) => self.captioned = self.caption(open, false),
            None if self.listener.is_quiet() && self.position - self.handed_over > MARK_EVERY => {
                self.hand_over(self.position - MARK_MARGIN, None)
            }
            None => {}
        }
        Ok(())
    }

    /// Sends the captioner what it lacks of an utterance, and gives what it then has.
    fn caption(&self, utterance: &Utterance, ended: bool) -> (usize, usize) {
        let sent = if self.captioned.0 == utterance.start { self.captioned.1 } else { 0 };
        let samples = utterance.samples.get(sent..).unwrap_or_default().to_vec();
        let speech = Speech {
            track: self.track,
            start: utterance.start,
            samples,
            voiced: utterance.speech.end - utterance.start,
            ended,
        };
        let taken = self.outlets.captions.try_send(speech).is_ok();
        (utterance.start, if taken { utterance.samples.len() } else { sent })
    }

    fn hand_over(&mut self, until: usize, utterance: Option<Utterance>) {
        let (status, waiting) = (&self.outlets.status, usize::from(utterance.is_some()));
        if let Some(utterance) = utterance.as_ref().filter(|utterance| utterance.clear) {
            self.caption(utterance, true);
        }
        let span = std::mem::replace(&mut self.handed_over, until)..until;
        status.update(|call| call.health.queued += waiting);
        if self.outlets.entries.try_send(Heard { track: self.track, span, utterance }).is_err() {
            status.update(|call| {
                call.health.queued -= waiting;
                call.health.deferred += waiting;
            });
            let behind = Error::new(
                ErrorCode::Busy,
                "Transcription has fallen behind; it will catch up from the recording.",
            );
            status
                .notice(Concern::Transcription, Some(behind.remedy("Close other heavy programs.")));
        }
    }
}
