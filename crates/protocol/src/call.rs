use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Capacity, Error, Id, PerTrack, Relief, named};

/// The extensions of the audio and video files that Sotto reads.
pub const AUDIO_TYPES: [&str; 10] =
    ["wav", "flac", "mp3", "m4a", "mp4", "mov", "mkv", "ogg", "opus", "webm"];

/// Where a track's sound comes from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Whatever the system uses, followed when that changes.
    #[default]
    Default,
    /// A device by id or name.
    Device(String),
    /// A recording, played as if it were live.
    File(PathBuf),
    None,
}

impl Source {
    /// Reads a device setting: `default`, `none`, or a device.
    pub fn from_setting(setting: &str) -> Self {
        match setting.to_lowercase().as_str() {
            "" | "default" => Self::Default,
            "none" => Self::None,
            _ => Self::Device(setting.to_owned()),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    pub name: String,
}

/// Choices for one call that differ from the settings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CallOptions {
    /// A planned meeting to record into, or an ended one to continue; otherwise a new one is made.
    pub meeting_id: Option<Id>,
    pub sources: PerTrack<Option<Source>>,
    pub transcription_model: Option<String>,
    pub language: Option<String>,
    /// How many times faster than real time files are played.
    pub speed: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub meeting_id: Id,
    pub paused: bool,
    pub muted: bool,
    /// Nobody has spoken for a long time, and the call ends at this many seconds unless it is kept.
    pub stops_at: Option<f64>,
    pub health: Health,
    /// Whether the call fits on this machine; known a moment after recording begins.
    pub admission: Option<Box<Capacity>>,
}

named! {
    #[derive(Default)]
    pub enum CaptionState {
        #[default]
        Off,
        Ok,
        Reconnecting,
    }
}

named! {
    /// The part of a call that a notice is about.
    pub enum Concern { Microphone, SystemAudio, Recording, Captions, Transcription, Speakers, Load }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub concern: Concern,
    /// Something is being lost or delayed, as opposed to merely being switched off.
    pub degraded: bool,
    pub error: Error,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub captions: CaptionState,
    /// Utterances waiting to be transcribed.
    pub queued: usize,
    pub transcribed: usize,
    /// Utterances that failed or overflowed the queue, and are read from the recording instead.
    pub deferred: usize,
    /// Utterances that were labelled by their track alone, so that the transcript could keep up.
    pub unlabelled: usize,
    /// What is being given up, by the user's choice or to keep up.
    pub relief: Vec<Relief>,
    /// Whatever is not happening, each with its reason and remedy.
    pub notices: Vec<Notice>,
}

impl Health {
    pub fn degraded(&self) -> bool {
        self.notices.iter().any(|notice| notice.degraded)
    }
}

/// One line of `sotto doctor`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub result: Result<String, Error>,
}
