//! Settings, agent configuration and endpoints.

use serde_json::{Map, Value};
use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::types::Json;
use sqlx::{query, query_as};

use crate::{Result, Store, json};

impl Store {
    pub async fn settings(&self) -> Result<Settings> {
        let rows: Vec<(String, Json<Value>)> =
            query_as("SELECT * FROM settings").fetch_all(&self.pool).await?;
        let values: Map<_, _> = rows.into_iter().map(|(key, value)| (key, value.0)).collect();
        Ok(serde_json::from_value(values.into())
            .context(ErrorCode::Storage, "The settings are damaged")?)
    }

    /// One key at a time, so that two programs changing different settings both succeed.
    pub async fn set_setting(&self, key: &str, value: &Value) -> Result<()> {
        let save = query("INSERT OR REPLACE INTO settings VALUES (?, ?)");
        save.bind(key).bind(Json(value)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn record(&self, key: &str) -> Result<Option<Value>> {
        let select = query("SELECT value_json FROM records WHERE key = ?").bind(key);
        Ok(select
            .try_map(|row: SqliteRow| json(&row, "value_json"))
            .fetch_optional(&self.pool)
            .await?)
    }

    pub async fn set_record(
        &self,
        key: &str,
        value: &(impl serde::Serialize + Sync),
    ) -> Result<()> {
        query("INSERT OR REPLACE INTO records VALUES (?, ?)")
            .bind(key)
            .bind(Json(value))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// The agents that have been configured. The others are at their defaults.
    pub async fn agents(&self) -> Result<Vec<AgentConfig>> {
        let select = query("SELECT config_json FROM agents");
        Ok(select.try_map(|row: SqliteRow| json(&row, "config_json")).fetch_all(&self.pool).await?)
    }

    pub async fn save_agent(&self, config: &AgentConfig) -> Result<()> {
        let save = query("INSERT OR REPLACE INTO agents VALUES (?, ?)");
        save.bind(config.agent.key()).bind(Json(config)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn endpoints(&self) -> Result<Vec<Endpoint>> {
        let rows: Vec<(String, String)> =
            query_as("SELECT name, url FROM endpoints").fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(name, url)| Endpoint { name, url }).collect())
    }

    pub async fn save_endpoint(&self, endpoint: &Endpoint) -> Result<()> {
        let save = query("INSERT OR REPLACE INTO endpoints VALUES (?, ?)");
        save.bind(&endpoint.name).bind(&endpoint.url).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn remove_endpoint(&self, name: &str) -> Result<()> {
        query("DELETE FROM endpoints WHERE name = ?").bind(name).execute(&self.pool).await?;
        Ok(())
    }
}
