//! Tells the speakers apart over a whole recording, which sees what live labels could not.

use std::collections::{BTreeMap, BTreeSet};

use sotto_protocol::*;
use sotto_speech::{Census, Turn};
use sotto_store::{Line, RecordedTrack, Transcript};

use super::{MOST_SPEAKERS, add_voice, by_voice, is_unidentified};
use crate::corrections::Author;
use crate::speech::TrackReader;
use crate::{Core, blocking};

pub(crate) const FINDING_SPEAKERS: &str = "Telling the speakers apart";

impl Handle<FindSpeakers> for Core {
    async fn handle(&self, FindSpeakers { meeting_id, count }: FindSpeakers) -> Result<()> {
        if count.is_some_and(|count| !(1..=MOST_SPEAKERS).contains(&count)) {
            return Err(Error::invalid(format!(
                "The number of speakers is between 1 and {MOST_SPEAKERS}."
            )));
        }
        self.as_job(
            meeting_id,
            FINDING_SPEAKERS,
            self.find_speakers(meeting_id, count, Author::User),
        )
        .await
    }
}

impl Core {
    /// `count` is for the other side of a call, or for all of an imported recording.
    pub(crate) async fn find_speakers(
        &self,
        meeting_id: Id,
        count: Option<usize>,
        author: Author,
    ) -> Result<()> {
        let (tracks, mut found) = (self.recorded_tracks(meeting_id).await?, Vec::new());
        let counted_track =
            tracks.iter().filter(|track| track.shared).map(|track| track.track).max();
        for recorded in tracks.into_iter().filter(|track| track.shared) {
            let (core, track) = (self.clone(), recorded.track);
            let count = count.filter(|_| Some(track) == counted_track);
            let heard = blocking(move || {
                let mut census = Census::new(core.models.speaker_models()?.1);
                let mut reader = TrackReader::open(&core.paths, meeting_id, track, 0..usize::MAX)?;
                reader.try_for_each(|samples| census.push(&samples))?;
                census.finish(count)
            })
            .await?;
            found.push((recorded, self.recognise_voices(&heard.prints).await?, heard.turns));
        }
        let change = |transcript: &mut Transcript| {
            for (recorded, suggestions, turns) in &found {
                relabel(transcript, recorded, turns, suggestions, count.is_some());
            }
            Ok(())
        };
        self.correct(meeting_id, author, change).await
    }
}

/// Pairs each voice with the speaker whose lines it shares most. Speakers that the user has named
/// choose first. Unless `counted`, voices stay together that the user has merged.
fn pair_up(
    transcript: &Transcript,
    pieces: &[Vec<(usize, Line)>],
    counted: bool,
) -> BTreeMap<usize, Id> {
    let mut shared = BTreeMap::<(usize, Id), f64>::new();
    let speaker = |id: Id| transcript.speakers.iter().find(|speaker| speaker.id == id);
    for (voice, Line { entry, .. }) in pieces.iter().flatten() {
        if !speaker(entry.speaker_id).is_some_and(is_unidentified) {
            *shared.entry((*voice, entry.speaker_id)).or_default() += entry.end - entry.start;
        }
    }
    let mut pairs: Vec<_> = shared
        .iter()
        .map(|(&(voice, id), seconds)| {
            let of_voice: f64 =
                shared.range((voice, Id::MIN)..(voice, Id::MAX)).map(|(_, seconds)| seconds).sum();
            let claims =
                *seconds >= of_voice / 2.0 && speaker(id).is_some_and(|speaker| speaker.named);
            (claims, *seconds, voice, id)
        })
        .collect();
    pairs.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let mut paired = BTreeMap::new();
    for (claims, _, voice, id) in pairs {
        let merged =
            claims && !counted && speaker(id).is_some_and(|speaker| !speaker.absorbed.is_empty());
        if merged || paired.values().all(|taken| *taken != id) {
            paired.entry(voice).or_insert(id);
        }
    }
    paired
}

