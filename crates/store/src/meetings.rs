use std::collections::HashMap;

use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::types::Json;
use sqlx::{Row, SqliteConnection, query};

use crate::background::save_speaker;
use crate::search::index_passage;
use crate::transcript::save_lines;
use crate::{Result, Store, Transcript, json, key, named};

macro_rules! select_meetings {
    ($rest:literal) => {
        concat!(
            "SELECT *, (SELECT max(samples - (SELECT coalesce(sum(until - first), 0) FROM heard
                WHERE heard.meeting_id = tracks.meeting_id AND heard.track = tracks.track))
                FROM tracks WHERE tracks.meeting_id = meetings.id) AS unheard,
                id IN (SELECT meeting_id FROM reviews) AS is_review
             FROM meetings ",
            $rest
        )
    };
}

fn meeting(row: SqliteRow) -> sqlx::Result<Meeting> {
    let unheard = row.try_get::<Option<i64>, _>("unheard")?;
    Ok(Meeting {
        id: row.try_get("id")?,
        plan: json(&row, "plan_json")?,
        status: named(&row, "status")?,
        started_at: row.try_get("started_at")?,
        seconds: row.try_get("seconds")?,
        interrupted: row.try_get("interrupted")?,
        untranscribed_seconds: seconds_of(unheard.unwrap_or(0).max(0) as usize),
        has_audio: unheard.is_some(),
        is_review: row.try_get("is_review")?,
        wrap_up: json(&row, "wrap_up_json")?,
        enhancement: json(&row, "enhancement_json")?,
    })
}

/// With id zero, it gets a new one.
pub(crate) async fn insert(database: &mut SqliteConnection, meeting: &Meeting) -> Result<Id> {
    let insert = query("INSERT INTO meetings VALUES (?, ?, ?, ?, ?, 0, ?, '{}')")
        .bind(key(meeting.id))
        .bind(Json(&meeting.plan))
        .bind(meeting.status.key());
    let id = insert
        .bind(meeting.started_at)
        .bind(meeting.seconds)
        .bind(Json(&meeting.wrap_up))
        .execute(&mut *database)
        .await?
        .last_insert_rowid();
    query("INSERT INTO syntheses (meeting_id) VALUES (?)").bind(id).execute(&mut *database).await?;
    index_passage(database, id, HitKind::Title, 0, &meeting.plan.title).await.map(|()| id)
}

/// A track that the meeting has already keeps its speaker.
async fn add_track(
    database: &mut SqliteConnection,
    id: Id,
    speaker: &Speaker,
    language: &str,
) -> Result<()> {
    let track = speaker.track.map(Track::key);
    let known = query("UPDATE tracks SET language = ? WHERE meeting_id = ? AND track = ?")
        .bind(language)
        .bind(id)
        .bind(track);
    if known.execute(&mut *database).await?.rows_affected() == 0 {
        let speaker_id = save_speaker(database, id, speaker).await?;
        let add = query("INSERT INTO tracks VALUES (?, ?, ?, ?, ?, 0)")
            .bind(id)
            .bind(track)
            .bind(language)
            .bind(speaker_id)
            .bind(!speaker.named);
        add.execute(database).await?;
    }
    Ok(())
}

impl Store {
    pub async fn newest_meeting(&self) -> Result<Option<Id>> {
        Ok(sqlx::query_scalar("SELECT max(id) FROM meetings").fetch_one(&self.pool).await?)
    }

    /// Every meeting, newest first.
    pub async fn meetings(&self) -> Result<Vec<Meeting>> {
        let all = query(select_meetings!("ORDER BY started_at DESC, id DESC"));
        Ok(all.try_map(meeting).fetch_all(&self.pool).await?)
    }

    pub async fn meeting(&self, id: Id) -> Result<Meeting> {
        let one = query(select_meetings!("WHERE id = ?")).bind(id).try_map(meeting);
        Ok(one
            .fetch_optional(&self.pool)
            .await?
            .ok_or_else(|| Error::not_found(format!("meeting {id}")))?)
    }

