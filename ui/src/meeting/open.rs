//! The meeting on screen, loaded once and then kept current by events.

use crate::ipc;
use crate::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct OpenMeeting {
    id: StoredValue<Id>,
    /// None while loading.
    pub loaded: RwSignal<Option<Result<()>>>,
    pub background: RwSignal<Background>,
    pub entries: RwSignal<Vec<Entry>>,
    pub insights: RwSignal<Vec<Insight>>,
    pub highlights: RwSignal<Vec<Highlight>>,
    pub signals: RwSignal<Signals>,
    pub briefing: RwSignal<Option<Briefing>>,
    /// The entry that a quote was followed to.
    pub revealed: RwSignal<Option<Id>>,
    /// The part of the meeting that a search hit was followed to.
    pub wanted: RwSignal<Option<HitKind>>,

    pub speed: RwSignal<f64>,
    /// Events that arrive while loading. Each is safe to apply twice.
    held: StoredValue<Option<Vec<Event>>>,
}

impl OpenMeeting {
    pub fn new() -> Self {
        Self { speed: RwSignal::new(1.0), ..Self::default() }
    }

    pub fn id(self) -> Id {
        self.id.get_value()
    }

    pub fn load(self, id: Id) {
        if self.id() != id {
            self.id.set_value(id);
            self.loaded.set(None);
        }
        self.held.set_value(Some(Vec::new()));
        spawn_local(async move {
            let reply = ipc::call(GetMeeting { id }).await;
            if self.id() != id {
                return;
            }
            let loaded = reply.map(|detail| {
                self.background.set(detail.background);
                self.entries.set(detail.entries);
                self.insights.set(detail.insights);
                self.highlights.set(detail.highlights);
                self.signals.set(detail.signals);
                self.briefing.set(detail.briefing);
            });
            let held = self.held.write_value().take();
            held.into_iter().flatten().for_each(|event| self.apply(event));
            self.loaded.set(Some(loaded));
        });
    }

    pub fn apply(self, event: Event) {
        if let Some(held) = &mut *self.held.write_value() {
            return held.push(event);
        }
        match event {
            Event::EntryAdded { meeting_id, entry, highlights }
                if meeting_id == self.id() && self.entry(entry.id).is_none() =>
            {
                self.entries.update(|all| {
                    all.insert(all.partition_point(|known| known.start <= entry.start), entry)
                });
                self.highlights.update(|all| {
                    all.extend(highlights);
                    all.sort_by(|a, b| a.start.total_cmp(&b.start));
                });
            }
            Event::InsightAdded { insight }
            | Event::InsightUpdated { insight }
            | Event::InsightElevated { insight, .. }
            | Event::QuestionAnswered { insight }
                if insight.meeting_id == self.id() =>
            {
                self.insights.update(|all| {
                    match all.iter_mut().find(|known| known.id == insight.id) {
                        Some(known) => *known = insight,
                        None => all.push(insight),
                    }
                });
            }
            Event::SynthesisUpdated { meeting_id, signals, briefing }
                if meeting_id == self.id() =>
            {
                self.signals.set(signals);
                self.briefing.set(briefing);
            }
            Event::TranscriptChanged { meeting_id } if meeting_id == self.id() => {
                self.load(meeting_id)
            }
            Event::MeetingChanged { background } if background.meeting.id == self.id() => {
                self.background.set(*background)
            }
            _ => {}
        }
    }

    pub fn entry(self, id: Id) -> Option<Entry> {
        self.entries.read_untracked().iter().rev().find(|entry| entry.id == id).cloned()
    }

    /// A speaker as they are now.
    pub fn speaker(self, id: Id) -> Speaker {
        self.background
            .read()
            .speakers
            .iter()
            .find(|speaker| speaker.answers_to(id))
            .cloned()
            .unwrap_or_default()
    }

    /// The class that gives a speaker's colour.
    pub fn tone(self, id: Id) -> String {
        let background = self.background.read();
        let place = background
            .speakers
            .iter()
            .filter(|speaker| speaker.track.is_some())
            .position(|speaker| speaker.answers_to(id));
        format!("voice-{}", place.unwrap_or(0) % 6)
    }

    pub fn meeting_type(self) -> MeetingType {
        self.background.read().meeting.plan.meeting_type
    }

    pub fn is_dismissed(self, id: Id) -> bool {
        self.insights.read().iter().any(|insight| insight.id == id && insight.dismissed)
    }

    pub fn can_play(self, app: App) -> bool {
        self.background.read().meeting.has_audio && app.call.read().is_none()
    }

    pub fn play(self, app: App, from: f64) {
        if untrack(|| self.can_play(app)) {
            app.run(Play {
                meeting_id: self.id(),
                from: from - 0.15,
                speed: self.speed.get_untracked(),
            });
        }
    }

    pub fn playing_at(self, app: App) -> Option<f64> {
        app.playback.get().filter(|now| now.meeting_id == self.id()).map(|now| now.seconds)
    }

    /// The moment that a new note belongs to: now in a call, or what is playing, or the end.
    pub fn present(self, app: App) -> f64 {
        let live = app
            .call
            .read()
            .as_ref()
            .is_some_and(|call| call.meeting_id == self.id())
            .then(|| app.seconds.get() as f64);
        live.or(self.playing_at(app)).unwrap_or(self.background.read().meeting.seconds)
    }

    /// Scrolls the transcript to an entry and marks it.
    pub fn reveal(self, entry_id: Id) {
        self.revealed.set(Some(entry_id));
    }
}
