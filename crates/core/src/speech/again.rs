//! Transcribing a recording again. The old lines stay until all of the new ones are there.

use sotto_protocol::*;
use sotto_speech::{Turn, VoiceListener};
use sotto_store::{Line, Transcript};

use super::leak::is_echo_of;
use super::{TrackReader, Transcriber, pace_for};
use crate::corrections::Author;
use crate::speakers::by_voice;
use crate::{Core, blocking};

impl Handle<TranscribeAgain> for Core {
    async fn handle(
        &self,
        TranscribeAgain { meeting_id, model_id, language }: TranscribeAgain,
    ) -> Result<()> {
        let (model_id, language) = self.speech_choices(model_id, language).await?;
        let (tracks, _claim, job) = (
            self.recorded_tracks(meeting_id).await?,
            self.paths.claim_now(meeting_id)?,
            self.job(meeting_id),
        );
        let (core, gauge) = (self.clone(), job.gauge());
        let hear = blocking(move || {
            let (mut lines, mut heard, all) =
                (Vec::new(), 0, tracks.iter().map(|recorded| recorded.samples).sum::<usize>());
            for recorded in &tracks {
                let mut transcriber =
                    Transcriber::new(core.errand(meeting_id), &model_id, &language);
                let listener = VoiceListener::new(&core.models.runtime()?, pace_for(&tracks), 0)?;
                let blocks =
                    TrackReader::open(&core.paths, meeting_id, recorded.track, 0..usize::MAX)?.map(
                        |samples| {
                            heard += samples.len();
                            gauge(heard as f64 / all.max(1) as f64).map(|()| samples)
                        },
                    );
                let keep = |_, line: Option<Line>| {
                    lines.extend(line.map(|line| Line {
                        entry: Entry { speaker_id: recorded.speaker_id, ..line.entry },
                        ..line
                    }));
                    Ok(())
                };
                transcriber.hear_out(recorded.track, listener, blocks, keep)?;
            }
            Ok(lines)
        });
        let lines = job.step("Transcribing again", 1, 1, hear).await?;
        if lines.is_empty() {
            return Err(Error::new(
                ErrorCode::Model,
                "That model heard no words, so the transcript is as it was.",
            ));
        }
        self.correct(meeting_id, Author::User, |transcript| {
            replace_lines(transcript, lines);
            Ok(())
        })
        .await?;
        Ok(self.store.mark_all_heard(meeting_id).await?)
    }
}

/// New words go to whoever had the old line at that time. Lines that the user edited stay, and
/// the new words for their time are dropped. So do lines at whose time nothing was heard now,
/// since their audio may be gone.
fn replace_lines(transcript: &mut Transcript, heard: Vec<Line>) {
    let old = std::mem::take(&mut transcript.lines);
    let turns = PerTrack::from_fn(|track| {
        let own = old.iter().enumerate().filter(|(_, line)| line.entry.track == track);
        own.map(|(voice, line)| Turn { seconds: line.entry.start..line.entry.end, voice })
            .collect::<Vec<_>>()
    });
    for line in
        heard.iter().filter(|line| !heard.iter().any(|far| is_echo_of(&line.entry, &far.entry)))
    {
        let pieces = by_voice(line, &turns[line.entry.track]);
        let unplaced = pieces.is_empty().then(|| {
            let mut line = line.clone();
            let first = transcript.speakers.first().map_or(0, |speaker| speaker.id);
            line.entry.speaker_id =
                transcript.speaker(line.entry.speaker_id).map_or(first, |speaker| speaker.id);
            line
        });
        let placed = pieces.into_iter().filter(|(index, _)| !old[*index].edited).map(
            |(index, mut piece)| {
                (piece.entry.speaker_id, piece.placed) =
                    (old[index].entry.speaker_id, old[index].placed);
                piece
            },
        );
        transcript.lines.extend(placed.chain(unplaced));
    }
    let was_heard = |Line { entry: old, .. }: &Line| {
        heard.iter().any(|Line { entry: new, .. }| {
            new.track == old.track && new.start <= old.end && old.start <= new.end
        })
    };
    transcript.lines.extend(old.into_iter().filter(|line| line.edited || !was_heard(line)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_whose_audio_is_gone_stay() {
        let line =
            |start: f64, text: &str| Line::new(Track::System, 1, start..start + 2.0, text.into());
        let mut transcript = Transcript {
            speakers: Vec::new(),
            lines: vec![line(0.0, "Imported."), line(10.0, "Misheard.")],
        };
        replace_lines(&mut transcript, vec![line(10.1, "Heard anew.")]);
        assert_eq!(
            transcript.lines.iter().map(|line| &*line.entry.text).collect::<Vec<_>>(),
            ["Heard anew.", "Imported."]
        );
    }
}
