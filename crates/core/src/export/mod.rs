//! A meeting in the formats of the user's other tools. In all of them, text stays text.

mod audio;
mod email;
mod mirror;
mod outline;
mod pages;
mod sheets;
mod subtitles;

use std::path::Path;

use sotto_protocol::*;

use crate::paths::create_private;
use crate::{Core, blocking};

impl Core {
    /// Every format but audio, which may be too large to hold.
    pub async fn render(&self, meeting_id: Id, format: ExportFormat) -> Result<Vec<u8>> {
        let detail = self.handle(GetMeeting { id: meeting_id }).await?;
        if format == ExportFormat::Pdf {
            return self.review_record(meeting_id).await;
        }
        const ATTEMPT: &str = "The export could not be made";
        blocking(move || {
            Ok(match format {
                ExportFormat::Md => pages::markdown(&outline::of(&detail)).into(),
                ExportFormat::Txt => pages::text(&outline::of(&detail)).into(),
                ExportFormat::Html => pages::html(&outline::of(&detail)).into(),
                ExportFormat::Docx => {
                    pages::docx(&outline::of(&detail)).context(ErrorCode::Internal, ATTEMPT)?
                }
                ExportFormat::Srt => subtitles::srt(&detail.entries).into(),
                ExportFormat::Vtt => subtitles::vtt(&detail.entries).into(),
                ExportFormat::Json => {
                    serde_json::to_vec_pretty(&detail).context(ErrorCode::Internal, ATTEMPT)?
                }
                ExportFormat::Csv => sheets::csv(&detail).context(ErrorCode::Internal, ATTEMPT)?,
                ExportFormat::Xlsx => {
                    sheets::xlsx(&detail).context(ErrorCode::Internal, ATTEMPT)?
                }
                ExportFormat::Opus | ExportFormat::Wav | ExportFormat::Pdf => {
                    return Err(Error::invalid("Audio is only exported to a file."));
                }
            })
        })
        .await
    }
}

/// Has `write` make a file beside `path`, and only then puts it in its place, so that a failure
/// leaves whatever was there. A new file is private, and an old one keeps its permissions.
pub(crate) fn write_whole(path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let attempt = format!("{} could not be written", path.display());
    let path = path.canonicalize().unwrap_or(path.into());
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let scratch = tempfile::tempdir_in(folder)
        .map_err(|error| error.kind())
        .context(ErrorCode::Storage, &attempt)?;
    let part = scratch.path().join("private/part");
    create_private(&scratch.path().join("private"))?;
    write(&part)?;
    let permissions = std::fs::metadata(&path).map(|old| old.permissions());
    #[cfg(unix)]
    let permissions: std::io::Result<_> =
        permissions.or(Ok(std::os::unix::fs::PermissionsExt::from_mode(0o600)));
    // Some drives, such as a FAT stick, have no permissions to set.
    let _ = permissions.and_then(|permissions| std::fs::set_permissions(&part, permissions));
    std::fs::rename(part, path).context(ErrorCode::Storage, attempt)
}

fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = |to: &Path| {
        std::fs::write(to, bytes)
            .context(ErrorCode::Storage, format!("{} could not be written", path.display()))
    };
    // A device or a pipe must be written to, not replaced.
    if std::fs::metadata(path).is_ok_and(|about| !about.is_file()) {
        write(path)
    } else {
        write_whole(path, write)
    }
}

impl Handle<Export> for Core {
    async fn handle(&self, Export { meeting_id, format, path }: Export) -> Result<()> {
        if format.is_audio() {
            let mix = self.mix(meeting_id, 0).await?;
            return blocking(move || write_whole(&path, |to| audio::write(mix, format, to))).await;
        }
        write_bytes(&path, &self.render(meeting_id, format).await?)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_new_file_is_private_and_an_old_one_keeps_its_permissions_and_links() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        let mode = || std::fs::metadata(&file).unwrap().permissions().mode() & 0o777;
        write_bytes(&file, b"first").unwrap();
        assert_eq!(mode(), 0o600);
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write_bytes(&link, b"second").unwrap();
        assert_eq!((mode(), std::fs::read(&file).unwrap()), (0o640, b"second".into()));
    }
}
