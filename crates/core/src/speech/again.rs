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
    let (turns, mut dropped) = (PerTrack::from_fn(|track| turns_of(&old, track)), Vec::new());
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
        for (voice, mut piece) in pieces {
            let (before, is_beside) = (&old[voice / 2], voice % 2 == 1);
            (piece.entry.speaker_id, piece.placed) = (before.entry.speaker_id, before.placed);
            match before.edited && !is_beside {
                true => dropped.push(piece),
                false => transcript.lines.push(piece),
            }
        }
        transcript.lines.extend(unplaced);
    }
    let covers = |lines: &[Line], Line { entry: old, .. }: &Line| {
        lines.iter().any(|Line { entry: new, .. }| {
            new.track == old.track && new.start <= old.end && old.start <= new.end
        })
    };
    let stays = |line: &Line| {
        line.edited
            || !covers(&heard, line)
            || (covers(&dropped, line) && !covers(&transcript.lines, line))
    };
    let kept: Vec<_> = old.into_iter().filter(stays).collect();
    transcript.lines.extend(kept);
}

/// Each old line of a track as the voice at twice its index. The next voice is for the unheard time
/// beside an edited line, so that words which are only found there now are not dropped with it.
fn turns_of(old: &[Line], track: Track) -> Vec<Turn> {
    const MARGIN: f64 = 0.3;
    let own: Vec<_> =
        old.iter().enumerate().filter(|(_, line)| line.entry.track == track).collect();
    let mut turns = Vec::new();
    for (place, (index, Line { entry, edited, .. })) in own.iter().enumerate() {
        turns.push(Turn { seconds: entry.start..entry.end, voice: 2 * index });
        let from =
            place.checked_sub(1).map_or(0.0, |last| own[last].1.entry.end.midpoint(entry.start));
        let to =
            own.get(place + 1).map_or(f64::MAX, |(_, next)| entry.end.midpoint(next.entry.start));
        let beside = [from..entry.start - MARGIN, entry.end + MARGIN..to];
        let beside = beside.into_iter().filter(|seconds| *edited && !seconds.is_empty());
        turns.extend(beside.map(|seconds| Turn { seconds, voice: 2 * index + 1 }));
    }
    turns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_beside_an_edited_line_are_not_dropped_with_its_own() {
        let line = |seconds, text: &str| Line::new(Track::System, 1, seconds, text.into());
        let after = |old: Vec<Line>, heard| {
            let mut transcript = Transcript { speakers: Vec::new(), lines: old };
            replace_lines(&mut transcript, vec![heard]);
            transcript.lines.into_iter().map(|line| line.entry.text).collect::<Vec<_>>()
        };
        let edited = Line { edited: true, ..line(10.0..12.0, "Mine.") };
        let longer = line(10.0..18.0, "Aaa bbb. Ccc ddd eee fff ggg hhh.");
        assert_eq!(after(vec![edited.clone()], longer), ["Ccc ddd eee fff ggg hhh.", "Mine."]);
        assert_eq!(
            after(vec![edited, line(12.0..12.3, "yes")], line(10.0..12.3, "aaa bbb ccc ddd yes")),
            ["Mine.", "yes"]
        );
    }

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
