//! Document reviews. Rooms, sources and facts are JSON whose shape the review crate owns.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::types::Json;
use sqlx::{Row, query, query_as};

use crate::{Result, Store, json};

pub struct StoredReview<Source> {
    pub room: String,
    pub source: Source,
    pub pdf: Vec<u8>,
    pub messages: Vec<RoomMessage>,
}

impl Store {
    pub async fn add_review(
        &self,
        meeting: &Meeting,
        room: &str,
        source: &(impl Serialize + Sync),
        pdf: &[u8],
    ) -> Result<Id> {
        let mut transaction = self.write().await?;
        let id = crate::meetings::insert(&mut transaction, meeting).await?;
        query("INSERT INTO reviews VALUES (?, ?)")
            .bind(id)
            .bind(room)
            .execute(&mut *transaction)
            .await?;
        query("INSERT INTO review_documents VALUES (?, ?, ?)")
            .bind(id)
            .bind(Json(source))
            .bind(pdf)
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(id)
    }

    pub async fn review<Source: DeserializeOwned>(&self, id: Id) -> Result<StoredReview<Source>> {
        // One reading, because another program may be running the room.
        let mut transaction = self.pool.begin().await?;
        let row = query(
            "SELECT * FROM reviews JOIN review_documents USING (meeting_id) WHERE meeting_id = ?",
        )
        .bind(id)
        .fetch_optional(&mut *transaction)
        .await?;
        let row = row.ok_or_else(|| Error::not_found(format!("review in meeting {id}")))?;
        let messages =
            query("SELECT message_json FROM review_messages WHERE meeting_id = ? ORDER BY place")
                .bind(id)
                .try_map(|row: SqliteRow| json(&row, "message_json"));
        let messages = messages.fetch_all(&mut *transaction).await?;
        Ok(StoredReview {
            room: row.try_get("room_json")?,
            source: json(&row, "source_json")?,
            pdf: row.try_get("pdf")?,
            messages,
        })
    }

    pub async fn save_room(&self, id: Id, room: &str, new_messages: &[RoomMessage]) -> Result<()> {
        let mut transaction = self.write().await?;
        query("UPDATE reviews SET room_json = ? WHERE meeting_id = ?")
            .bind(room)
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        for message in new_messages {
            query("INSERT OR REPLACE INTO review_messages VALUES (?, ?, ?)")
                .bind(id)
                .bind(message.id as i64)
                .bind(Json(message))
                .execute(&mut *transaction)
                .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Those of the first so many chunks.
    pub async fn embeddings(&self, id: Id) -> Result<Vec<Vec<f32>>> {
        let floats = |row: SqliteRow| {
            Ok(row
                .try_get::<&[u8], _>(0)?
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect())
        };
        Ok(query("SELECT embedding FROM review_chunks WHERE meeting_id = ? AND embedding NOT NULL ORDER BY place").bind(id).try_map(floats).fetch_all(&self.pool).await?)
    }

    pub async fn add_embeddings(
        &self,
        id: Id,
        first: usize,
        embeddings: &[Vec<f32>],
    ) -> Result<()> {
        let mut transaction = self.write().await?;
        for (embedding, place) in embeddings.iter().zip(first as i64..) {
            let bytes: Vec<_> = embedding.iter().flat_map(|value| value.to_le_bytes()).collect();
            query("INSERT INTO review_chunks VALUES (?, ?, ?, NULL) ON CONFLICT DO UPDATE SET embedding = excluded.embedding").bind(id).bind(place).bind(bytes).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Each with its chunk.
    pub async fn facts<Facts: DeserializeOwned + Send + Unpin + 'static>(
        &self,
        id: Id,
    ) -> Result<Vec<(usize, Facts)>> {
        let rows: Vec<(i64, Json<Facts>)> = query_as("SELECT place, facts_json FROM review_chunks WHERE meeting_id = ? AND facts_json NOT NULL").bind(id).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(place, facts)| (place as usize, facts.0)).collect())
    }

    pub async fn set_facts(
        &self,
        id: Id,
        chunk: usize,
        facts: &(impl Serialize + Sync),
    ) -> Result<()> {
        query("INSERT INTO review_chunks VALUES (?, ?, NULL, ?) ON CONFLICT DO UPDATE SET facts_json = excluded.facts_json").bind(id).bind(chunk as i64).bind(Json(facts)).execute(&self.pool).await?;
        Ok(())
    }
}
