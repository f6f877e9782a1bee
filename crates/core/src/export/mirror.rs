//! Keeps a Markdown copy of each finished meeting in a folder of the user's. A file that they
//! have edited, renamed or removed there is theirs, and is never written again.

use std::path::PathBuf;

use sotto_protocol::*;
use sotto_providers::sha256;

use super::{outline, write_bytes};
use crate::Core;

impl Core {
    /// A failure is shown, but is never the failure of whatever changed the meeting.
    pub(crate) async fn mirror(&self, meeting_id: Id) {
        if let Err(error) = self.try_mirror(meeting_id).await {
            self.report(error.remedy("Check the Markdown folder in Settings, under Storage."));
        }
    }

    async fn try_mirror(&self, id: Id) -> Result<()> {
        let (folder, meeting) = (
            PathBuf::from(self.store.settings().await?.markdown_folder),
            self.store.meeting(id).await?,
        );
        if folder.as_os_str().is_empty() || meeting.status != MeetingStatus::Completed {
            return Ok(());
        }
        let earlier =
            self.store.mirrored(id).await?.map(|(path, hash)| (PathBuf::from(path), hash));
        let path = match earlier.filter(|(path, _)| path.parent() == Some(&folder)) {
            Some((path, hash)) if sha256(&path).is_ok_and(|now| now == hash) => path,
            Some(_) => return Ok(()),
            None => {
                let stem = format!(
                    "{} {}",
                    outline::started(&meeting, "%Y-%m-%d"),
                    file_stem(&meeting.plan.title)
                );
                let names = std::iter::once(format!("{stem}.md"))
                    .chain((2..).map(|number| format!("{stem} {number}.md")));
                names.map(|name| folder.join(name)).find(|path| !path.exists()).unwrap_or_default()
            }
        };
        write_bytes(&path, &self.render(id, ExportFormat::Md).await?)?;
        let hash = sha256(&path)
            .context(ErrorCode::Storage, "The Markdown copy could not be read back")?;
        Ok(self.store.set_mirrored(id, &path.to_string_lossy(), &hash).await?)
    }
}
