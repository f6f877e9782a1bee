use serde::{Deserialize, Serialize};

use crate::{Entry, Error, Id, Track, named};

named! {
    #[derive(Default)]
    pub enum Side {
        Team,
        #[default]
        External,
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Speaker {
    pub id: Id,
    pub name: String,
    pub role: String,
    pub side: Side,
    /// The track this person is heard on; none for someone only listed beforehand.
    pub track: Option<Track>,
    /// The name is a person's own, and not a label that Sotto made up and may change.
    pub named: bool,
    /// The name of a remembered voice that this one sounds like.
    pub suggestion: String,
    /// Earlier names and labels, which cards may still use.
    pub former_names: Vec<String>,
    /// The speakers that were merged into this one.
    pub absorbed: Vec<Id>,
}

impl Speaker {
    /// Whether `id` means this speaker, now that others may have been merged into it.
    pub fn answers_to(&self, id: Id) -> bool {
        self.id == id || self.absorbed.contains(&id)
    }

    pub fn rename(&mut self, name: String) {
        let former = std::mem::replace(&mut self.name, name);
        self.former_names.retain(|known| *known != former && *known != self.name);
        self.former_names.extend((former != self.name).then_some(former));
    }
}

/// How many seconds a speaker's lines last.
pub fn talk_time(entries: &[Entry], speaker_id: Id) -> f64 {
    let own = entries.iter().filter(|entry| entry.speaker_id == speaker_id);
    own.fold(0.0, |sum, entry| sum + entry.end - entry.start)
}

/// A voice that the user asked Sotto to remember.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RememberedVoice {
    pub id: Id,
    pub name: String,
    /// Only this model's prints can be compared with it.
    pub model_id: String,
}

named! {
    pub enum EnhancementStatus { Running, Completed, Partial, Failed }
}

/// Bringing a meeting's cards and briefing into line with corrected speakers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Enhancement {
    /// Raised by each correction of a finished meeting's speakers.
    pub speaker_version: u32,
    /// The speaker version that the latest run worked on.
    pub run_version: u32,
    pub status: Option<EnhancementStatus>,
    /// The insights that this run is done with.
    pub done: Vec<Id>,
    pub error: Option<Error>,
}

impl Enhancement {
    pub fn is_needed(&self) -> bool {
        self.run_version != self.speaker_version
            || self.status.is_some_and(|status| status != EnhancementStatus::Completed)
    }
}
