//! Voices that the user asks Sotto to know again in later meetings.

use sotto_protocol::*;
use sotto_speech::Voiceprint;

use crate::speech::TrackReader;
use crate::{Core, blocking};

/// How many of a speaker's longest lines are listened to.
const LINES: usize = 6;

impl Core {
    /// For each print, the name of the remembered voice that it matches, or an empty one.
    pub(super) async fn recognise_voices(&self, prints: &[Voiceprint]) -> Result<Vec<String>> {
        let Ok((model_id, models)) = self.models.speaker_models() else { return Ok(Vec::new()) };
        let comparable =
            self.store.voices().await?.into_iter().filter(|(voice, _)| voice.model_id == model_id);
        let known: Vec<_> =
            comparable.map(|(voice, print)| (voice.name, Voiceprint(print))).collect();
        Ok(prints
            .iter()
            .map(|print| models.prints.recognise(print, &known).cloned().unwrap_or_default())
            .collect())
    }
}

impl Handle<RememberVoice> for Core {
    async fn handle(&self, RememberVoice { meeting_id, speaker_id }: RememberVoice) -> Result<()> {
        let mut transcript = self.store.transcript(meeting_id).await?;
        let Speaker { name, named: true, .. } = transcript.speaker(speaker_id)?.clone() else {
            return Err(Error::invalid("A voice is remembered by its name.")
                .remedy("Name this speaker first."));
        };
        self.recorded_tracks(meeting_id).await?;
        let mut entries: Vec<_> = transcript
            .lines
            .into_iter()
            .map(|line| line.entry)
            .filter(|entry| entry.speaker_id == speaker_id)
            .collect();
        entries.sort_by(|a, b| (b.end - b.start).total_cmp(&(a.end - a.start)));
        let core = self.clone();
        let (model_id, print) = blocking(move || {
            let ((model_id, models), mut speech) = (core.models.speaker_models()?, Vec::new());
            for entry in entries.iter().take(LINES) {
                let span = samples_in(entry.start)..samples_in(entry.end);
                speech.extend(
                    TrackReader::open(&core.paths, meeting_id, entry.track, span)?.flatten(),
                );
            }
            Ok((model_id, models.prints.print_of_person(&speech)?))
        })
        .await?;
        let print = print.ok_or_else(|| {
            Error::invalid(format!(
                "{name} speaks for under 3 s, which is too little to know a voice by."
            ))
        })?;
        Ok(self.store.remember_voice(&name, model_id, &print.0).await?)
    }
}

impl Handle<ListVoices> for Core {
    async fn handle(&self, _: ListVoices) -> Result<Vec<RememberedVoice>> {
        Ok(self.store.voices().await?.into_iter().map(|(voice, _)| voice).collect())
    }
}

impl Handle<ForgetVoice> for Core {
    async fn handle(&self, ForgetVoice { id }: ForgetVoice) -> Result<()> {
        self.erase_from_backups(|backup| async move { backup.forget_voice(id).await }).await?;
        Ok(self.store.forget_voice(id).await?)
    }
}
