//! Gets ONNX Runtime for a source install, out of Microsoft's own Python package.

use std::path::Path;

use sotto_protocol::{Context, Error, ErrorCode, Result};
use tokio::process::Command;

use crate::registry::RUNTIME;

/// Puts the library at `target`. pip only fetches the package, through the user's own index and
/// proxy settings; no Python runs afterwards.
pub async fn install_runtime(target: &Path) -> Result<()> {
    let remedy =
        "Install Python with pip and try again, or set ORT_DYLIB_PATH to an ONNX Runtime library.";
    fetch(target).await.map_err(|error| error.remedy(remedy))
}

async fn fetch(target: &Path) -> Result<()> {
    const ATTEMPT: &str = "ONNX Runtime could not be installed";
    let unsupported =
        || Error::new(ErrorCode::Model, "Microsoft publishes no ONNX Runtime for this system.");
    let build = RUNTIME.for_this_machine().ok_or_else(unsupported)?;
    let folder = target.parent().unwrap_or(target);
    let work = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder));
    let work = work.context(ErrorCode::Storage, ATTEMPT)?;
    // The library inside is the same for every Python, so one is named to get a known file.
    let pip = Command::new(if cfg!(windows) { "py" } else { "python3" })
        .args([
            "-m",
            "pip",
            "download",
            "--quiet",
            "--no-deps",
            "--only-binary=:all:",
            "--python-version=3.12",
        ])
        .args([
            "--platform",
            &build.pip_platform,
            &format!("{}=={}", RUNTIME.package, RUNTIME.version),
            "--dest",
        ])
        .arg(work.path())
        .kill_on_drop(true)
        .output();
    let pip =
        pip.await.context(ErrorCode::Model, format!("{ATTEMPT}, because Python did not start"))?;
    let wheel = std::fs::read_dir(work.path()).into_iter().flatten().flatten().next();
    let complaint = String::from_utf8_lossy(&pip.stderr);
    let wheel = wheel
        .ok_or(complaint.lines().last().unwrap_or("pip failed"))
        .context(ErrorCode::Model, ATTEMPT)?;

    let library = work.path().join(&build.library);
    let unpack = || {
        let mut archive = zip::ZipArchive::new(std::fs::File::open(wheel.path())?)?;
        let mut inside = archive.by_name(&format!("onnxruntime/capi/{}", build.library))?;
        std::io::copy(&mut inside, &mut std::fs::File::create(&library)?)
    };
    unpack().context(ErrorCode::Model, ATTEMPT)?;
    crate::verify(&library, &build.sha256).await?;
    std::fs::rename(&library, target).context(ErrorCode::Storage, ATTEMPT)
}
