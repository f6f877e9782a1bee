//! Automatic backups of the database, and falling back on one when it is damaged.

use std::path::PathBuf;

use sotto_audio::Recording;
use sotto_protocol::*;
use sotto_store::Store;

use crate::paths::create_private;
use crate::{Core, Paths};

const KEPT: usize = 3;

/// The oldest first.
pub(super) fn automatic_backups(paths: &Paths) -> Vec<PathBuf> {
    let files =
        std::fs::read_dir(paths.backups()).into_iter().flatten().flatten().map(|file| file.path());
    let mut backups: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "db")).collect();
    backups.sort();
    backups
}

/// A new database beside old recordings would give their ids to new calls, which would overwrite them.
fn has_vanished(paths: &Paths) -> bool {
    let has_recordings =
        std::fs::read_dir(paths.recordings()).is_ok_and(|mut all| all.next().is_some());
    !std::fs::metadata(paths.database()).is_ok_and(|about| about.len() > 0)
        && (has_recordings || !automatic_backups(paths).is_empty())
}

/// With a notice if the database was damaged or gone. What there is of it is set aside, never overwritten.
pub(crate) async fn open_store(paths: &Paths) -> Result<(Store, Option<Error>)> {
    let open = async || {
        if has_vanished(paths) {
            return Err(Error::new(ErrorCode::Damaged, "The library's database is gone."));
        }
        let store = Store::open(&paths.database()).await?;
        let readable =
            tokio::try_join!(store.settings(), store.endpoints(), store.newest_meeting());
        if readable.is_err() || (paths.damage_mark().exists() && paths.is_unused()) {
            store.clone().close().await;
            readable?;
            return Err(Error::new(ErrorCode::Damaged, ""));
        }
        Ok(store)
    };
    match open().await {
        // Another program would go on writing to the file that is set aside.
        Err(error) if error.code == ErrorCode::Damaged && !paths.is_unused() => {
            return Err(error.remedy("Quit every copy of Sotto, and start it again."));
        }
        Err(error) if error.code == ErrorCode::Damaged => {}
        opened => return opened.map(|store| (store, None)),
    }
    // A program that started at the same moment may have mended it by now.
    let _alone = paths.lock_backups().await?;
    if let Ok(store) = open().await {
        return Ok((store, None));
    }
    const ATTEMPT: &str = "The damaged library could not be set aside";
    let fate = if has_vanished(paths) { "gone" } else { "damaged" };
    let aside = paths
        .home
        .join(format!("damaged-{}", jiff::ZonedDateTime::now().strftime("%Y-%m-%d-%H%M%S%.3f")));
    create_private(&aside)?;
    // It stays until the end, so that a recovery which is cut short begins again.
    std::fs::write(paths.damage_mark(), "").context(ErrorCode::Storage, ATTEMPT)?;
    for name in ["sotto.db", "sotto.db-wal", "sotto.db-shm"]
        .into_iter()
        .filter(|name| paths.home.join(name).exists())
    {
        std::fs::rename(paths.home.join(name), aside.join(name))
            .context(ErrorCode::Storage, ATTEMPT)?;
    }
    let store = Store::open(&paths.database()).await?;
    let mut source = "there was no backup".to_owned();
    for backup in automatic_backups(paths).iter().rev() {
        if store.replace_with(backup).await.is_ok() {
            source = format!(
                "the backup of {} took its place",
                backup.file_stem().unwrap_or_default().display()
            );
            break;
        }
    }
    // The user may have closed these since the backup, and the recordings are about to be transcribed.
    store.set_setting("privacy_first", &true.into()).await?;
    store.set_setting("mcp_allowed", &false.into()).await?;
    adopt_recordings(paths, &store).await?;
    std::fs::remove_file(paths.damage_mark()).context(ErrorCode::Storage, ATTEMPT)?;
    let notice =
        Error::new(ErrorCode::Damaged, format!("The library's database was {fate}, and {source}."));
    Ok((
        store,
        Some(notice.remedy(format!(
            "Privacy First is on, and later calls are transcribed again from their recordings. What was left of it is in {}.",
            aside.display()
        ))),
    ))
}

/// Makes an interrupted meeting of each recording that the database knows nothing or too little of.
async fn adopt_recordings(paths: &Paths, store: &Store) -> Result<()> {
    let settings = store.settings().await?;
    let folders = std::fs::read_dir(paths.recordings()).into_iter().flatten().flatten();
    for id in folders.filter_map(|folder| folder.file_name().to_str()?.parse::<Id>().ok()) {
        let tracks: Vec<_> =
            Track::BOTH.into_iter().filter(|track| paths.recording(id, *track).exists()).collect();
        let seconds = tracks
            .iter()
            .map(|track| seconds_of(Recording::length(&paths.recording(id, *track)).unwrap_or(0)))
            .fold(0.0, f64::max);
        let is_whole = |known: Meeting| {
            known.status == MeetingStatus::Recording
                || (known.status == MeetingStatus::Completed && seconds < known.seconds + 1.0)
        };
        if tracks.is_empty() || store.meeting(id).await.is_ok_and(is_whole) {
            continue;
        }
        let written = std::fs::metadata(paths.recording(id, tracks[0]))
            .and_then(|about| about.modified())
            .ok()
            .and_then(|time| jiff::Timestamp::try_from(time).ok());
        let speakers: Vec<_> =
            tracks.iter().map(|track| crate::speakers::first_speaker(*track, &settings)).collect();
        store
            .reserve_meeting(
                id,
                &MeetingPlan { title: "Recovered recording".into(), ..MeetingPlan::default() },
            )
            .await?;
        store
            .begin_recording(
                id,
                &speakers,
                &settings.language,
                written.map_or(0, |time| time.as_millisecond()),
            )
            .await?;
    }
    Ok(())
}

impl Core {
    /// At most once a day, and only of a database that is whole.
    pub(crate) async fn back_up_daily(&self) -> Result<()> {
        const ATTEMPT: &str = "The automatic backup could not be written";
        let _alone = self.paths.lock_backups().await?;
        let today = self
            .paths
            .backups()
            .join(format!("{}.db", jiff::ZonedDateTime::now().strftime("%Y-%m-%d")));
        if today.exists() || self.store.newest_meeting().await?.is_none() {
            return Ok(());
        }
        self.check_database().await?;
        let unfinished = self.paths.backups().join("unfinished");
        let _ = std::fs::remove_file(&unfinished);
        self.store
            .copy_to(&unfinished)
            .await
            .inspect_err(|_| drop(std::fs::remove_file(&unfinished)))?;
        std::fs::rename(unfinished, today).context(ErrorCode::Storage, ATTEMPT)?;
        for old in automatic_backups(&self.paths).iter().rev().skip(KEPT) {
            let _ = std::fs::remove_file(old.with_extension("lock"));
            std::fs::remove_file(old).context(ErrorCode::Storage, ATTEMPT)?;
        }
        Ok(())
    }

    /// Reads the whole database. Damage is marked, so that the next start falls back on a backup.
    pub(crate) async fn check_database(&self) -> Result<()> {
        match self.store.check_integrity().await.map_err(Error::from) {
            Err(error) if error.code == ErrorCode::Damaged => {
                let _ = std::fs::write(self.paths.damage_mark(), "");
                Err(error.remedy("Start Sotto again, and it will use its latest automatic backup."))
            }
            checked => checked,
        }
    }
}
