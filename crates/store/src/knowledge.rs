use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::types::Json;
use sqlx::{Row, query, query_scalar};

use crate::{Result, Store, json, key, named};

impl Store {
    pub async fn knowledge(&self) -> Result<Vec<KnowledgeSource>> {
        let source = |row: SqliteRow| {
            Ok(KnowledgeSource {
                id: row.try_get("id")?,
                name: row.try_get("name")?,
                kind: named(&row, "kind")?,
                active: row.try_get("active")?,
                limit: row.try_get::<i64, _>("character_limit")? as usize,
                records: Vec::new(),
            })
        };
        let record = |row: SqliteRow| {
            Ok(KnowledgeRecord { id: row.try_get("id")?, ..json(&row, "record_json")? })
        };
        let select = query("SELECT * FROM knowledge_sources ORDER BY id");
        let mut sources = select.try_map(source).fetch_all(&self.pool).await?;
        for source in &mut sources {
            let select = query("SELECT * FROM knowledge_records WHERE source_id = ? ORDER BY id");
            source.records = select.bind(source.id).try_map(record).fetch_all(&self.pool).await?;
        }
        Ok(sources)
    }

    pub async fn save_source(&self, source: &KnowledgeSource) -> Result<Id> {
        let save = query_scalar(
            "INSERT INTO knowledge_sources VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
             SET name = excluded.name, active = excluded.active, character_limit = excluded.character_limit
             RETURNING id",
        );
        let save = save.bind(key(source.id)).bind(&source.name).bind(source.kind.key());
        let mut transaction = self.write().await?;
        let id =
            save.bind(source.active).bind(source.limit as i64).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(id)
    }

    pub async fn remove_source(&self, id: Id) -> Result<()> {
        query("DELETE FROM knowledge_sources WHERE id = ?").bind(id).execute(&self.pool).await?;
        Ok(())
    }

    /// Saves all of the records or none.
    pub async fn save_records(&self, source_id: Id, records: &[KnowledgeRecord]) -> Result<()> {
        let mut transaction = self.write().await?;
        for record in records {
            let save = query("INSERT OR REPLACE INTO knowledge_records VALUES (?, ?, ?)");
            save.bind(key(record.id))
                .bind(source_id)
                .bind(Json(record))
                .execute(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(())
    }

    pub async fn remove_record(&self, id: Id) -> Result<()> {
        query("DELETE FROM knowledge_records WHERE id = ?").bind(id).execute(&self.pool).await?;
        Ok(())
    }
}
