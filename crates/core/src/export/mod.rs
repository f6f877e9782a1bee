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
/// leaves whatever was there.
pub(crate) fn write_whole(path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let attempt = format!("{} could not be written", path.display());
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let scratch = tempfile::tempdir_in(folder)
        .map_err(|error| error.kind())
        .context(ErrorCode::Storage, &attempt)?;
    write(&scratch.path().join("part"))?;
    std::fs::rename(scratch.path().join("part"), path).context(ErrorCode::Storage, attempt)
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
