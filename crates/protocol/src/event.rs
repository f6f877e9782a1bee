use serde::{Deserialize, Serialize};

use crate::*;

/// Something that happened in the core. Apart from captions and levels, it is already saved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// The call started, changed, or ended (`None`).
    CallChanged {
        call: Option<Call>,
    },
    /// Loudness from 0 to 1, and the length of the recording so far.
    Levels {
        seconds: f64,
        levels: PerTrack<f32>,
    },
    /// A track's words that are not in an entry yet. It replaces that track's last caption.
    Caption {
        track: Track,
        text: String,
    },
    EntryAdded {
        meeting_id: Id,
        entry: Entry,
        highlights: Vec<Highlight>,
    },
    /// Saved lines were changed, split, moved or replaced; the meeting must be read again.
    TranscriptChanged {
        meeting_id: Id,
    },
    InsightAdded {
        insight: Insight,
    },
    InsightUpdated {
        insight: Insight,
    },
    InsightElevated {
        insight: Insight,
        old_type: String,
    },
    QuestionAnswered {
        insight: Insight,
    },
    SynthesisUpdated {
        meeting_id: Id,
        signals: Signals,
        briefing: Option<Briefing>,
    },
    AgentActivity {
        meeting_id: Id,
        agents: CrewActivity,
    },
    /// Background work on a meeting moved on, or finished (`None`).
    JobProgress {
        meeting_id: Id,
        progress: Option<Progress>,
    },
    /// Work that nobody was waiting for went wrong.
    JobFailed {
        error: Error,
    },
    Playing {
        playback: Option<Playback>,
    },
    /// This program has begun to use the microphone, or the offer is over (`None`).
    RecordingOffered {
        program: Option<String>,
    },
    /// A backup took the library's place; everything must be read again.
    LibraryReplaced,
    /// A meeting was made, or its plan, people, directives, documents or status changed.
    MeetingChanged {
        background: Box<Background>,
    },
    MeetingDeleted {
        meeting_id: Id,
    },
    Room {
        meeting_id: Id,
        frame: Box<RoomFrame>,
    },
    Hosting {
        meeting_id: Id,
        hosting: Hosting,
    },
    /// Local Fit's test or download moved on, or finished (`None`).
    FitProgress {
        progress: Option<Progress>,
    },
    SettingsChanged {
        settings: Settings,
    },
    ModelsChanged {
        models: Vec<LocalModel>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub stage: String,
    pub step: usize,
    pub total: usize,
    /// How much of this step is done, where that is known. Such a step can be cancelled.
    pub percent: Option<u8>,
}

/// An event with its place in the order of all events.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    pub seq: u64,
    pub event: Event,
}

/// The live state after event `seq`. A window that starts or reloads carries on from it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub seq: u64,
    pub settings: Settings,
    pub models: Vec<LocalModel>,
    pub call: Option<Call>,
    pub seconds: f64,
    pub captions: PerTrack<String>,
    pub agents: CrewActivity,
    pub jobs: Vec<(Id, Progress)>,
    pub fit: Option<Progress>,
    pub playback: Option<Playback>,
    pub offer: Option<String>,
    /// What went wrong when the library was opened, and was dealt with.
    pub recovery: Option<Error>,
}

impl Snapshot {
    pub fn is_live(&self, meeting_id: Id) -> bool {
        self.call.as_ref().is_some_and(|call| call.meeting_id == meeting_id)
    }

    /// Folds in one event, so that the snapshot stays current.
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::CallChanged { call } => {
                (self.call, self.offer) = (call.clone(), None);
                if call.is_none() {
                    (self.seconds, self.captions, self.agents) = Default::default();
                }
            }
            Event::Levels { seconds, .. } => self.seconds = *seconds,
            Event::Caption { track, text } => self.captions[*track].clone_from(text),
            Event::AgentActivity { meeting_id, agents } if self.is_live(*meeting_id) => {
                self.agents.clone_from(agents);
            }
            Event::JobProgress { meeting_id, progress } => {
                self.jobs.retain(|(id, _)| id != meeting_id);
                self.jobs.extend(progress.clone().map(|progress| (*meeting_id, progress)));
            }
            Event::Playing { playback } => self.playback = *playback,
            Event::RecordingOffered { program } => self.offer.clone_from(program),
            Event::FitProgress { progress } => self.fit.clone_from(progress),
            Event::SettingsChanged { settings } => self.settings.clone_from(settings),
            Event::ModelsChanged { models } => self.models.clone_from(models),
            _ => {}
        }
    }
}
