//! Document reviews. Everything here is pure: time is passed in, and work for a model is handed
//! out as a [`Task`] whose result is handed back. Only `lettering` looks outside, for the
//! machine's fonts.
//!
//! Each layer uses only those listed before it: `words`, `canvas`, `document`, `retrieval`,
//! `intent`, `ledger`, `room`, `prompts`, `record`.

mod canvas;
mod document;
mod intent;
mod ledger;
mod lettering;
pub mod prompts;
mod record;
mod retrieval;
mod room;
mod words;

pub use document::{Paragraph, Source, render_page};
pub use intent::section_asked_about;
pub use ledger::Extract;
pub use record::write_record;
pub use retrieval::{Fact, Index, leans_on_earlier_talk};
pub use room::{Cue, Now, Room, Spoken, Task, Voice};

#[cfg(test)]
mod tests {
    use std::path::Path;

    const LAYERS: [&str; 9] = [
        "words",
        "canvas",
        "document",
        "retrieval",
        "intent",
        "ledger",
        "room",
        "prompts",
        "record",
    ];

    fn sources(path: &Path) -> String {
        match std::fs::read_dir(path) {
            Ok(folder) => folder.map(|file| sources(&file.unwrap().path())).collect(),
            Err(_) => std::fs::read_to_string(path.with_extension("rs")).unwrap(),
        }
    }

    #[test]
    fn layers_depend_only_downward_and_on_no_clock_file_or_thread() {
        for (index, layer) in LAYERS.iter().enumerate() {
            let code = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer));
            let above = LAYERS[index + 1..].iter().map(|higher| format!("crate::{higher}"));
            for forbidden in above.chain(
                ["crate::{", "std::time", "std::fs", "std::net", "std::thread"].map(String::from),
            ) {
                assert!(!code.contains(&forbidden), "{layer} uses {forbidden}");
            }
        }
    }
}
