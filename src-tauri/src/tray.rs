//! The tray icon and the global shortcut, which work while another program is in front.

use sotto_core::Core;
use sotto_protocol::*;
use tauri::image::Image;
use tauri::menu::{MenuBuilder, MenuItem};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, Wry};
use tauri_plugin_global_shortcut::{GlobalShortcutExt, ShortcutState};

use crate::windows;

pub struct Tray {
    icon: TrayIcon,
    call: MenuItem<Wry>,
    plain: Image<'static>,
}

/// Starts a call unless there is one. The strip then shows that Sotto is recording.
fn record(app: &AppHandle, core: &Core) {
    let (app, core) = (app.clone(), core.clone());
    tauri::async_runtime::spawn(async move {
        let started = match core.snapshot().call {
            Some(call) => Ok(call.meeting_id),
            None => core.handle(StartCall { options: CallOptions::default() }).await,
        };
        match started {
            Ok(_) => windows::show_strip(&app, false),
            Err(error) => {
                core.report(error);
                windows::show_main(&app);
            }
        }
    });
}

pub fn set_shortcut(app: &AppHandle, core: &Core, keys: &str) {
    let (shortcuts, own) = (app.global_shortcut(), core.clone());
    let _ = shortcuts.unregister_all();
    let pressed =
        move |app: &AppHandle, _: &_, event: tauri_plugin_global_shortcut::ShortcutEvent| {
            if event.state == ShortcutState::Pressed {
                record(app, &own)
            }
        };
    if !keys.is_empty()
        && let Err(error) = shortcuts
            .on_shortcut(keys, pressed)
            .context(ErrorCode::Invalid, format!("The shortcut {keys} could not be set"))
    {
        core.report(error.remedy("Choose another in Settings, under Desktop."));
    }
}

fn with_red_dot(icon: &Image) -> Image<'static> {
    let (size, mut pixels) = (icon.width() as usize, icon.rgba().to_vec());
    for (index, pixel) in pixels.chunks_exact_mut(4).enumerate() {
        let [x, y] = [index % size, index / size].map(|place| place as f32 / size as f32 - 0.72);
        if x.hypot(y) < 0.28 {
            pixel.copy_from_slice(&[230, 57, 40, 255]);
        }
    }
    Image::new_owned(pixels, icon.width(), icon.height())
}

impl Tray {
    pub fn new(app: &AppHandle, core: &Core) -> tauri::Result<Self> {
        let (call, core) =
            (MenuItem::with_id(app, "call", "Start a call", true, None::<&str>)?, core.clone());
        let menu = MenuBuilder::new(app)
            .item(&call)
            .text("show", "Show Sotto")
            .separator()
            .text("quit", "Quit")
            .build()?;
        let plain =
            app.default_window_icon().expect("the configuration names icons").clone().to_owned();
        let icon =
            TrayIconBuilder::new().icon(plain.clone()).tooltip("Sotto").menu(&menu).on_menu_event(
                move |app, event| match event.id().as_ref() {
                    "call" if core.snapshot().call.is_some() => {
                        let core = core.clone();
                        tauri::async_runtime::spawn(async move {
                            core.handle(EndCall { briefing: true }).await
                        });
                    }
                    "call" => record(app, &core),
                    "show" => windows::show_main(app),
                    _ => app.exit(0),
                },
            );
        Ok(Self { icon: icon.build(app)?, call, plain })
    }

    pub fn show(&self, recording: bool) -> tauri::Result<()> {
        self.call.set_text(if recording { "End the call" } else { "Start a call" })?;
        self.icon.set_tooltip(Some(if recording { "Sotto is recording" } else { "Sotto" }))?;
        self.icon.set_icon(Some(if recording {
            with_red_dot(&self.plain)
        } else {
            self.plain.clone()
        }))
    }
}
