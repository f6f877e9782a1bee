//! The whole product, as its users and their servers meet it.

mod calls;
mod cloud_speech;
mod command_line;
mod crew;
mod desktop;
mod downloads;
mod faults;
mod fit;
mod library;
mod privacy;
mod providers;
mod review;
mod speakers;
mod speech;
mod window;

use sotto_core::Core;
use sotto_protocol::*;

async fn set(core: &Core, key: &str, value: &str) {
    core.handle(SetSetting { key: key.into(), value: value.into() }).await.unwrap();
}

/// Starts a call that plays this file as the other side.
async fn play(core: &Core, file: String, speed: f64) -> Id {
    let sources = PerTrack { mic: Some(Source::None), system: Some(Source::File(file.into())) };
    core.handle(StartCall {
        options: CallOptions { sources, speed: Some(speed), ..CallOptions::default() },
    })
    .await
    .unwrap()
}
