//! Entries, and the record of which audio has been listened to.

use std::collections::BTreeSet;
use std::ops::Range;

use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::types::Json;
use sqlx::{QueryBuilder, Row, SqliteConnection, query, query_as};

use crate::{Result, Store, json, key, named};

/// An entry with what corrections need to know about it.
#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    pub entry: Entry,
    /// When each word begins, in hundredths of a second after the entry; empty if not known.
    pub word_offsets: Vec<i32>,
    /// The user has changed its words.
    pub edited: bool,
    /// The user has chosen its speaker.
    pub placed: bool,
}

impl Line {
    pub fn new(track: Track, speaker_id: Id, seconds: Range<f64>, text: String) -> Self {
        let Range { start, end } = seconds;
        let entry = Entry { id: 0, start, end, speaker: String::new(), speaker_id, track, text };
        Self { entry, word_offsets: Vec::new(), edited: false, placed: false }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct RecordedTrack {
    pub track: Track,
    /// Who speaks on it unless another voice is recognised.
    pub speaker_id: Id,
    /// More than one person may be heard on it.
    pub shared: bool,
    pub samples: usize,
}

/// Recorded audio that no speech model has listened to.
#[derive(Debug, PartialEq)]
pub struct Gap {
    pub track: Track,
    pub span: Range<usize>,
    pub language: String,
}

macro_rules! select_entries {
    ($rest:literal) => {
        concat!(
            "SELECT entries.*, name FROM entries JOIN speakers ON speakers.id = speaker_id ",
            $rest
        )
    };
}

fn entry(row: &SqliteRow) -> sqlx::Result<Entry> {
    Ok(Entry {
        id: row.try_get("id")?,
        start: row.try_get("start_seconds")?,
        end: row.try_get("end_seconds")?,
        speaker: row.try_get("name")?,
        speaker_id: row.try_get("speaker_id")?,
        track: named(row, "track")?,
        text: row.try_get("text")?,
    })
}

pub(crate) async fn lines(database: &mut SqliteConnection, meeting_id: Id) -> Result<Vec<Line>> {
    let line = |row: SqliteRow| {
        Ok(Line {
            entry: entry(&row)?,
            word_offsets: json(&row, "word_offsets_json")?,
            edited: row.try_get("edited")?,
            placed: row.try_get("placed")?,
        })
    };
    let select =
        query(select_entries!("WHERE entries.meeting_id = ? ORDER BY start_seconds, entries.id"));
    Ok(select.bind(meeting_id).try_map(line).fetch_all(database).await?)
}

pub(crate) async fn save_line(
    database: &mut SqliteConnection,
    meeting_id: Id,
    line: &Line,
) -> Result<Id> {
    let added = save_lines(database, meeting_id, std::slice::from_ref(line)).await?;
    Ok(added.first().copied().unwrap_or(line.entry.id))
}

/// Gives the ids of the lines that had none, in their order.
pub(crate) async fn save_lines(
    database: &mut SqliteConnection,
    meeting_id: Id,
    lines: &[Line],
) -> Result<Vec<Id>> {
    let known: BTreeSet<Id> = lines.iter().filter_map(|line| key(line.entry.id)).collect();
    delete_lines(database, &known).await?;
    let mut added = Vec::new();
    // Many to a statement, because the search index writes and merges a segment for each statement.
    for batch in lines.chunks(2000) {
        let mut insert = QueryBuilder::new("INSERT INTO entries ");
        insert.push_values(batch, |mut row, Line { entry, word_offsets, edited, placed }| {
            row.push_bind(key(entry.id))
                .push_bind(meeting_id)
                .push_bind(entry.speaker_id)
                .push_bind(entry.track.key())
                .push_bind(entry.start)
                .push_bind(entry.end)
                .push_bind(&entry.text)
                .push_bind(Json(word_offsets))
                .push_bind(edited)
                .push_bind(placed)
                .push_bind(crate::terms::indexed(&entry.text));
        });
        let insert = insert.push(" RETURNING id").build_query_scalar::<Id>();
        added.extend(insert.persistent(batch.len() == 1).fetch_all(&mut *database).await?);
    }
    added.retain(|id| !known.contains(id));
    added.sort_unstable();
    Ok(added)
}

pub(crate) async fn delete_lines(
    database: &mut SqliteConnection,
    ids: &BTreeSet<Id>,
) -> Result<()> {
    let delete = query("DELETE FROM entries WHERE id IN (SELECT value FROM json_each(?))");
    delete.bind(Json(ids)).execute(database).await?;
    Ok(())
}

impl Store {
    pub async fn tracks(&self, meeting_id: Id) -> Result<Vec<RecordedTrack>> {
        let track = |row: SqliteRow| {
            Ok(RecordedTrack {
                track: named(&row, "track")?,
                speaker_id: row.try_get("speaker_id")?,
                shared: row.try_get("shared")?,
                samples: row.try_get::<i64, _>("samples")? as usize,
            })
        };
        let select = query("SELECT * FROM tracks WHERE meeting_id = ?").bind(meeting_id);
        Ok(select.try_map(track).fetch_all(&self.pool).await?)
    }

    /// The entries of a meeting that overlap a stretch of time.
    pub async fn entries_during(&self, meeting_id: Id, seconds: Range<f64>) -> Result<Vec<Entry>> {
        // No spoken line is longer than half a minute, which lets the index bound both ends.
        let select = query(select_entries!(
            "WHERE entries.meeting_id = ?1 AND start_seconds BETWEEN ?2 - 30 AND ?3 AND end_seconds > ?2"
        ));
        let select = select.bind(meeting_id).bind(seconds.start).bind(seconds.end);
        Ok(select.try_map(|row| entry(&row)).fetch_all(&self.pool).await?)
    }

    /// A meeting's entries in spoken order.
    pub async fn entries(&self, meeting_id: Id) -> Result<Vec<Entry>> {
        let select = query(select_entries!(
            "WHERE entries.meeting_id = ? ORDER BY start_seconds, entries.id"
        ));
        Ok(select.bind(meeting_id).try_map(|row| entry(&row)).fetch_all(&self.pool).await?)
    }

    /// Marks `span` as listened to and saves what was said in it, in one transaction, so that
    /// after a crash no words are missing and none are saved twice.
    pub async fn save_heard(
        &self,
        meeting_id: Id,
        track: Track,
        span: Range<usize>,
        lines: Vec<Line>,
    ) -> Result<Vec<Entry>> {
        let (first, until) = (span.start as i64, span.end as i64);
        let mut transaction = self.write().await?;
        let extend =
            "UPDATE heard SET until = ?4 WHERE meeting_id = ?1 AND track = ?2 AND until = ?3";
        for statement in [extend, "INSERT INTO heard SELECT ?1, ?2, ?3, ?4 WHERE ?3 < ?4"] {
            let mark = query(statement).bind(meeting_id).bind(track.key()).bind(first).bind(until);
            if mark.execute(&mut *transaction).await?.rows_affected() > 0 {
                break;
            }
        }
        let (speakers, mut saved) =
            (crate::background::speakers(&mut *transaction, meeting_id).await?, Vec::new());
        for mut line in lines {
            // The user may have merged its speaker into another since the voice was recognised.
            let known = speakers.iter().find(|speaker| speaker.answers_to(line.entry.speaker_id));
            let speaker = known
                .or(speakers.iter().find(|speaker| speaker.track == Some(track)))
                .or(speakers.first());
            let speaker = speaker.ok_or_else(|| Error::not_found("such meeting"))?;
            (line.entry.speaker_id, line.entry.speaker) = (speaker.id, speaker.name.clone());
            saved.push(Entry {
                id: save_line(&mut transaction, meeting_id, &line).await?,
                ..line.entry
            });
        }
        transaction.commit().await?;
        Ok(saved)
    }

    pub async fn mark_all_heard(&self, meeting_id: Id) -> Result<()> {
        self.end_of_earlier_part(meeting_id, PerTrack::default()).await
    }

    /// Marks the tracks as heard to their ends, after lengthening them to `samples`.
    pub async fn end_of_earlier_part(
        &self,
        meeting_id: Id,
        samples: PerTrack<usize>,
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        let lengthen = query(
            "UPDATE tracks SET samples = max(samples, iif(track = 'mic', ?, ?)) WHERE meeting_id = ?",
        );
        lengthen
            .bind(samples.mic as i64)
            .bind(samples.system as i64)
            .bind(meeting_id)
            .execute(&mut *transaction)
            .await?;
        for statement in [
            "DELETE FROM heard WHERE meeting_id = ?",
            "INSERT INTO heard SELECT meeting_id, track, 0, samples FROM tracks WHERE meeting_id = ?",
        ] {
            query(statement).bind(meeting_id).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// For a meeting whose recording has been deleted.
    pub async fn forget_tracks(&self, meeting_id: Id) -> Result<()> {
        query("DELETE FROM tracks WHERE meeting_id = ?")
            .bind(meeting_id)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// During a call these are only the gaps that live transcription has already passed.
    pub async fn gaps(&self, meeting_id: Id) -> Result<Vec<Gap>> {
        let marks: Vec<(String, String, i64, i64)> = query_as(
            "SELECT track, language, first, until FROM tracks JOIN heard USING (meeting_id, track) WHERE meeting_id = ?1
             UNION ALL SELECT track, language, samples, samples FROM tracks WHERE meeting_id = ?1
             ORDER BY first",
        )
        .bind(meeting_id)
        .fetch_all(&self.pool)
        .await?;
        let (mut reached, mut gaps) = (PerTrack::<usize>::default(), Vec::new());
        for (track, language, first, until) in marks {
            let Ok(track) = track.parse() else { continue };
            if first as usize > reached[track] {
                gaps.push(Gap { track, span: reached[track]..first as usize, language });
            }
            reached[track] = reached[track].max(until as usize);
        }
        Ok(gaps)
    }
}
