//! Full-text search over everything said and written.

use sotto_protocol::*;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection, query};

use crate::terms::{Terms, indexed};
use crate::{Result, Store, named};

const MOST_HITS: usize = 100;

/// Empty text takes the passage out of the index.
pub(crate) async fn index_passage(
    database: &mut SqliteConnection,
    meeting_id: Id,
    kind: HitKind,
    source_id: Id,
    text: &str,
) -> Result<()> {
    for statement in [
        "DELETE FROM passages WHERE meeting_id = ?1 AND kind = ?2 AND source_id = ?3",
        "INSERT INTO passages SELECT NULL, ?1, ?2, ?3, ?4, ?5 WHERE ?4 != ''",
    ] {
        query(statement)
            .bind(meeting_id)
            .bind(kind.key())
            .bind(source_id)
            .bind(text.trim())
            .bind(indexed(text))
            .execute(&mut *database)
            .await?;
    }
    Ok(())
}

macro_rules! wanted_meetings {
    () => {
        "WITH people AS (SELECT id, meeting_id FROM speakers WHERE id IN (SELECT value FROM json_each(?2))),
         wanted AS MATERIALIZED (SELECT id FROM meetings WHERE started_at >= ?3 AND started_at < ?4
             AND (?5 IS NULL OR plan_json ->> 'meeting_type' = ?5)
             AND (?6 = '' OR plan_json ->> 'group' = ?6 COLLATE NOCASE)
             AND (?2 IS NULL OR id IN (SELECT meeting_id FROM people))) "
    };
}

const IN_TRANSCRIPTS: &str = concat!(
    wanted_meetings!(),
    "SELECT entries.meeting_id, plan_json ->> 'title', started_at, 'transcript' AS kind, entries.id,
         start_seconds, name, entries.text
     FROM entry_index CROSS JOIN entries ON entries.id = entry_index.rowid & 0xffffffff
         CROSS JOIN speakers ON speakers.id = speaker_id CROSS JOIN meetings ON meetings.id = entries.meeting_id
     WHERE entry_index MATCH ?1 AND entry_index.rowid >> 32 IN wanted
         AND entry_index.rowid >= (SELECT min(id) << 32 FROM wanted)
         AND entry_index.rowid < (SELECT max(id) + 1 << 32 FROM wanted)
         AND (?2 IS NULL OR +speaker_id IN (SELECT id FROM people))
     ORDER BY entry_index.rowid DESC LIMIT ?7"
);

const IN_PASSAGES: &str = concat!(
    wanted_meetings!(),
    "SELECT meeting_id, plan_json ->> 'title', started_at, kind, source_id,
         CASE kind WHEN 'note' THEN (SELECT seconds FROM notes WHERE id = source_id) END, '', passages.text
     FROM passage_index CROSS JOIN passages ON passages.id = passage_index.rowid & 0xffffffff
         CROSS JOIN meetings ON meetings.id = meeting_id
     WHERE passage_index MATCH ?1 AND passage_index.rowid >> 32 IN wanted
     ORDER BY passage_index.rowid DESC LIMIT ?7"
);

impl Store {
    /// The hits in the meetings last added, grouped by meeting.
    pub async fn search(&self, wanted: &Query) -> Result<Vec<Hit>> {
        let (terms, mut hits) = (Terms::of(&wanted.text), Vec::new());
        let Some(expression) = terms.expression() else { return Ok(hits) };
        let people = self.people_named(&wanted.person).await?.map(sqlx::types::Json);
        let hit = |row: SqliteRow| {
            let (snippet, matches) = terms.snippet(row.try_get(7)?);
            Ok(Hit {
                meeting_id: row.try_get(0)?,
                title: row.try_get(1)?,
                started_at: row.try_get(2)?,
                kind: named(&row, "kind")?,
                id: row.try_get(4)?,
                seconds: row.try_get(5)?,
                speaker: row.try_get(6)?,
                snippet,
                matches,
            })
        };
        for statement in [IN_PASSAGES, IN_TRANSCRIPTS] {
            let select = query(statement)
                .bind(&expression)
                .bind(&people)
                .bind(wanted.from.unwrap_or(Timestamp::MIN))
                .bind(wanted.until.unwrap_or(Timestamp::MAX));
            let select = select
                .bind(wanted.meeting_type.map(MeetingType::key))
                .bind(wanted.group.trim())
                .bind(MOST_HITS as i64);
            hits.extend(select.try_map(hit).fetch_all(&self.pool).await?);
        }
        hits.sort_by_key(|hit| {
            (
                std::cmp::Reverse((hit.started_at, hit.meeting_id)),
                hit.kind,
                hit.seconds.map(samples_in),
            )
        });
        hits.truncate(MOST_HITS);
        Ok(hits)
    }

    /// None when nobody is asked for. SQL's own comparisons know only the letters of English.
    async fn people_named(&self, name: &str) -> Result<Option<Vec<Id>>> {
        let terms = Terms::of(name);
        if terms.expression().is_none() {
            return Ok(None);
        }
        let all: Vec<(String, sqlx::types::Json<Vec<Id>>)> =
            sqlx::query_as("SELECT name, json_group_array(id) FROM speakers GROUP BY name")
                .fetch_all(&self.pool)
                .await?;
        Ok(Some(
            all.into_iter()
                .filter(|(name, _)| terms.all_in(name))
                .flat_map(|(_, ids)| ids.0)
                .collect(),
        ))
    }

    /// From each meeting's briefing, or from its cards if it has none. The newest meeting first.
    pub async fn open_actions(&self) -> Result<Vec<Action>> {
        let select = query(
            "WITH briefed AS MATERIALIZED (
                 SELECT meeting_id, coalesce(briefing_json -> '$.sections.action_plan', '[]') AS plan FROM syntheses
                 WHERE briefing_json ->> 'status' IN ('completed', 'partial'))
             SELECT meeting_id, place, card, text, coalesce(owner, '') FROM (
                 SELECT meeting_id, key AS place, NULL AS card,
                     coalesce(nullif(value ->> 'title', ''), value ->> 'summary') AS text,
                     coalesce((SELECT name FROM speakers WHERE id = value ->> 'owner_id'), value ->> 'owner') AS owner
                 FROM briefed, json_each(plan) WHERE value ->> 'status' IS NOT 'done'
                 UNION ALL
                 SELECT meeting_id, NULL, id, insight_json ->> 'text', NULL FROM insights
                 WHERE insight_json ->> 'item_type' = 'action_item' AND meeting_id NOT IN (SELECT meeting_id FROM briefed)
                     AND NOT insight_json ->> 'dismissed' AND NOT insight_json ->> 'answered'
             ) JOIN meetings ON meetings.id = meeting_id ORDER BY started_at DESC, meeting_id, place, card",
        );
        let action = |row: SqliteRow| {
            let place = row.try_get::<Option<i64>, _>(1)?.unwrap_or(0) as usize;
            let source = row
                .try_get::<Option<Id>, _>(2)?
                .map_or(ActionSource::Briefing(place), ActionSource::Insight);
            Ok(Action {
                meeting_id: row.try_get(0)?,
                source,
                text: row.try_get(3)?,
                owner: row.try_get(4)?,
            })
        };
        Ok(select.try_map(action).fetch_all(&self.pool).await?)
    }
}
