use tracing::Level;
use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::Paths;

/// Keeps a week of logs in the data folder. Sotto logs codes and counts, never words or keys;
/// libraries make no such promise, so they are not logged at all.
pub fn start_logging(paths: &Paths) {
    let folder = paths.home.join("logs");
    let builder = RollingFileAppender::builder()
        .rotation(Rotation::DAILY)
        .filename_suffix("log")
        .max_log_files(7);
    if crate::paths::create_private(&folder).is_ok()
        && let Ok(file) = builder.build(folder)
    {
        // Reporting a failed write would panic if stderr were on the same full disk.
        let lines = tracing_subscriber::fmt::layer().with_writer(file).log_internal_errors(false);
        let _ = tracing_subscriber::registry()
            .with(lines)
            .with(Targets::new().with_target("sotto", Level::INFO))
            .try_init();
    }
}
