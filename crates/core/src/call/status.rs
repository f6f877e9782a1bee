//! What a call's threads tell the window and each other.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use sotto_protocol::*;

use super::silence::{self, Verdict};
use crate::{Core, chosen_language};

pub(super) struct Status {
    pub core: Core,
    pub meeting_id: Id,
    /// As set, or as last heard on each track.
    pub languages: Mutex<PerTrack<Option<String>>>,
    shown: Mutex<Shown>,
}

#[derive(Default)]
struct Shown {
    call: Call,
    captions: PerTrack<Captions>,
    /// The call is over, and its threads must not speak for the next one.
    closed: bool,
    /// When someone last spoke or the user said to go on, in seconds of the call.
    sign_of_life: f64,
    chosen_relief: Vec<Relief>,
}

/// A track's words that are not in an entry yet, by where their utterances start.
#[derive(Default)]
struct Captions {
    utterances: BTreeMap<usize, String>,
    settled_until: usize,
}

impl Captions {
    fn text(&self) -> String {
        self.utterances
            .values()
            .filter(|text| !text.is_empty())
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl Status {
    pub fn open(core: Core, meeting_id: Id, language: &str, from_seconds: f64) -> Arc<Self> {
        let call = Call { meeting_id, ..Call::default() };
        core.events.emit(Event::CallChanged { call: Some(call.clone()) });
        let languages = PerTrack::from_fn(|_| chosen_language(language).map(str::to_owned));
        Arc::new(Self {
            core,
            meeting_id,
            languages: languages.into(),
            shown: Shown { call, sign_of_life: from_seconds, ..Shown::default() }.into(),
        })
    }

    pub fn close(&self) {
        self.shown.lock().closed = true;
        self.core.events.emit(Event::CallChanged { call: None });
    }

    pub fn is_closed(&self) -> bool {
        self.shown.lock().closed
    }

    pub fn keep_recording(&self) {
        self.shown.lock().sign_of_life = self.core.events.read(|now| now.seconds);
        self.update(|call| call.stops_at = None);
    }

    /// Asks after a long silence, and ends the call if nobody answers.
    pub fn watch_silence(&self, now: f64, voiced: bool) {
        let minutes = self.core.events.read(|now| now.settings.silence_minutes);
        let mut shown = self.shown.lock();
        let verdict = silence::judge(now, if voiced { now } else { shown.sign_of_life }, minutes);
        if voiced || verdict == Verdict::Stop {
            shown.sign_of_life = now;
        }
        drop(shown);
        match verdict {
            Verdict::Fine => self.update(|call| call.stops_at = None),
            Verdict::Ask(seconds) => self.update(|call| call.stops_at = Some(seconds)),
            Verdict::Stop if self.is_closed() => {}
            Verdict::Stop => {
                let core = self.core.clone();
                self.core
                    .runtime
                    .spawn(async move { core.handle(EndCall { briefing: true }).await });
            }
        }
    }

    pub fn choose_relief(&self, relief: Vec<Relief>) {
        self.shown.lock().chosen_relief = relief;
        self.update(|call| call.health.relief.clear());
    }

    pub fn sheds(&self, relief: Relief) -> bool {
        self.shown.lock().call.health.relief.contains(&relief)
    }

    /// Says what is given up for the transcript's sake, and not at the user's wish.
    pub fn explain_relief(&self) {
        let shown = self.shown.lock();
        let forced =
            shown.call.health.relief.iter().filter(|relief| !shown.chosen_relief.contains(relief));
        let forced: Vec<_> = forced.map(|relief| relief.label().to_lowercase()).collect();
        drop(shown);
        let message = format!(
            "The machine is short. Until the transcript has caught up, Sotto will {}.",
            forced.join(", ")
        );
        self.notice(
            Concern::Load,
            (!forced.is_empty()).then(|| {
                Error::new(ErrorCode::Busy, message).remedy("Close other heavy programs.")
            }),
        );
    }

    pub fn queued(&self) -> usize {
        self.shown.lock().call.health.queued
    }

    pub fn update(&self, change: impl FnOnce(&mut Call)) {
        let mut shown = self.shown.lock();
        let before = shown.call.clone();
        change(&mut shown.call);
        shown.call.health.relief = super::load::relief(&shown.call.health, &shown.chosen_relief);
        if shown.call != before && !shown.closed {
            self.core.events.emit(Event::CallChanged { call: Some(shown.call.clone()) });
        }
    }

    /// Sets or clears the one notice about a concern.
    pub fn notice(&self, concern: Concern, error: Option<Error>) {
        self.update(|call| {
            let notices = &mut call.health.notices;
            notices.retain(|notice| notice.concern != concern);
            // A model that is missing or refused loses nothing; it is a choice still to be made.
            let degraded = error.as_ref().is_some_and(|error| {
                !matches!(error.code, ErrorCode::SetupRequired | ErrorCode::PrivacyFirst)
            });
            notices.extend(error.map(|error| Notice { concern, degraded, error }));
            notices.sort_by_key(|notice| notice.concern);
        });
    }

    /// Shows the words so far of the utterance that starts at `start`, unless it is already saved.
    pub fn caption(&self, track: Track, start: usize, text: String) {
        self.change_captions(track, |captions| {
            if start >= captions.settled_until {
                captions.utterances.insert(start, text);
            }
        });
    }

    /// Drops the captions of everything before `position`, which entries have now replaced.
    pub fn settle_captions(&self, track: Track, position: usize) {
        self.change_captions(track, |captions| {
            captions.settled_until = position;
            captions.utterances.retain(|start, _| *start >= position);
        });
    }

    fn change_captions(&self, track: Track, change: impl FnOnce(&mut Captions)) {
        let mut shown = self.shown.lock();
        let before = shown.captions[track].text();
        change(&mut shown.captions[track]);
        let text = shown.captions[track].text();
        if text != before && !shown.closed {
            self.core.events.emit(Event::Caption { track, text });
        }
    }
}
