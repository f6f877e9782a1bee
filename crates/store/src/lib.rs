//! The database. This is the only crate with SQL.

mod background;
mod backup;
mod correction;
mod insights;
mod knowledge;
mod meetings;
mod reviews;
mod search;
mod settings;
mod terms;
#[cfg(test)]
mod tests;
mod transcript;
mod usage;
mod voices;

use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

pub use correction::{Correction, Transcript};
pub use insights::Revision;
pub use reviews::StoredReview;
use sotto_protocol::{Context, Error, ErrorCode, Id};
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteRow};
use sqlx::{Row, Sqlite, SqlitePool, Transaction};
pub use transcript::{Gap, Line, RecordedTrack};
pub use usage::UsageRow;

/// An [`Error`] that `?` can make from the database driver's.
#[derive(Debug)]
pub struct StoreError(Error);

type Result<T, E = StoreError> = std::result::Result<T, E>;

impl From<sqlx::Error> for StoreError {
    fn from(cause: sqlx::Error) -> Self {
        let database = cause.as_database_error();
        Self(match database {
            Some(cause) if cause.is_foreign_key_violation() => {
                Error::not_found("such meeting or source")
            }
            // SQLITE_CORRUPT and SQLITE_NOTADB, whatever their extended codes.
            Some(cause)
                if cause
                    .code()
                    .and_then(|code| code.parse::<u32>().ok())
                    .is_some_and(|code| matches!(code & 0xff, 11 | 26)) =>
            {
                Error::new(ErrorCode::Damaged, "The library's database is damaged.")
                    .remedy("`sotto doctor --repair` falls back on its latest automatic backup.")
            }
            _ => {
                let cause =
                    database.map_or_else(|| cause.to_string(), |cause| cause.message().into());
                Error::new(ErrorCode::Storage, format!("The library could not be used: {cause}."))
                    .remedy("Check that the disk has room and that the data folder can be written.")
            }
        })
    }
}

impl From<Error> for StoreError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        error.0
    }
}

#[derive(Clone)]
pub struct Store {
    pool: SqlitePool,
}

impl Store {
    pub async fn open(path: &Path) -> Result<Self> {
        // The window and the command line may start together, and only one may migrate.
        let opening = std::fs::File::create(path.with_extension("lock"))
            .and_then(|file| file.lock().map(|()| file))
            .context(ErrorCode::Storage, format!("{} could not be opened", path.display()))?;
        // SQLite gives its side files the database's permissions. The folder may be the user's own choice.
        #[cfg(unix)]
        if !path.exists() {
            let _ =
                std::os::unix::fs::OpenOptionsExt::mode(&mut std::fs::OpenOptions::new(), 0o600)
                    .create_new(true)
                    .write(true)
                    .open(path);
        }
        let options = SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            // Deleted text is overwritten, not left in free pages.
            .pragma("secure_delete", "on")
            // Up to 32 MB. Erasing a meeting's words from a large index reads the same pages again and again.
            .pragma("cache_size", "-32000")
            .busy_timeout(Duration::from_secs(20));
        let pool = SqlitePoolOptions::new().max_connections(4).connect_with(options).await?;
        match sqlx::migrate!("../../migrations").run(&pool).await {
            Err(MigrateError::VersionMissing(_)) => {
                let message = "This library was written by a newer version of Sotto.";
                Err(Error::new(ErrorCode::Storage, message).remedy("Update Sotto to open it."))
            }
            Err(MigrateError::Execute(cause)) => Err(StoreError::from(cause).into()),
            other => {
                other.context(ErrorCode::Storage, "The library could not be brought up to date")
            }
        }?;
        drop(opening);
        Ok(Self { pool })
    }

    /// Empties the write-ahead log, which still holds earlier copies of deleted pages.
    async fn erase_deleted(&self) -> Result<()> {
        sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await?;
        Ok(())
    }

    /// A transaction that holds the write lock from the start, so what it reads stays true.
    async fn write(&self) -> Result<Transaction<'static, Sqlite>> {
        Ok(self.pool.begin_with("BEGIN IMMEDIATE").await?)
    }
}

/// Reads a column that holds one of the protocol's named values.
fn named<T: FromStr>(row: &SqliteRow, column: &str) -> sqlx::Result<T> {
    let text: &str = row.try_get(column)?;
    text.parse().map_err(|_| sqlx::Error::Decode(format!("unknown {column} \"{text}\"").into()))
}

fn json<T: serde::de::DeserializeOwned>(row: &SqliteRow, column: &str) -> sqlx::Result<T> {
    Ok(row.try_get::<sqlx::types::Json<T>, _>(column)?.0)
}

/// Binds as NULL for an unsaved row, so that SQLite assigns the key.
fn key(id: Id) -> Option<Id> {
    (id != 0).then_some(id)
}
