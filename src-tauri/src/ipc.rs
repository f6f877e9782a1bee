//! What the page may call.

use std::path::PathBuf;

use sotto_protocol::{Command, Context, ErrorCode, Result};
use tauri::{AppHandle, State};
use tauri_plugin_dialog::DialogExt;
use tauri_plugin_store::StoreExt;

use crate::Opened;

/// Both ways as JSON text, since each end is Rust and has no use for JavaScript objects.
#[tauri::command]
pub async fn command(opened: State<'_, Opened>, json: String) -> Result<String> {
    let command: Command =
        serde_json::from_str(&json).context(ErrorCode::Invalid, "Unknown command")?;
    command.dispatch(&opened.core.clone()?).await
}

/// Lets the user pick files with these extensions, or a folder if there are none.
#[tauri::command(async)]
pub fn pick(app: AppHandle, extensions: Vec<String>) -> Vec<PathBuf> {
    let spellings: Vec<_> =
        extensions.iter().flat_map(|lower| [lower.clone(), lower.to_uppercase()]).collect();
    let spellings: Vec<_> = spellings.iter().map(String::as_str).collect();
    let picked = match extensions.is_empty() {
        true => app.dialog().file().blocking_pick_folder().map(|folder| vec![folder]),
        false => {
            app.dialog().file().add_filter(extensions.join(", "), &spellings).blocking_pick_files()
        }
    };
    picked.into_iter().flatten().filter_map(|path| path.into_path().ok()).collect()
}

/// Lets the user choose where a file is saved.
#[tauri::command(async)]
pub fn pick_target(app: AppHandle, name: String) -> Option<PathBuf> {
    app.dialog().file().set_file_name(name).blocking_save_file()?.into_path().ok()
}

/// Turns to the compact strip, or back to the whole window.
#[tauri::command(async)]
pub fn show_strip(app: AppHandle, on: bool) {
    if on { crate::windows::show_strip(&app, true) } else { crate::windows::show_main(&app) }
}

/// Reads a view preference, after setting it if a value is given.
#[tauri::command(async)]
pub fn preference(
    app: AppHandle,
    opened: State<'_, Opened>,
    key: String,
    value: Option<String>,
) -> Option<String> {
    let store = app.store(&opened.preferences).ok()?;
    if let Some(value) = value {
        store.set(&key, value);
    }
    store.get(&key)?.as_str().map(str::to_owned)
}
