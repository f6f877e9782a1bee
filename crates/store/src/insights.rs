use sotto_protocol::{HitKind, Id, Insight};
use sqlx::sqlite::SqliteRow;
use sqlx::types::Json;
use sqlx::{Row, SqliteExecutor, query};

use crate::search::index_passage;
use crate::{Result, Store, json, key};

/// An insight that was added or changed.
pub struct Revision {
    pub before: Option<Insight>,
    pub after: Insight,
}

async fn select(database: impl SqliteExecutor<'_>, meeting_id: Id) -> Result<Vec<Insight>> {
    let insight = |row: SqliteRow| {
        Ok(Insight { id: row.try_get("id")?, meeting_id, ..json(&row, "insight_json")? })
    };
    let select = query("SELECT * FROM insights WHERE meeting_id = ? ORDER BY id").bind(meeting_id);
    Ok(select.try_map(insight).fetch_all(database).await?)
}

fn searchable(card: &Insight) -> String {
    let parts = [
        &card.text,
        &card.rationale,
        &card.response_now,
        &card.answer_summary,
        &card.offering_match,
    ];
    parts
        .into_iter()
        .filter(|part| !part.is_empty() && !card.dismissed)
        .map(|part| format!("{part}\n"))
        .collect()
}

impl Store {
    /// A meeting's insights in the order they were made.
    pub async fn insights(&self, meeting_id: Id) -> Result<Vec<Insight>> {
        select(&self.pool, meeting_id).await
    }

    /// Lets `change` edit a meeting's insights and append new ones, then saves the difference.
    ///
    /// It all happens in one transaction, so an agent can never undo a star given meanwhile.
    pub async fn revise_insights<T>(
        &self,
        meeting_id: Id,
        change: impl FnOnce(&mut Vec<Insight>) -> T,
    ) -> Result<(T, Vec<Revision>)> {
        let mut transaction = self.write().await?;
        let earlier = select(&mut *transaction, meeting_id).await?;
        let mut insights = earlier.clone();
        let result = change(&mut insights);

        let (mut earlier, mut revisions) = (earlier.into_iter(), Vec::new());
        for mut after in insights {
            let before = earlier.next();
            if before.as_ref() != Some(&after) {
                let save = query("INSERT OR REPLACE INTO insights VALUES (?, ?, ?)");
                let save = save.bind(key(after.id)).bind(meeting_id).bind(Json(&after));
                after.id = save.execute(&mut *transaction).await?.last_insert_rowid();
                after.meeting_id = meeting_id;
                if before.as_ref().is_none_or(|before| searchable(before) != searchable(&after)) {
                    index_passage(
                        &mut transaction,
                        meeting_id,
                        HitKind::Insight,
                        after.id,
                        &searchable(&after),
                    )
                    .await?;
                }
                revisions.push(Revision { before, after });
            }
        }
        transaction.commit().await?;
        Ok((result, revisions))
    }
}
