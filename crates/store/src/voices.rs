//! Voices that the user asked Sotto to remember. No other voiceprint is ever stored.

use sotto_protocol::{Id, RememberedVoice};
use sqlx::sqlite::SqliteRow;
use sqlx::types::Json;
use sqlx::{Row, query};

use crate::{Result, Store, json};

impl Store {
    /// Each voice with its print, by name.
    pub async fn voices(&self) -> Result<Vec<(RememberedVoice, Vec<f32>)>> {
        let voice = |row: SqliteRow| {
            let (id, name, model_id) =
                (row.try_get("id")?, row.try_get("name")?, row.try_get("model_id")?);
            Ok((RememberedVoice { id, name, model_id }, json(&row, "print_json")?))
        };
        Ok(query("SELECT * FROM voices ORDER BY name").try_map(voice).fetch_all(&self.pool).await?)
    }

    pub async fn remember_voice(&self, name: &str, model_id: &str, print: &[f32]) -> Result<()> {
        let save = query("INSERT OR REPLACE INTO voices VALUES (NULL, ?, ?, ?)");
        save.bind(name).bind(model_id).bind(Json(print)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn forget_voice(&self, id: Id) -> Result<()> {
        query("DELETE FROM voices WHERE id = ?").bind(id).execute(&self.pool).await?;
        self.erase_deleted().await
    }
}
