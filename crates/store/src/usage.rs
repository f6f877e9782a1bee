//! What providers counted, and what was sent to them.

use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, query};

use crate::{Result, Store, named};

/// The replies of one model to one source, added up.
pub struct UsageRow {
    pub source: String,
    pub model: String,
    pub requests: u64,
    pub quantities: Quantities,
}

impl Store {
    pub async fn add_usage(
        &self,
        meeting_id: Option<Id>,
        source: &str,
        model: &str,
        used: Quantities,
    ) -> Result<()> {
        query("INSERT INTO usage VALUES ((SELECT id FROM meetings WHERE id = ?), ?, ?, ?, ?, ?, ?, ?)")
            .bind(meeting_id)
            .bind(source)
            .bind(model)
            .bind(used.input_tokens as i64)
            .bind(used.cached_tokens as i64)
            .bind(used.audio_tokens as i64)
            .bind(used.output_tokens as i64)
            .bind(used.audio_seconds)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn usage(&self, meeting_id: Option<Id>) -> Result<Vec<UsageRow>> {
        let line = |row: SqliteRow| {
            Ok(UsageRow {
                source: row.try_get(0)?,
                model: row.try_get(1)?,
                requests: row.try_get(2)?,
                quantities: Quantities {
                    input_tokens: row.try_get(3)?,
                    cached_tokens: row.try_get(4)?,
                    audio_tokens: row.try_get(5)?,
                    output_tokens: row.try_get(6)?,
                    audio_seconds: row.try_get(7)?,
                },
            })
        };
        let select = query(
            "SELECT source, model, count(*), sum(input_tokens), sum(cached_tokens), sum(audio_tokens),
             sum(output_tokens), total(audio_seconds)
             FROM usage WHERE ?1 IS NULL OR meeting_id = ?1 GROUP BY source, model",
        );
        Ok(select.bind(meeting_id).try_map(line).fetch_all(&self.pool).await?)
    }

    pub async fn add_transfer(&self, meeting_id: Id, transfer: &Transfer) -> Result<()> {
        query("INSERT INTO transfers VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes")
            .bind(meeting_id)
            .bind(&transfer.destination)
            .bind(transfer.location.key())
            .bind(&transfer.source)
            .bind(transfer.bytes as i64)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn transfers(&self, meeting_id: Option<Id>) -> Result<Vec<Transfer>> {
        let transfer = |row: SqliteRow| {
            Ok(Transfer {
                destination: row.try_get("destination")?,
                location: named(&row, "location")?,
                source: row.try_get("source")?,
                bytes: row.try_get("sent")?,
            })
        };
        let select = query(
            "SELECT destination, location, source, sum(bytes) AS sent FROM transfers
             WHERE ?1 IS NULL OR meeting_id = ?1 GROUP BY destination, location, source ORDER BY sent DESC",
        );
        Ok(select.bind(meeting_id).try_map(transfer).fetch_all(&self.pool).await?)
    }
}
