use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::types::Json;
use sqlx::{Row, query};

use crate::{Result, Store, json, named};

macro_rules! select_meetings {
    ($rest:literal) => {
        concat!(
            "SELECT *, (SELECT max(samples - (SELECT coalesce(sum(until - first), 0) FROM heard
                WHERE heard.meeting_id = tracks.meeting_id AND heard.track = tracks.track))
                FROM tracks WHERE tracks.meeting_id = meetings.id) AS unheard
             FROM meetings ",
            $rest
        )
    };
}

fn meeting(row: SqliteRow) -> sqlx::Result<Meeting> {
    let unheard = row.try_get::<Option<i64>, _>("unheard")?.unwrap_or(0).max(0);
    Ok(Meeting {
        id: row.try_get("id")?,
        plan: json(&row, "plan_json")?,
        status: named(&row, "status")?,
        started_at: row.try_get("started_at")?,
        seconds: row.try_get("seconds")?,
        interrupted: row.try_get("interrupted")?,
        untranscribed_seconds: seconds_of(unheard as usize),
        wrap_up: json(&row, "wrap_up_json")?,
        enhancement: json(&row, "enhancement_json")?,
    })
}

impl Store {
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

    pub async fn plan_meeting(&self, plan: &MeetingPlan, now: Timestamp) -> Result<Id> {
        let mut transaction = self.write().await?;
        let insert =
            query("INSERT INTO meetings (plan_json, status, started_at) VALUES (?, 'planned', ?)");
        let id =
            insert.bind(Json(plan)).bind(now).execute(&mut *transaction).await?.last_insert_rowid();
        query("INSERT INTO syntheses (meeting_id) VALUES (?)")
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(id)
    }

    pub async fn set_plan(&self, id: Id, plan: &MeetingPlan) -> Result<()> {
        let update = query("UPDATE meetings SET plan_json = ? WHERE id = ?");
        update.bind(Json(plan)).bind(id).execute(&self.pool).await?;
        Ok(())
    }

    /// Turns a planned meeting into one being recorded, with a track for each speaker given. A track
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
            "UPDATE meetings SET status = 'recording', started_at = ? WHERE id = ? AND status = 'planned'",
        );
        if begin.bind(now).bind(id).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(
                Error::invalid(format!("Meeting {id} is not waiting to be recorded.")).into()
            );
        }
        for speaker in speakers {
            let speaker_id = crate::background::save_speaker(&mut transaction, id, speaker).await?;
            let track = query("INSERT INTO tracks VALUES (?, ?, ?, ?, ?, 0)");
            track
                .bind(id)
                .bind(speaker.track.map(Track::key))
                .bind(language)
                .bind(speaker_id)
                .bind(!speaker.named)
                .execute(&mut *transaction)
                .await?;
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
            let update = query("UPDATE tracks SET samples = ? WHERE meeting_id = ? AND track = ?");
            update
                .bind(samples[track] as i64)
                .bind(id)
                .bind(track.key())
                .execute(&mut *transaction)
                .await?;
        }
        query("UPDATE meetings SET status = 'completed', seconds = ?, interrupted = ?, wrap_up_json = ? WHERE id = ?")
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
        let update = query("UPDATE syntheses SET briefing_json = ? WHERE meeting_id = ?");
        update.bind(Json(briefing)).bind(id).execute(&self.pool).await?;
        Ok(())
    }
}
