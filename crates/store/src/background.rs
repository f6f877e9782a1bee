//! A meeting's people, directives and documents.

use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection, query};

use crate::{Result, Store, key, named};

pub(crate) async fn save_speaker(
    database: &mut SqliteConnection,
    meeting_id: Id,
    speaker: &Speaker,
) -> Result<()> {
    query(
        "INSERT INTO speakers VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
         SET name = excluded.name, role = excluded.role, side = excluded.side
         WHERE meeting_id = excluded.meeting_id",
    )
    .bind(key(speaker.id))
    .bind(meeting_id)
    .bind(&speaker.name)
    .bind(&speaker.role)
    .bind(speaker.side.key())
    .bind(speaker.track.map(Track::key))
    .execute(database)
    .await?;
    Ok(())
}

impl Store {
    pub async fn background(&self, id: Id) -> Result<Background> {
        let speaker = |row: SqliteRow| {
            Ok(Speaker {
                id: row.try_get("id")?,
                name: row.try_get("name")?,
                role: row.try_get("role")?,
                side: named(&row, "side")?,
                track: named(&row, "track").ok(),
            })
        };
        let directive = |row: SqliteRow| {
            Ok(Directive {
                id: row.try_get("id")?,
                text: row.try_get("text")?,
                active: row.try_get("active")?,
            })
        };
        let document = |row: SqliteRow| {
            Ok(Document {
                id: row.try_get("id")?,
                name: row.try_get("name")?,
                summary: row.try_get("summary")?,
                excerpt: row.try_get("excerpt")?,
            })
        };
        let speakers = query("SELECT * FROM speakers WHERE meeting_id = ? ORDER BY id");
        let directives = query("SELECT * FROM directives WHERE meeting_id = ? ORDER BY id");
        let documents = query("SELECT * FROM documents WHERE meeting_id = ? ORDER BY id");
        Ok(Background {
            meeting: self.meeting(id).await?,
            speakers: speakers.bind(id).try_map(speaker).fetch_all(&self.pool).await?,
            directives: directives.bind(id).try_map(directive).fetch_all(&self.pool).await?,
            documents: documents.bind(id).try_map(document).fetch_all(&self.pool).await?,
        })
    }

    pub async fn save_speaker(&self, meeting_id: Id, speaker: &Speaker) -> Result<()> {
        save_speaker(&mut *self.pool.acquire().await?, meeting_id, speaker).await
    }

    pub async fn remove_unheard_speaker(&self, meeting_id: Id, id: Id) -> Result<()> {
        let delete =
            query("DELETE FROM speakers WHERE meeting_id = ? AND id = ? AND track IS NULL");
        delete.bind(meeting_id).bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn save_directive(&self, meeting_id: Id, directive: &Directive) -> Result<()> {
        query(
            "INSERT INTO directives VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
             SET text = excluded.text, active = excluded.active WHERE meeting_id = excluded.meeting_id",
        )
        .bind(key(directive.id))
        .bind(meeting_id)
        .bind(&directive.text)
        .bind(directive.active)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn remove_directive(&self, meeting_id: Id, id: Id) -> Result<()> {
        let delete = query("DELETE FROM directives WHERE meeting_id = ? AND id = ?");
        delete.bind(meeting_id).bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn add_document(&self, meeting_id: Id, document: &Document) -> Result<()> {
        let insert = query("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?)").bind(meeting_id);
        insert
            .bind(&document.name)
            .bind(&document.summary)
            .bind(document.excerpt)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn remove_document(&self, meeting_id: Id, id: Id) -> Result<()> {
        let delete = query("DELETE FROM documents WHERE meeting_id = ? AND id = ?");
        delete.bind(meeting_id).bind(id).execute(&self.pool).await?;
        Ok(())
    }
}