    pub async fn plan_meeting(&self, plan: &MeetingPlan, started_at: Timestamp) -> Result<Id> {
        let mut transaction = self.write().await?;
        let id = insert(
            &mut transaction,
            &Meeting { plan: plan.clone(), started_at, ..Meeting::default() },
        )
        .await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// Plans a meeting under this very id, unless there is one.
    pub async fn reserve_meeting(&self, id: Id, plan: &MeetingPlan) -> Result<()> {
        if self.meeting(id).await.is_err() {
            insert(
                &mut *self.pool.acquire().await?,
                &Meeting { id, plan: plan.clone(), ..Meeting::default() },
            )
            .await?;
        }
        Ok(())
    }

    /// A meeting of one track, whose audio is still to come.
    pub async fn add_import(
        &self,
        meeting: &Meeting,
        speaker: &Speaker,
        language: &str,
    ) -> Result<Id> {
        let mut transaction = self.write().await?;
        let id = insert(
            &mut transaction,
            &Meeting { id: 0, status: MeetingStatus::Completed, ..meeting.clone() },
        )
        .await?;
        add_track(&mut transaction, id, speaker, language).await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// A finished meeting without audio. Gives its id, and the new ids of its speakers and lines.
    pub async fn add_meeting(
        &self,
        meeting: &Meeting,
        transcript: Transcript,
    ) -> Result<(Id, HashMap<Id, Id>, HashMap<Id, Id>)> {
        let mut transaction = self.write().await?;
        let id = insert(
            &mut transaction,
            &Meeting { id: 0, status: MeetingStatus::Completed, ..meeting.clone() },
        )
        .await?;
        let (mut speaker_ids, mut old_ids, mut lines) =
            (HashMap::new(), Vec::new(), transcript.lines);
        for speaker in transcript.speakers {
            let saved = save_speaker(
                &mut transaction,
                id,
                &Speaker { id: 0, absorbed: Vec::new(), ..speaker },
            )
            .await?;
            speaker_ids
                .extend(speaker.absorbed.into_iter().chain([speaker.id]).map(|old| (old, saved)));
        }
        for line in &mut lines {
            old_ids.push(std::mem::take(&mut line.entry.id));
            line.entry.speaker_id = speaker_ids.get(&line.entry.speaker_id).copied().unwrap_or(0);
        }
        let line_ids =
            old_ids.into_iter().zip(save_lines(&mut transaction, id, &lines).await?).collect();
        transaction.commit().await?;
        Ok((id, speaker_ids, line_ids))
    }

    pub async fn set_plan(&self, id: Id, plan: &MeetingPlan) -> Result<()> {
        let mut transaction = self.write().await?;
        query("UPDATE meetings SET plan_json = ? WHERE id = ?")
            .bind(Json(plan))
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        index_passage(&mut transaction, id, HitKind::Title, 0, &plan.title).await?;
        Ok(transaction.commit().await?)
    }

    /// Turns a planned or ended meeting into one being recorded, with a track for each speaker given. A track
    /// whose speaker has no name yet is shared.
    pub async fn begin_recording(
        &self,
        id: Id,
        speakers: &[Speaker],
        language: &str,
        now: Timestamp,
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        let begin = query(
            "UPDATE meetings SET status = 'recording', started_at = iif(status = 'planned', ?, started_at)
             WHERE id = ? AND status != 'recording'",
        );
        if begin.bind(now).bind(id).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(
                Error::invalid(format!("Meeting {id} is not waiting to be recorded.")).into()
            );
        }
        for speaker in speakers {
            add_track(&mut transaction, id, speaker, language).await?;
        }
        transaction.commit().await?;
        Ok(())
    }

    pub async fn end_recording(
        &self,
        id: Id,
        samples: PerTrack<usize>,
        interrupted: bool,
        wrap_up: &WrapUp,
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        for track in Track::BOTH {
            let update = query(
                "UPDATE tracks SET samples = max(samples, ?) WHERE meeting_id = ? AND track = ?",
            );
            update
                .bind(samples[track] as i64)
                .bind(id)
                .bind(track.key())
                .execute(&mut *transaction)
                .await?;
        }
        query("UPDATE meetings SET status = 'completed', seconds = max(seconds, ?), interrupted = ?, wrap_up_json = ? WHERE id = ?")
            .bind(seconds_of(samples.mic.max(samples.system)))
            .bind(interrupted)
            .bind(Json(wrap_up))
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(())
    }

    pub async fn set_wrap_up(&self, id: Id, wrap_up: &WrapUp) -> Result<()> {
        let update = query("UPDATE meetings SET wrap_up_json = ? WHERE id = ?");
        update.bind(Json(wrap_up)).bind(id).execute(&self.pool).await?;
        Ok(())
    }

    /// Saves a run's progress. The speaker version is left alone, as it may have risen meanwhile.
    pub async fn set_enhancement(&self, id: Id, enhancement: &Enhancement) -> Result<()> {
        let update = query(
            "UPDATE meetings SET enhancement_json = json_set(?, '$.speaker_version',
             coalesce(enhancement_json ->> 'speaker_version', 0)) WHERE id = ?",
        );
        update.bind(Json(enhancement)).bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn raise_speaker_version(&self, id: Id) -> Result<()> {
        let update = query("UPDATE meetings SET enhancement_json = json_set(enhancement_json, '$.speaker_version',
             coalesce(enhancement_json ->> 'speaker_version', 0) + 1) WHERE id = ? AND status = 'completed'");
        update.bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn delete_meeting(&self, id: Id) -> Result<()> {
        query("DELETE FROM meetings WHERE id = ?").bind(id).execute(&self.pool).await?;
        self.erase_deleted().await
    }

    pub async fn synthesis(&self, id: Id) -> Result<(Signals, Option<Briefing>)> {
        let read = |row: SqliteRow| Ok((json(&row, "signals_json")?, json(&row, "briefing_json")?));
        let select = query("SELECT * FROM syntheses WHERE meeting_id = ?").bind(id).try_map(read);
        Ok(select.fetch_optional(&self.pool).await?.unwrap_or_default())
    }

    pub async fn set_signals(&self, id: Id, signals: &Signals) -> Result<()> {
        let update = query("UPDATE syntheses SET signals_json = ? WHERE meeting_id = ?");
        update.bind(Json(signals)).bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn set_briefing(&self, id: Id, briefing: &Briefing) -> Result<()> {
        let mut transaction = self.write().await?;
        query("UPDATE syntheses SET briefing_json = ? WHERE meeting_id = ?")
            .bind(Json(briefing))
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        let text: String = briefing
            .sections
            .values()
            .flatten()
            .map(|point| format!("{}. {}\n", point.title, point.summary))
            .collect();
        index_passage(&mut transaction, id, HitKind::Briefing, 0, &text).await?;
        Ok(transaction.commit().await?)
    }

    /// The path and hash of the Markdown copy last written.
    pub async fn mirrored(&self, id: Id) -> Result<Option<(String, String)>> {
        Ok(sqlx::query_as("SELECT path, sha256 FROM mirrored WHERE meeting_id = ?")
            .bind(id)
            .fetch_optional(&self.pool)
            .await?)
    }

    pub async fn set_mirrored(&self, id: Id, path: &str, sha256: &str) -> Result<()> {
        query("INSERT OR REPLACE INTO mirrored VALUES (?, ?, ?)")
            .bind(id)
            .bind(path)
            .bind(sha256)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
