//! Finding things across meetings, and getting them out.

use serde::{Deserialize, Serialize};

use crate::*;

/// The extensions of the transcripts that Sotto imports.
pub const TRANSCRIPT_TYPES: [&str; 5] = ["vtt", "srt", "docx", "txt", "json"];

/// Something that the user typed. It is theirs: no agent changes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub id: Id,
    /// How far into the meeting it was begun.
    pub seconds: f64,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Query {
    pub text: String,
    /// Part of a name. Lines must be theirs; anything else must be from a meeting with them.
    pub person: String,
    pub meeting_type: Option<MeetingType>,
    pub group: String,
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

named! {
    pub enum HitKind { Title, Note, Briefing, Insight, Transcript }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub meeting_id: Id,
    pub title: String,
    pub started_at: Timestamp,
    pub kind: HitKind,
    /// The id of the line, note or insight.
    pub id: Id,
    pub seconds: Option<f64>,
    pub speaker: String,
    pub snippet: String,
    /// The byte ranges of `snippet` that match.
    pub matches: Vec<(usize, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionSource {
    Insight(Id),
    /// A place in the briefing's action plan.
    Briefing(usize),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub meeting_id: Id,
    pub source: ActionSource,
    pub text: String,
    pub owner: String,
}

named! {
    /// Spelt as the file's extension.
    pub enum ExportFormat { Md, Txt, Docx, Html, Srt, Vtt, Json, Csv, Xlsx, Opus, Wav, Pdf }
}

impl ExportFormat {
    pub fn label(self) -> &'static str {
        match self {
            Self::Md => "Markdown",
            Self::Txt => "Plain text",
            Self::Docx => "Word document",
            Self::Html => "Web page",
            Self::Srt => "Subtitles, SRT",
            Self::Vtt => "Subtitles, VTT",
            Self::Json => "Everything, as JSON",
            Self::Csv => "Insights, as CSV",
            Self::Xlsx => "Insights, for Excel",
            Self::Opus => "Audio, small (Opus)",
            Self::Wav => "Audio, large (WAV)",
            Self::Pdf => "Review record (PDF)",
        }
    }

    pub fn is_audio(self) -> bool {
        matches!(self, Self::Opus | Self::Wav)
    }
}

/// A title as a file's name on any system.
pub fn file_stem(title: &str) -> String {
    let safe = title
        .replace(|letter: char| letter.is_control() || r#"/\:*?"<>|#^[]"#.contains(letter), " ");
    let stem = safe.split_whitespace().collect::<Vec<_>>().join(" ");
    Some(stem[..stem.floor_char_boundary(120)].trim_matches(['.', ' ']))
        .filter(|stem| !stem.is_empty())
        .unwrap_or("Meeting")
        .into()
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Playback {
    pub meeting_id: Id,
    pub seconds: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub folder: String,
    pub database_bytes: u64,
    pub backup_bytes: u64,
    /// Each meeting's recordings, the largest first.
    pub recordings: Vec<(Id, u64)>,
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_title_cannot_lead_out_of_its_folder() {
        assert_eq!(
            ["../../etc/passwd", "Q1: <plan>?", "..."].map(super::file_stem),
            ["etc passwd", "Q1 plan", "Meeting"]
        );
    }
}