fn relabel(
    transcript: &mut Transcript,
    recorded: &RecordedTrack,
    turns: &[Turn],
    suggestions: &[String],
    counted: bool,
) {
    let track = recorded.track;
    let split =
        |line: &Line| if line.entry.track == track { by_voice(line, turns) } else { Vec::new() };
    let pieces: Vec<_> = transcript.lines.iter().map(split).collect();
    let mut paired = pair_up(transcript, &pieces, counted);
    let overlooked = |speaker: &&Speaker| {
        speaker.named && !counted && paired.values().all(|id| *id != speaker.id)
    };
    let overlooked: BTreeSet<_> =
        transcript.speakers.iter().filter(overlooked).map(|speaker| speaker.id).collect();

    for (line, pieces) in std::mem::take(&mut transcript.lines).into_iter().zip(pieces) {
        if pieces.is_empty() || line.placed || overlooked.contains(&line.entry.speaker_id) {
            transcript.lines.push(line);
            continue;
        }
        for (voice, mut piece) in pieces {
            piece.entry.speaker_id =
                *paired.entry(voice).or_insert_with(|| add_voice(transcript, track));
            transcript.lines.push(piece);
        }
    }
    for (voice, id) in paired {
        if let (Ok(speaker), Some(name)) = (transcript.speaker(id), suggestions.get(voice)) {
            speaker.suggestion.clone_from(name);
        }
    }
    let heard: BTreeSet<_> = transcript.lines.iter().map(|line| line.entry.speaker_id).collect();
    if transcript.lines.iter().any(|line| line.entry.track == track) {
        transcript.speakers.retain(|speaker| {
            speaker.track != Some(track) || speaker.named || heard.contains(&speaker.id)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four lines of ten seconds with these speakers, in which these voices are then found.
    fn relabelled(
        speakers: [Id; 4],
        voices: [usize; 4],
        prepare: impl Fn(&mut Transcript),
    ) -> Vec<String> {
        let track = Track::System;
        let seconds = |index: usize| 20.0 * index as f64..20.0 * index as f64 + 10.0;
        let speaker = |id| Speaker {
            id,
            name: format!("Speaker {id}"),
            track: Some(track),
            ..Speaker::default()
        };
        let mut transcript = Transcript {
            speakers: BTreeSet::from(speakers).into_iter().map(speaker).collect(),
            lines: (0..4)
                .map(|index| Line::new(track, speakers[index], seconds(index), "Words.".into()))
                .collect(),
        };
        prepare(&mut transcript);
        let turns: Vec<_> =
            (0..4).map(|index| Turn { seconds: seconds(index), voice: voices[index] }).collect();
        relabel(
            &mut transcript,
            &RecordedTrack { track, speaker_id: 1, shared: true, samples: 0 },
            &turns,
            &[],
            false,
        );
        let ids: Vec<_> = transcript.lines.iter().map(|line| line.entry.speaker_id).collect();
        assert_eq!(transcript.speakers.len(), BTreeSet::from_iter(&ids).len());
        ids.iter().map(|id| transcript.speaker(*id).unwrap().name.replace("Speaker ", "")).collect()
    }

    fn name_the_first(transcript: &mut Transcript) {
        (transcript.speakers[0].name, transcript.speakers[0].named) = ("Buyer".into(), true);
    }

    #[test]
    fn wrong_live_labels_are_mended_and_names_follow_their_voices() {
        assert_eq!(relabelled([1, 2, 3, 2], [5, 6, 6, 6], |_| {}), ["1", "2", "2", "2"]);
        assert_eq!(
            relabelled([1, 1, 1, 1], [5, 6, 6, 6], name_the_first),
            ["1", "Buyer", "Buyer", "Buyer"]
        );
    }

    #[test]
    fn lines_that_went_unlabelled_take_no_name_away() {
        let shed = |all: &mut Transcript| {
            name_the_first(all);
            all.speakers[1] = Speaker { id: 2, ..crate::speakers::unidentified(Track::System) };
        };
        assert_eq!(relabelled([1, 2, 2, 2], [5, 6, 6, 5], shed), ["Buyer", "1", "1", "Buyer"]);
    }

    #[test]
    fn lines_that_the_user_moved_and_speakers_that_the_user_merged_stay() {
        assert_eq!(
            relabelled([1, 1, 2, 1], [5, 5, 5, 5], |all| all.lines[2].placed = true),
            ["1", "1", "2", "1"]
        );
        let merged = |all: &mut Transcript| {
            name_the_first(all);
            all.speakers[0].absorbed.push(9);
        };
        assert_eq!(relabelled([1, 1, 1, 1], [5, 6, 5, 6], merged), ["Buyer"; 4]);
    }
}
