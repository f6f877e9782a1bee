//! The file that marks a converted model as whole, and lets damage be found later.

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sotto_providers::sha256;

const NAME: &str = "installed.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Stamp {
    pub id: String,
    pub converter_version: u32,
    pub files: Vec<StampedFile>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StampedFile {
    pub name: String,
    pub bytes: u64,
    modified: SystemTime,
    sha256: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scrutiny {
    /// Reads only files that were touched since they were stamped.
    Changed,
    Everything,
}

impl Stamp {
    pub fn write(folder: &Path, id: &str, converter_version: u32) -> std::io::Result<()> {
        let files = std::fs::read_dir(folder)?.map(|file| {
            let file = file?;
            let (name, about) = (file.file_name().to_string_lossy().into(), file.metadata()?);
            Ok(StampedFile {
                name,
                bytes: about.len(),
                modified: about.modified()?,
                sha256: sha256(&file.path())?,
            })
        });
        let stamp = Self {
            id: id.into(),
            converter_version,
            files: files.collect::<std::io::Result<_>>()?,
        };
        std::fs::write(folder.join(NAME), serde_json::to_vec_pretty(&stamp)?)
    }

    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(NAME)).ok()?).ok()
    }

    /// When the model in `folder` was installed, if it was.
    pub fn time(folder: &Path) -> Option<SystemTime> {
        std::fs::metadata(folder.join(NAME)).ok()?.modified().ok()
    }

    /// The first file that is not as it was stamped.
    pub fn damaged_file(&self, folder: &Path, scrutiny: Scrutiny) -> Option<&str> {
        let is_whole = |file: &&StampedFile| {
            let path = folder.join(&file.name);
            let Some(about) =
                std::fs::metadata(&path).ok().filter(|about| about.len() == file.bytes)
            else {
                return false;
            };
            let untouched = scrutiny == Scrutiny::Changed
                && about.modified().is_ok_and(|time| time == file.modified);
            untouched || sha256(&path).is_ok_and(|hash| hash == file.sha256)
        };
        self.files.iter().find(|file| !is_whole(file)).map(|file| file.name.as_str())
    }
}
