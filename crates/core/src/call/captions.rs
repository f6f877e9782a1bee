//! The thread that captions utterances while they are spoken. Captions are the first thing to
//! give way when the processor is short: they slow down, then pause.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use sotto_protocol::*;
use sotto_speech::{CaptionStream, Parakeet};

use super::{Status, cloud_captions};

const QUEUE: usize = 2000;
/// Audio between two updates when there is processor time to spare.
const HOP: usize = SAMPLE_RATE * 44 / 100;
/// The slowest rate at which captions are still useful.
pub(crate) const ECONOMY_HOP: usize = SAMPLE_RATE * 120 / 100;
/// Given less than this, pre-roll included, the model guesses at a word such as "Yeah".
const OPENING: usize = SAMPLE_RATE * 3 / 4;
/// A word is only recognised once this much has followed it.
const TAIL: usize = SAMPLE_RATE / 4;
/// The share of the time that captions may keep the model busy.
const DUTY: f64 = 0.7;

/// The next piece of an utterance.
pub(super) struct Speech {
    pub track: Track,
    /// Where the utterance starts, which is also its name.
    pub start: usize,
    pub samples: Vec<f32>,
    /// How far into the utterance its last voiced sample lies.
    pub voiced: usize,
    pub ended: bool,
}

/// With no `model_id`, captions are switched off.
pub(super) fn start(
    status: Arc<Status>,
    model_id: Option<String>,
    sources: &PerTrack<Source>,
) -> (SyncSender<Speech>, JoinHandle<()>) {
    let (sender, speech) = sync_channel(QUEUE);
    let tracks = PerTrack::from_fn(|track| sources[track] != Source::None);
    let thread = std::thread::spawn(move || match model_id.as_deref() {
        None | Some("") => {
            let off = Error::new(
                ErrorCode::SetupRequired,
                "Live captions are switched off; lines appear after each pause.",
            );
            report(
                &status,
                CaptionState::Off,
                Some(off.remedy("Switch them on in Settings, under Agents.")),
            );
        }
        Some(LOCAL_CAPTIONS) => {
            Captioner { status, open: PerTrack::default(), last_update: Duration::ZERO }
                .run(&speech)
        }
        Some(model_id) => cloud_captions::run(&status, model_id, tracks, &speech),
    });
    (sender, thread)
}

pub(super) fn report(status: &Status, state: CaptionState, reason: Option<Error>) {
    status.update(|call| call.health.captions = state);
    status.notice(Concern::Captions, reason);
}

struct Captioner {
    status: Arc<Status>,
    open: PerTrack<Option<Open>>,
    /// How long the latest update took.
    last_update: Duration,
}

struct Open {
    start: usize,
    /// None for an utterance that goes without captions.
    stream: Option<CaptionStream>,
    pushed: usize,
}

impl Captioner {
    fn run(mut self, speech: &Receiver<Speech>) {
        self.begin(Track::Mic);
        while let Ok(first) = speech.recv() {
            // Take in all that has arrived, so that one update covers it.
            for piece in std::iter::once(first).chain(speech.try_iter()) {
                self.take(piece);
            }
            let speaking = Track::BOTH.iter().filter(|track| self.open[**track].is_some()).count();
            let economy = self.status.core.events.read(|now| now.settings.economy_captions);
            let hop = (if economy { ECONOMY_HOP } else { HOP })
                .max(samples_in(self.last_update.as_secs_f64() * speaking as f64 / DUTY));
            Track::BOTH.into_iter().for_each(|track| self.update(track, hop));
        }
    }

    fn take(&mut self, Speech { track, start, samples, voiced, ended }: Speech) {
        let mut open = match self.open[track].take() {
            Some(open) if open.start == start => open,
            _ => Open { start, stream: self.begin(track), pushed: 0 },
        };
        open.pushed += samples.len();
        if let Some(stream) = &mut open.stream {
            stream.push(&samples);
        }
        let beyond_speech = open.pushed.saturating_sub(voiced + TAIL);
        self.open[track] = Some(open);
        if ended {
            // One more update, unless the last one already reached past the final word.
            self.update(track, beyond_speech + SAMPLE_RATE / 50);
            self.open[track] = None;
        }
    }

    /// A stream for a new utterance, or none with the reason on screen.
    fn begin(&self, track: Track) -> Option<CaptionStream> {
        let language = self.status.languages.lock()[track]
            .clone()
            .filter(|language| !Parakeet::covers(language));
        let stream = if let Some(language) = language.as_deref().and_then(language_name) {
            Err(Error::new(
                ErrorCode::SetupRequired,
                format!(
                    "On-device captions do not cover {language}; lines appear after each pause."
                ),
            ))
        } else if self.status.sheds(Relief::DropCaptions) {
            Err(Error::new(
                ErrorCode::SetupRequired,
                "Live captions are paused; lines appear after each pause.",
            ))
        } else {
            let model = self.status.core.models.parakeet();
            model.and_then(CaptionStream::new).map_err(|error| Error {
                message: format!("No live captions: {}", error.message),
                ..error
            })
        };
        report(
            &self.status,
            if stream.is_ok() { CaptionState::Ok } else { CaptionState::Off },
            stream.as_ref().err().cloned(),
        );
        stream.ok()
    }

    /// Updates a track's caption if at least `due` samples are new.
    fn update(&mut self, track: Track, due: usize) {
        let Some(open) = self.open[track].as_mut().filter(|open| open.pushed >= OPENING) else {
            return;
        };
        let Some(stream) = open
            .stream
            .as_mut()
            .filter(|stream| stream.unheard() >= due && !self.status.is_closed())
        else {
            return;
        };
        let began = Instant::now();
        match stream.update() {
            Ok(text) => self.status.caption(track, open.start, text),
            Err(error) => {
                open.stream = None;
                report(&self.status, CaptionState::Off, Some(error));
            }
        }
        self.last_update = began.elapsed();
    }
}
