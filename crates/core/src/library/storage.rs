//! What the library takes up, and removing things from it for good.

use std::path::{Path, PathBuf};

use sotto_protocol::*;
use sotto_store::Store;

use super::recovery::automatic_backups;
use crate::Core;

fn bytes_of(path: &Path) -> u64 {
    std::fs::metadata(path).map_or(0, |about| about.len())
}

impl Handle<GetStorage> for Core {
    async fn handle(&self, _: GetStorage) -> Result<Storage> {
        let audio = |id: Id| {
            Track::BOTH.iter().map(|track| bytes_of(&self.paths.recording(id, *track))).sum()
        };
        let mut recordings: Vec<(Id, u64)> = self
            .store
            .meetings()
            .await?
            .iter()
            .map(|meeting| (meeting.id, audio(meeting.id)))
            .filter(|(_, bytes)| *bytes > 0)
            .collect();
        recordings.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
        Ok(Storage {
            folder: self.paths.home.display().to_string(),
            database_bytes: bytes_of(&self.paths.database()),
            backup_bytes: automatic_backups(&self.paths).iter().map(|path| bytes_of(path)).sum(),
            recordings,
        })
    }
}

impl Handle<DeleteMeeting> for Core {
    async fn handle(&self, DeleteMeeting { id }: DeleteMeeting) -> Result<()> {
        self.store.meeting(id).await?;
        let _claim = self.paths.claim_now(id)?;
        self.unload_review(id).await;
        let _room = self.paths.claim_room(id)?;
        self.erase_meeting(id).await
    }
}

impl Core {
    /// Only the holder of the meeting's claim may call this.
    pub(crate) async fn erase_meeting(&self, id: Id) -> Result<()> {
        self.handle(StopPlayback {}).await?;
        // The audio goes first, since the rest needs room on the disk. The row goes last: a row
        // without the rest can be deleted again, but not the other way.
        match std::fs::remove_dir_all(self.paths.meeting(id)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            removed => removed.context(ErrorCode::Storage, "The recording could not be deleted")?,
        }
        self.erase_from_backups(|backup| async move { backup.delete_meeting(id).await }).await?;
        self.store.delete_meeting(id).await?;
        self.undo.lock().take();
        self.events.emit(Event::MeetingDeleted { meeting_id: id });
        Ok(())
    }

    pub(crate) async fn erase_from_backups<
        F: Future<Output = Result<(), sotto_store::StoreError>>,
    >(
        &self,
        erase: impl Fn(Store) -> F,
    ) -> Result<()> {
        let _no_new_backup = self.paths.lock_backups().await?;
        let (paths, erase) = (automatic_backups(&self.paths), &erase);
        let clear = |path: PathBuf| async move {
            let backup = Store::open(&path).await?;
            let erased = erase(backup.clone()).await;
            backup.close().await;
            erased
        };
        let outcomes = futures::future::join_all(paths.clone().into_iter().map(clear)).await;
        for (path, erased) in paths.iter().zip(outcomes) {
            // A backup that cannot be changed must not keep what the user has deleted.
            if erased.is_err() {
                std::fs::remove_file(path)
                    .context(ErrorCode::Storage, "An automatic backup could not be cleared")?;
            }
        }
        Ok(())
    }

    /// Removes recordings older than the retention period. One that is not fully transcribed stays.
    pub(crate) async fn expire_audio(&self) -> Result<()> {
        let days = Timestamp::from(self.store.settings().await?.audio_retention_days);
        let limit = std::time::Duration::from_secs(days as u64 * 86_400);
        for meeting in self
            .store
            .meetings()
            .await?
            .into_iter()
            .filter(|meeting| days > 0 && meeting.has_audio && !meeting.has_work_left())
        {
            // By the files and not by the meeting's date, which for an import may be years ago.
            let files = Track::BOTH.map(|track| self.paths.recording(meeting.id, track));
            let age = files
                .iter()
                .filter_map(|file| std::fs::metadata(file).ok()?.modified().ok())
                .max()
                .and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > limit)
                && let Some(_claim) = self.paths.claim(meeting.id)?
            {
                files
                    .iter()
                    .filter(|file| file.exists())
                    .try_for_each(std::fs::remove_file)
                    .context(ErrorCode::Storage, "An old recording could not be deleted")?;
                self.store.forget_tracks(meeting.id).await?;
                self.announce_meeting(meeting.id).await?;
            }
        }
        Ok(())
    }
}

impl Handle<Tidy> for Core {
    async fn handle(&self, _: Tidy) -> Result<()> {
        self.expire_audio().await.and(self.back_up_daily().await)
    }
}
