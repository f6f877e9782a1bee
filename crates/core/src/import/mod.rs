//! Bringing recordings and transcripts into the library. A file is known by its content.

mod audio;
mod own_json;
#[cfg(test)]
mod tests;
mod text;

use std::io::Read;
use std::path::Path;

use sotto_audio::AudioFile;
use sotto_protocol::*;
use sotto_store::{Line, Transcript};
use text::{Said, parse};

use crate::files::{is_document, name_of, read_text};
use crate::{Core, blocking};

const LONGEST_SECONDS: f64 = 24.0 * 3600.0;
const WORDS_A_SECOND: f64 = 2.5;

enum Contents {
    Audio,
    Meeting(Box<MeetingDetail>, Option<String>),
}

fn read(path: &Path) -> Result<Contents> {
    let (name, mut opening) = (name_of(path), Vec::new());
    let file = std::fs::File::open(path).and_then(|file| file.take(4096).read_to_end(&mut opening));
    file.context(ErrorCode::NotFound, format!("{} could not be read", path.display()))?;
    if !is_document(&opening) {
        let mut file = AudioFile::open(path)?;
        file.read(SAMPLE_RATE, &mut Vec::new())?;
        return audio::within_limit(&name, file.seconds().unwrap_or(0.0)).map(|()| Contents::Audio);
    }
    let text = read_text(path)?;
    if text.trim_start().starts_with('{') {
        return own_json::read(&name, &text).map(|detail| Contents::Meeting(detail, None));
    }
    let turns = parse(&text).map_err(|problem| Error::new(ErrorCode::Unreadable, format!("{name} {problem}.")).remedy("Sotto reads VTT, SRT, Teams transcripts, and text with a \"Name: words\" on each line."))?;
    let guessed = turns
        .iter()
        .any(|turn| turn.start.is_none())
        .then(|| format!("{name} gives no time for some lines, so those are estimated."));
    Ok(Contents::Meeting(Box::new(into_meeting(turns)), guessed))
}

/// How long each turn lasts if its file does not say. Turns between two given times share that time.
fn estimated_lengths(turns: &[Said]) -> Vec<f64> {
    let spoken = |Said { text, .. }: &Said| {
        let unspaced = text.chars().filter(|letter| is_unspaced(*letter)).count();
        text.split(' ').count().max(unspaced / 2) as f64 / WORDS_A_SECOND
    };
    let mut lengths = Vec::new();
    for run in turns.chunk_by(|_, next| next.start.is_none()) {
        let next = turns.get(lengths.len() + run.len()).and_then(|next| next.start);
        let room = next.map(|next| next - run[0].start.unwrap_or(0.0)).filter(|room| *room > 0.0);
        let share = room.map_or(1.0, |room| (room / run.iter().map(spoken).sum::<f64>()).min(1.0));
        lengths.extend(run.iter().map(|turn| share * spoken(turn)));
    }
    lengths
}

fn into_meeting(turns: Vec<Said>) -> MeetingDetail {
    let (mut detail, mut clock, mut ids) =
        (MeetingDetail::default(), 0.0, std::collections::HashMap::new());
    let lengths = estimated_lengths(&turns);
    for (Said { start, end, speaker, text }, length) in turns.into_iter().zip(lengths) {
        let speakers = &mut detail.background.speakers;
        let id = *ids.entry(speaker.to_lowercase()).or_insert_with(|| {
            let (id, named) = (speakers.len() as Id + 1, !speaker.is_empty());
            speakers.push(Speaker {
                id,
                name: if named { speaker } else { "Speaker".into() },
                named,
                track: Some(Track::System),
                ..Speaker::default()
            });
            id
        });
        let start = start.unwrap_or(clock);
        clock = end.unwrap_or(start + length).max(start);
        detail.entries.push(Line::new(Track::System, id, start..clock, text).entry);
    }
    detail
}

impl Handle<ImportFile> for Core {
    async fn handle(&self, ImportFile { path }: ImportFile) -> Result<Id> {
        let (path, reading) = (std::path::absolute(&path).unwrap_or(path.clone()), path);
        let contents = blocking(move || read(&reading)).await?;
        let title: String =
            path.file_stem().unwrap_or_default().to_string_lossy().chars().take(200).collect();
        let changed = std::fs::metadata(&path)
            .and_then(|about| about.modified())
            .ok()
            .and_then(|time| jiff::Timestamp::try_from(time).ok());
        let changed = changed.map_or(0, |time| time.as_millisecond());
        let dated = if (1..crate::now()).contains(&changed) { changed } else { crate::now() };
        match contents {
            Contents::Audio => self.import_audio(path, title, dated).await,
            Contents::Meeting(mut detail, warning) => {
                let meeting = &mut detail.background.meeting;
                if meeting.plan.title.is_empty() {
                    (meeting.plan.title, meeting.started_at) = (title, dated);
                }
                meeting.wrap_up = WrapUp { warning, ..WrapUp::default() };
                self.import_meeting(*detail).await
            }
        }
    }
}

impl Core {
    async fn import_meeting(&self, mut detail: MeetingDetail) -> Result<Id> {
        let meeting = &mut detail.background.meeting;
        meeting.seconds =
            detail.entries.iter().map(|entry| entry.end).fold(meeting.seconds, f64::max);
        let line = |entry: &Entry| Line {
            entry: entry.clone(),
            word_offsets: Vec::new(),
            edited: false,
            placed: false,
        };
        let transcript = Transcript {
            speakers: detail.background.speakers.clone(),
            lines: detail.entries.iter().map(line).collect(),
        };
        let (id, speaker_ids, entry_ids) =
            self.store.add_meeting(&detail.background.meeting, transcript).await?;
        if let Err(error) =
            own_json::restore_the_rest(self, id, detail, &speaker_ids, &entry_ids).await
        {
            self.store.delete_meeting(id).await?;
            return Err(error);
        }
        self.mirror(id).await;
        self.announce_meeting(id).await.map(|()| id)
    }
}
