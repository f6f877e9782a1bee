//! The whole library as one ZIP file: the database and every recording.

use std::fs::File;
use std::path::Path;

use sotto_protocol::*;
use sotto_store::Store;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::export::write_whole;
use crate::paths::{Claim, create_private};
use crate::{Core, Paths, blocking};

const DATABASE: &str = "sotto.db";

fn member(id: Id, track: Track) -> String {
    format!("recordings/{id}/{track}.opus")
}

fn pack(paths: &Paths, database: &Path, ids: &[Id], target: &Path) -> zip::result::ZipResult<()> {
    let mut archive = ZipWriter::new(File::create(target)?);
    let recordings = ids
        .iter()
        .flat_map(|id| Track::BOTH.map(|track| (member(*id, track), paths.recording(*id, track))));
    for (name, path) in std::iter::once((DATABASE.to_owned(), database.to_owned()))
        .chain(recordings)
        .filter(|(_, path)| path.exists())
    {
        let method =
            if name == DATABASE { CompressionMethod::Deflated } else { CompressionMethod::Stored };
        archive.start_file(
            name,
            SimpleFileOptions::default().compression_method(method).large_file(true),
        )?;
        std::io::copy(&mut File::open(path)?, &mut archive)?;
    }
    Ok(archive.finish()?.sync_all()?)
}

/// Takes only the members that a backup has, under names made here.
fn unpack(source: &Path, folder: &Path) -> zip::result::ZipResult<()> {
    let mut archive = ZipArchive::new(File::open(source)?)?;
    std::io::copy(&mut archive.by_name(DATABASE)?, &mut File::create(folder.join(DATABASE))?)?;
    let id_of = |name: &str| name.split('/').nth(1)?.parse::<Id>().ok();
    let ids: std::collections::BTreeSet<_> = (0..archive.len())
        .filter_map(|index| {
            id_of(
                &archive
                    .by_index_raw(index)
                    .ok()?
                    .enclosed_name()?
                    .to_string_lossy()
                    .replace('\\', "/"),
            )
        })
        .collect();
    for (id, track) in ids.into_iter().flat_map(|id| Track::BOTH.map(|track| (id, track))) {
        if let Ok(mut recording) = archive.by_name(&member(id, track)) {
            std::fs::create_dir_all(folder.join(format!("recordings/{id}")))?;
            std::io::copy(&mut recording, &mut File::create(folder.join(member(id, track)))?)?;
        }
    }
    Ok(())
}

impl Core {
    async fn workspace(&self) -> Result<(Claim, tempfile::TempDir)> {
        let alone = self.paths.lock_backups().await?;
        create_private(&self.paths.scratch())?;
        Ok((
            alone,
            tempfile::tempdir_in(self.paths.scratch())
                .context(ErrorCode::Storage, "The backup folder could not be written")?,
        ))
    }
}

impl Handle<BackUpLibrary> for Core {
    async fn handle(&self, BackUpLibrary { path }: BackUpLibrary) -> Result<()> {
        const ATTEMPT: &str = "The backup could not be written";
        let (_alone, scratch) = self.workspace().await?;
        let (database, paths) = (scratch.path().join(DATABASE), self.paths.clone());
        self.store.copy_to(&database).await?;
        let ids: Vec<_> = self.store.meetings().await?.iter().map(|meeting| meeting.id).collect();
        blocking(move || {
            write_whole(&path, |to| {
                pack(&paths, &database, &ids, to).context(ErrorCode::Storage, ATTEMPT)
            })
        })
        .await
    }
}

impl Handle<RestoreLibrary> for Core {
    async fn handle(&self, RestoreLibrary { path, confirmed }: RestoreLibrary) -> Result<()> {
        const ATTEMPT: &str = "The recordings could not be put in place";
        let meetings = self.store.meetings().await?;
        if !meetings.is_empty() && !confirmed {
            return Err(Error::new(
                ErrorCode::Unconfirmed,
                format!(
                    "Restoring erases the {} and the settings that are here now.",
                    counted(meetings.len(), "meeting")
                ),
            ));
        }
        let _no_new_call = self.call.lock().await;
        meetings.iter().try_for_each(|meeting| self.paths.claim_now(meeting.id).map(drop))?;
        let (_alone, scratch) = self.workspace().await?;
        let folder = scratch.path().to_owned();
        create_private(&folder.join("recordings"))?;
        blocking(move || {
            unpack(&path, &folder).context(
                ErrorCode::Unreadable,
                format!("{} is not a whole backup of Sotto", path.display()),
            )
        })
        .await?;

        self.handle(StopPlayback {}).await?;
        for review in meetings.iter().filter(|meeting| meeting.is_review) {
            self.unload_review(review.id).await;
            self.paths.claim_room(review.id)?;
        }
        let (now, restored) =
            (self.store.settings().await?, Store::open(&scratch.path().join(DATABASE)).await?);
        let then = restored.settings().await?;
        // An old backup must not quietly open what the user has closed since.
        restored
            .set_setting("privacy_first", &(now.privacy_first || then.privacy_first).into())
            .await?;
        restored.set_setting("mcp_allowed", &(now.mcp_allowed && then.mcp_allowed).into()).await?;
        restored.close().await;
        self.store.replace_with(&scratch.path().join(DATABASE)).await?;
        let _ = std::fs::rename(self.paths.recordings(), scratch.path().join("replaced"));
        std::fs::rename(scratch.path().join("recordings"), self.paths.recordings())
            .context(ErrorCode::Storage, ATTEMPT)?;
        // Their meetings have other ids, so deleting could no longer reach into them.
        let _ = std::fs::remove_dir_all(self.paths.backups());
        self.undo.lock().take();
        self.refresh().await?;
        self.events.emit(Event::LibraryReplaced);
        Ok(())
    }
}
