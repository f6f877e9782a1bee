//! The window: a web view, the IPC to the core, and what only a desktop can do.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod ipc;
mod tray;
mod windows;

use sotto_core::{Core, Options, Paths};
use sotto_protocol::{EndCall, ErrorCode, Event, Handle, Repair, Result, Tidy};
use tauri::{AppHandle, Emitter, Manager, RunEvent, async_runtime};
use tauri_plugin_window_state::StateFlags;
use tokio::sync::broadcast::error::RecvError;

/// The core, or why it could not start, which the window then shows.
struct Opened {
    core: Result<Core>,
    preferences: std::path::PathBuf,
}

fn main() {
    // With some drivers WebKit's default renderer shows a blank window.
    if cfg!(target_os = "linux") && std::env::var_os("WEBKIT_DISABLE_DMABUF_RENDERER").is_none() {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("WEBKIT_DISABLE_DMABUF_RENDERER", "1") };
    }
    let paths = Paths::from_environment().inspect(sotto_core::start_logging);
    let in_home = |name| paths.as_ref().map(|paths| paths.home.join(name)).unwrap_or_default();
    let (preferences, places) = (in_home("window.json"), in_home("window-places.json"));
    let places = tauri_plugin_window_state::Builder::new()
        .with_filename(places.to_string_lossy())
        .with_state_flags(StateFlags::SIZE | StateFlags::POSITION | StateFlags::MAXIMIZED);
    let core = async_runtime::block_on(async { Core::open(Options::new(paths?)).await });

    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(|app, _, _| windows::show_main(app)))
        .plugin(places.build())
        .plugin(tauri_plugin_global_shortcut::Builder::new().build())
        .plugin(tauri_plugin_dialog::init())
        .on_window_event(windows::on_event)
        .plugin(tauri_plugin_store::Builder::new().build())
        .manage(Opened { core: core.clone(), preferences })
        .invoke_handler(tauri::generate_handler![
            ipc::command,
            ipc::pick,
            ipc::pick_target,
            ipc::preference,
            ipc::show_strip
        ])
        .setup(move |app| {
            if let Ok(core) = core {
                let assets = app.asset_resolver();
                core.serve_assets(Box::new(move |path| {
                    assets.get(path.into()).map(|asset| (asset.mime_type, asset.bytes))
                }));
                async_runtime::spawn(forward_events(core.clone(), app.handle().clone()));
                async_runtime::spawn(mind_desktop(core.clone(), app.handle().clone()));
                async_runtime::spawn(core.clone().watch_microphone());
                async_runtime::spawn(keep_house(core));
            }
            Ok(())
        })
        .build(tauri::generate_context!("../tauri.conf.json"))
        .expect("the window could not be created");
    app.run(|app, event| {
        // This closes the recording. What is left of its work resumes at the next launch.
        if let (RunEvent::Exit, Ok(core)) = (event, &app.state::<Opened>().core) {
            let _ = async_runtime::block_on(core.handle(EndCall { briefing: true }));
        }
    });
}

/// Keeps the tray, the shortcut and the strip in step with the core.
async fn mind_desktop(core: Core, app: AppHandle) {
    let (mut events, tray) = (
        core.subscribe(),
        tray::Tray::new(&app, &core).inspect_err(|_| tracing::warn!("there is no tray")).ok(),
    );
    let (mut keys, mut shown) = (String::new(), (false, false));
    loop {
        let now = core.snapshot();
        if now.settings.global_shortcut != keys {
            keys.clone_from(&now.settings.global_shortcut);
            tray::set_shortcut(&app, &core, &keys);
        }
        if shown != (now.call.is_some(), windows::has_question(&now)) {
            shown = (now.call.is_some(), windows::has_question(&now));
            tray.as_ref().inspect(|tray| drop(tray.show(now.call.is_some())));
            windows::follow(&app, &now);
        }
        while events.recv().await.is_ok_and(|sent| {
            !matches!(
                sent.event,
                Event::CallChanged { .. }
                    | Event::SettingsChanged { .. }
                    | Event::RecordingOffered { .. }
            )
        }) {}
    }
}

async fn keep_house(core: Core) {
    // The models load once the window has had the processor, and before a call needs them.
    tokio::time::sleep(std::time::Duration::from_millis(1200)).await;
    let _ = core.load_speech_models(None).await;
    // A missing model is no news: the meeting itself says that it waits for one.
    if let Err(error) = core.handle(Repair {}).await
        && !matches!(error.code, ErrorCode::SetupRequired | ErrorCode::Cancelled)
    {
        core.report(error);
    }
    loop {
        // A call has better uses for the disk and the processor.
        if core.snapshot().call.is_none()
            && let Err(error) = core.handle(Tidy {}).await
        {
            tracing::warn!(code = %error.code, "the library could not be tidied");
            // Whatever is done in a damaged library is lost when a backup takes its place.
            if error.code == ErrorCode::Damaged {
                core.report(error);
            }
        }
        tokio::time::sleep(std::time::Duration::from_secs(3600)).await;
    }
}

async fn forward_events(core: Core, app: AppHandle) {
    let mut events = core.subscribe();
    loop {
        match events.recv().await.map(|envelope| serde_json::to_string(&envelope)) {
            Ok(Ok(json)) => drop(app.emit("core", json)),
            Err(RecvError::Closed) => return,
            // The window notices the gap in the numbering, and asks for a snapshot.
            _ => tracing::warn!("the window missed events"),
        }
    }
}
