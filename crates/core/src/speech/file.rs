//! Transcribing files without storing anything.

use std::path::Path;

use serde::Serialize;
use sotto_audio::AudioFile;
use sotto_protocol::*;
use sotto_speech::{Census, Pace, Turn, VoiceListener};
use sotto_store::Line;

use super::Transcriber;
use crate::host::Errand;
use crate::speakers::by_voice;
use crate::{Core, blocking};

#[derive(Serialize)]
pub struct FileTranscript {
    pub file: String,
    pub seconds: f64,
    pub entries: Vec<Entry>,
    /// Who talks when, overlaps included. Only when speakers were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<SpeakerTurn>,
    /// Set when only part of the file could be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

#[derive(Serialize)]
pub struct SpeakerTurn {
    start: f64,
    end: f64,
    speaker: String,
}

/// A model that is loaded and ready for files.
#[derive(Clone)]
pub struct FileTranscriber {
    core: Core,
    model_id: String,
    language: String,
    /// Whether to tell speakers apart, and how many there are if that is known.
    speakers: Option<Option<usize>>,
}

impl FileTranscriber {
    /// The model and language default to the settings.
    pub async fn load(
        core: &Core,
        model_id: Option<String>,
        language: Option<String>,
    ) -> Result<Self> {
        let (model_id, language) = core.speech_choices(model_id, language).await?;
        let loaded = Self { core: core.clone(), model_id, language, speakers: None };
        blocking(move || loaded.transcriber().prepare().map(|()| loaded)).await
    }

    /// Makes it tell speakers apart, or says why it cannot.
    pub fn label_speakers(&mut self, count: Option<usize>) -> Result<()> {
        self.core.models.speaker_models().map(|_| self.speakers = Some(count))
    }

    /// `progress` is told the seconds done, and the file's length if its header gives one.
    /// This blocks, so it must not be called from an async task.
    pub fn transcribe(
        &self,
        path: &Path,
        mut progress: impl FnMut(f64, Option<f64>),
    ) -> Result<FileTranscript> {
        let mut file = AudioFile::open(path)?;
        let listener = VoiceListener::new(&self.core.models.runtime()?, Pace::File, 0)?;
        let models = self.speakers.map(|_| self.core.models.speaker_models()).transpose()?;
        let mut census = models.map(|(_, models)| Census::new(models));
        let (mut lines, mut position) = (Vec::new(), 0);
        let mut read = || {
            let mut samples = Vec::new();
            let more = file.read(4 * SAMPLE_RATE, &mut samples)?;
            census.iter_mut().try_for_each(|census| census.push(&samples))?;
            position += samples.len();
            progress(seconds_of(position), file.seconds());
            Ok(more.then_some(samples))
        };
        let keep = |_, line| {
            lines.extend(line);
            Ok(())
        };
        self.transcriber().hear_out(
            Track::Mic,
            listener,
            std::iter::from_fn(|| read().transpose()),
            keep,
        )?;
        let heard = census.map(|census| census.finish(self.speakers.flatten())).transpose()?;
        let (entries, turns) = label(lines, heard.unwrap_or_default().turns);
        Ok(FileTranscript {
            file: path.display().to_string(),
            seconds: seconds_of(position),
            entries,
            turns,
            warning: file.warning(),
        })
    }

    fn transcriber(&self) -> Transcriber {
        Transcriber::new(
            Errand { core: self.core.clone(), meetings: Vec::new() },
            &self.model_id,
            &self.language,
        )
    }
}

/// Speakers are numbered in the order that they first speak.
fn label(lines: Vec<Line>, turns: Vec<Turn>) -> (Vec<Entry>, Vec<SpeakerTurn>) {
    let mut voices = Vec::new();
    let mut name = |voice: usize| {
        let index = voices.iter().position(|known| *known == voice).unwrap_or(voices.len());
        voices.extend((index == voices.len()).then_some(voice));
        (index as Id + 1, format!("Speaker {}", index + 1))
    };
    let (mut entries, mut last_voice) = (Vec::new(), turns.first().map_or(0, |turn| turn.voice));
    for line in lines {
        let pieces = Some(by_voice(&line, &turns)).filter(|pieces| !pieces.is_empty());
        for (voice, piece) in pieces.unwrap_or(vec![(last_voice, line)]) {
            let (speaker_id, speaker) = name(voice);
            entries.push(Entry { id: entries.len() as Id + 1, speaker_id, speaker, ..piece.entry });
            last_voice = voice;
        }
    }
    let named = |Turn { seconds, voice }| SpeakerTurn {
        start: seconds.start,
        end: seconds.end,
        speaker: name(voice).1,
    };
    (entries, turns.into_iter().map(named).collect())
}
