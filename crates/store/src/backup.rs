//! Copies of the whole database, and putting one back.

use std::path::Path;

use sotto_protocol::{Error, ErrorCode};
use sqlx::{AssertSqlSafe, Connection, query, query_scalar};

use crate::{Result, Store};

impl Store {
    /// `path` must not exist yet.
    pub async fn copy_to(&self, path: &Path) -> Result<()> {
        query("VACUUM INTO ?").bind(path.to_string_lossy()).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn check_integrity(&self) -> Result<()> {
        let verdict: String = query_scalar("PRAGMA quick_check(1)").fetch_one(&self.pool).await?;
        Ok((verdict == "ok")
            .then_some(())
            .ok_or_else(|| Error::new(ErrorCode::Damaged, "The library's database is damaged."))?)
    }

    pub async fn close(self) {
        self.pool.close().await;
    }

    /// Replaces every row with those of another library, in one transaction. That one is first
    /// brought up to date, so it must be a copy.
    pub async fn replace_with(&self, path: &Path) -> Result<()> {
        let other = Self::open(path).await?;
        other.check_integrity().await?;
        other.close().await;
        // The connection is not given back to the pool, so the attachment ends with it.
        let mut connection = self.pool.acquire().await?.detach();
        query("ATTACH ? AS other").bind(path.to_string_lossy()).execute(&mut connection).await?;
        let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
        query("PRAGMA defer_foreign_keys = on").execute(&mut *transaction).await?;
        let tables: Vec<(String, String)> = sqlx::query_as(
            "SELECT t.name, group_concat('\"' || c.name || '\"') FROM pragma_table_list t, pragma_table_xinfo(t.name, 'main') c
             WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT GLOB '*sql*' AND NOT c.hidden GROUP BY t.name",
        ).fetch_all(&mut *transaction).await?;
        let emptying = tables.iter().map(|(table, _)| format!("DELETE FROM main.{table}"));
        let filling = tables.iter().map(|(table, columns)| {
            format!("INSERT INTO main.{table} ({columns}) SELECT {columns} FROM other.{table}")
        });
        for statement in emptying.chain(filling).collect::<Vec<_>>() {
            // The names are those of this library's own schema, never the other file's.
            query(AssertSqlSafe(statement)).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        connection.close().await?;
        self.erase_deleted().await
    }
}
