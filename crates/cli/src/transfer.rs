//! Meetings in and out of the library.

use std::path::PathBuf;

use sotto_core::Core;
use sotto_protocol::*;

use crate::output::{self, say};

/// Whether every file could be imported. One that cannot does not stop the others.
pub async fn import(core: &Core, files: Vec<PathBuf>) -> bool {
    core.expect_files(&files);
    let mut all_imported = true;
    for path in files {
        let outcome = import_one(core, path).await.inspect_err(output::complain);
        all_imported &= outcome.is_ok();
        if outcome.is_err_and(|error| error.code == ErrorCode::Cancelled) {
            break;
        }
    }
    all_imported
}

async fn import_one(core: &Core, path: PathBuf) -> Result<()> {
    let mut events = core.subscribe();
    let id = core.handle(ImportFile { path }).await?;
    if output::following(core, async {
        core.settle().await;
        Ok(())
    })
    .await
    .is_err()
    {
        core.handle(CancelJob { meeting_id: id }).await?;
        core.settle().await;
        return Err(Error::cancelled());
    }
    let failure = std::iter::from_fn(|| (!events.is_empty()).then(|| events.try_recv()))
        .flatten()
        .find_map(|sent| match sent.event {
            Event::JobFailed { error } => Some(error),
            _ => None,
        });
    let meeting = core
        .handle(GetMeeting { id })
        .await
        .map_err(|gone| failure.clone().unwrap_or(gone))?
        .background
        .meeting;
    meeting.wrap_up.warning.iter().for_each(output::warn);
    failure.inspect(|error| {
        output::warn(&format!("The audio is saved, but not all of it is transcribed. {error}"))
    });
    say(id);
    Ok(())
}

pub async fn export(
    core: &Core,
    meeting_id: Id,
    format: &str,
    output: Option<PathBuf>,
) -> Result<()> {
    let format = format.trim_start_matches('.');
    if format.eq_ignore_ascii_case("email") {
        return core.handle(DraftEmail { meeting_id }).await.and_then(|draft| match output {
            Some(path) => std::fs::write(path, draft)
                .context(ErrorCode::Storage, "The draft could not be written"),
            None => {
                say(output::plain(&draft));
                Ok(())
            }
        });
    }
    let format = format.parse().map_err(|_| {
        let known: Vec<_> = ExportFormat::ALL.iter().map(|format| format.key()).collect();
        Error::invalid(format!("\"{format}\" is not a format that Sotto writes."))
            .remedy(format!("There are {}, and email.", known.join(", ")))
    })?;
    if let Some(path) = output {
        return core.handle(Export { meeting_id, format, path }).await;
    }
    const ATTEMPT: &str = "The export could not be written";
    let folder = tempfile::tempdir().context(ErrorCode::Storage, ATTEMPT)?;
    let path = folder.path().join("export");
    core.handle(Export { meeting_id, format, path: path.clone() }).await?;
    // Gone as soon as it is open, so that Ctrl-C at a waiting pipe leaves no copy.
    let file = std::fs::File::open(path);
    drop(folder);
    match file.and_then(|mut file| std::io::copy(&mut file, &mut std::io::stdout())) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        copied => copied.map(drop).context(ErrorCode::Storage, ATTEMPT),
    }
}

pub async fn restore(core: &Core, path: PathBuf, yes: bool) -> Result<()> {
    let unconfirmed = |error: Error| {
        if error.code == ErrorCode::Unconfirmed {
            error.remedy("Add --yes to go ahead.")
        } else {
            error
        }
    };
    core.handle(RestoreLibrary { path, confirmed: yes }).await.map_err(unconfirmed)
}

pub async fn storage(core: &Core, json: bool) -> Result<()> {
    match core.handle(GetStorage {}).await? {
        storage if json => output::json(&storage),
        Storage { folder, database_bytes, backup_bytes, recordings } => {
            say(format!(
                "{folder}\n{:>8}  database\n{:>8}  automatic backups",
                byte_size(database_bytes),
                byte_size(backup_bytes)
            ));
            recordings.iter().for_each(|(id, bytes)| {
                say(format!("{:>8}  audio of meeting {id}", byte_size(*bytes)))
            });
        }
    }
    Ok(())
}
