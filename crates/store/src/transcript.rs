//! Entries, and the record of which audio has been listened to.

use std::ops::Range;

use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, query, query_as, query_scalar};

use crate::{Result, Store, named};

/// Words to save, with their position in samples.
pub struct Line {
    pub speech: Range<usize>,
    pub text: String,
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

fn entry(row: SqliteRow) -> sqlx::Result<Entry> {
    Ok(Entry {
        id: row.try_get("id")?,
        start: row.try_get("start_seconds")?,
        end: row.try_get("end_seconds")?,
        speaker: row.try_get("name")?,
        speaker_id: row.try_get("speaker_id")?,
        track: named(&row, "track")?,
        text: row.try_get("text")?,
    })
}

impl Store {
    /// A meeting's entries in spoken order.
    pub async fn entries(&self, meeting_id: Id) -> Result<Vec<Entry>> {
        let select = query(select_entries!(
            "WHERE entries.meeting_id = ? ORDER BY start_seconds, entries.id"
        ));
        Ok(select.bind(meeting_id).try_map(entry).fetch_all(&self.pool).await?)
    }

    /// Marks `span` as listened to and saves what was said in it, in one transaction, so that
    /// after a crash no words are missing and none are saved twice.
    pub async fn save_heard(
        &self,
        meeting_id: Id,
        track: Track,
        span: Range<usize>,
        line: Option<Line>,
    ) -> Result<Option<Entry>> {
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
        let mut saved = None;
        if let Some(Line { speech, text }) = line {
            let id: Id = query_scalar(
                "INSERT INTO entries SELECT NULL, ?1, min(id), ?2, ?3, ?4, ?5
                 FROM speakers WHERE meeting_id = ?1 AND track = ?2 RETURNING id",
            )
            .bind(meeting_id)
            .bind(track.key())
            .bind(seconds_of(speech.start))
            .bind(seconds_of(speech.end))
            .bind(text)
            .fetch_one(&mut *transaction)
            .await?;
            let select = query(select_entries!("WHERE entries.id = ?")).bind(id);
            saved = Some(select.try_map(entry).fetch_one(&mut *transaction).await?);
        }
        transaction.commit().await?;
        Ok(saved)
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
