//! A meeting's people, notes, directives and documents.

use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection, SqliteExecutor, query, query_scalar};

use crate::{Result, Store, json, key};

pub(crate) async fn save_speaker(
    database: &mut SqliteConnection,
    meeting_id: Id,
    speaker: &Speaker,
) -> Result<Id> {
    let save = query_scalar(
        "INSERT INTO speakers VALUES (?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET speaker_json = excluded.speaker_json RETURNING id",
    );
    Ok(save
        .bind(key(speaker.id))
        .bind(meeting_id)
        .bind(sqlx::types::Json(speaker))
        .fetch_one(database)
        .await?)
}

pub(crate) async fn speakers(
    database: impl SqliteExecutor<'_>,
    meeting_id: Id,
) -> Result<Vec<Speaker>> {
    let speaker =
        |row: SqliteRow| Ok(Speaker { id: row.try_get("id")?, ..json(&row, "speaker_json")? });
    let select = query("SELECT * FROM speakers WHERE meeting_id = ? ORDER BY id").bind(meeting_id);
    Ok(select.try_map(speaker).fetch_all(database).await?)
}

impl Store {
    pub async fn background(&self, id: Id) -> Result<Background> {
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

        let note = |row: SqliteRow| {
            Ok(Note {
                id: row.try_get("id")?,
                seconds: row.try_get("seconds")?,
                text: row.try_get("text")?,
            })
        };
        let notes = query("SELECT * FROM notes WHERE meeting_id = ? ORDER BY seconds, id");
        let directives = query("SELECT * FROM directives WHERE meeting_id = ? ORDER BY id");
        let documents = query("SELECT * FROM documents WHERE meeting_id = ? ORDER BY id");
        Ok(Background {
            meeting: self.meeting(id).await?,
            speakers: speakers(&self.pool, id).await?,
            directives: directives.bind(id).try_map(directive).fetch_all(&self.pool).await?,
            documents: documents.bind(id).try_map(document).fetch_all(&self.pool).await?,
            notes: notes.bind(id).try_map(note).fetch_all(&self.pool).await?,
            glossary: self.settings().await?.glossary.lines().map(str::to_owned).collect(),
        })
    }

    /// Empty text removes the note. A note that is saved again keeps its time.
    pub async fn save_note(&self, meeting_id: Id, note: &Note) -> Result<Id> {
        let mut transaction = self.write().await?;
        let save = query_scalar("INSERT INTO notes VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET text = excluded.text
             WHERE meeting_id = excluded.meeting_id RETURNING id");
        let id = save
            .bind(key(note.id))
            .bind(meeting_id)
            .bind(note.seconds)
            .bind(&note.text)
            .fetch_optional(&mut *transaction)
            .await?;
        let id = id.ok_or_else(|| Error::not_found("such note"))?;
        query("DELETE FROM notes WHERE id = ? AND text = ''")
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        crate::search::index_passage(&mut transaction, meeting_id, HitKind::Note, id, &note.text)
            .await?;
        transaction.commit().await?;
        Ok(id)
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
