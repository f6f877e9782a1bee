//! Labels one track's lines as they are spoken.

use sotto_protocol::*;
use sotto_speech::{LiveVoices, Turn, Utterance};
use sotto_store::{Line, RecordedTrack};

use super::{add_voice, by_voice};
use crate::Core;

pub(crate) struct Labeller {
    core: Core,
    meeting_id: Id,
    track: Track,
    voices: LiveVoices,
    /// The speaker of each voice, and the name last suggested for it.
    speakers: Vec<(Id, String)>,
}

impl Labeller {
    pub fn new(core: Core, meeting_id: Id, recorded: &RecordedTrack) -> Self {
        let speakers = vec![(recorded.speaker_id, String::new())];
        Self { core, meeting_id, track: recorded.track, voices: LiveVoices::default(), speakers }
    }

    /// This blocks. Without the models there are no turns, and lines go to the track's speaker.
    pub fn turns(&mut self, utterance: &Utterance) -> Vec<Turn> {
        let models = self.core.models.speaker_models();
        models.and_then(|(_, models)| self.voices.label(&models, utterance)).unwrap_or_default()
    }

    pub async fn label(&mut self, line: Line, turns: &[Turn]) -> Result<Vec<Line>> {
        let (mut lines, pieces) = (Vec::new(), by_voice(&line, turns));
        for (voice, mut piece) in pieces {
            piece.entry.speaker_id = self.speaker_of(voice).await?;
            lines.push(piece);
        }
        Ok(if lines.is_empty() { vec![line] } else { lines })
    }

    async fn speaker_of(&mut self, voice: usize) -> Result<Id> {
        let (core, meeting_id, track) = (&self.core, self.meeting_id, self.track);
        self.speakers.resize(self.speakers.len().max(voice + 1), Default::default());
        let print = self.voices.prints().into_iter().nth(voice);
        let name = core.recognise_voices(print.as_slice()).await?.pop().unwrap_or_default();
        let (id, suggested) = &mut self.speakers[voice];
        if *id == 0 || *suggested != name {
            let (_, correction) = core
                .store
                .correct(meeting_id, |transcript| {
                    let id = if *id == 0 { add_voice(transcript, track) } else { *id };
                    transcript
                        .speaker(id)
                        .into_iter()
                        .for_each(|speaker| speaker.suggestion.clone_from(&name));
                    Ok(())
                })
                .await?;
            (*id, *suggested) = (*correction.added_speakers.first().unwrap_or(id), name);
            core.announce_meeting(meeting_id).await?;
        }
        Ok(*id)
    }
}
