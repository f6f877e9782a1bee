//! The main window and the compact strip. While a call is recorded, one of them is always shown.

use sotto_protocol::Snapshot;
use tauri::{AppHandle, Manager, WebviewUrl, WebviewWindowBuilder, Window, WindowEvent};

use crate::Opened;

const MAIN: &str = "main";
const STRIP: &str = "strip";

pub fn show_main(app: &AppHandle) {
    if let Some(main) = app.get_webview_window(MAIN) {
        let _ = main.show().and(main.unminimize()).and(main.set_focus());
    }
    close_strip(app);
}

fn close_strip(app: &AppHandle) {
    app.get_webview_window(STRIP).inspect(|strip| drop(strip.destroy()));
}

fn open_strip(app: &AppHandle) -> tauri::Result<()> {
    if app.get_webview_window(STRIP).is_none() {
        let strip =
            WebviewWindowBuilder::new(app, STRIP, WebviewUrl::App("index.html#strip".into()))
                .title("Sotto strip")
                .inner_size(520.0, 290.0)
                .min_inner_size(400.0, 240.0);
        // It must not take the keyboard from the call, nor show up in a shared screen.
        strip
            .always_on_top(true)
            .visible_on_all_workspaces(true)
            .content_protected(true)
            .focused(false)
            .build()?;
    }
    Ok(())
}

/// Off the event loop, where making a window would deadlock on Windows.
pub fn show_strip(app: &AppHandle, alone: bool) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        if open_strip(&app).is_ok() && alone {
            app.get_webview_window(MAIN).inspect(|main| drop(main.hide()));
        }
    });
}

/// Whether Sotto is asking if it should record, or if the call is over.
pub fn has_question(now: &Snapshot) -> bool {
    now.offer.is_some() || now.call.as_ref().is_some_and(|call| call.stops_at.is_some())
}

/// Brings up the strip for a question that the user might not see, and takes it away after.
pub fn follow(app: &AppHandle, now: &Snapshot) {
    let Some(main) = app.get_webview_window(MAIN) else { return };
    match now.call.is_some() || now.offer.is_some() {
        true if !main.is_focused().unwrap_or(false) && has_question(now) => show_strip(app, false),
        true => {}
        false if main.is_visible().unwrap_or(true) => close_strip(app),
        false => show_main(app),
    }
}

pub fn on_event(window: &Window, event: &WindowEvent) {
    let (WindowEvent::CloseRequested { api, .. }, app) = (event, window.app_handle()) else {
        return;
    };
    let recording =
        app.state::<Opened>().core.as_ref().is_ok_and(|core| core.snapshot().call.is_some());
    match window.label() {
        MAIN if recording => {
            api.prevent_close();
            show_strip(app, true);
        }
        MAIN => close_strip(app),
        _ => {
            api.prevent_close();
            if recording { show_main(app) } else { close_strip(app) }
        }
    }
}
