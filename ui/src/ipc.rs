//! The page's only contact with the world.

use std::path::PathBuf;

use js_sys::{JSON, Reflect};
use serde::de::DeserializeOwned;
use serde_json::json;
use sotto_protocol::{Command, Context, Envelope, Error, ErrorCode, Request, Result};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["window", "__TAURI__", "core"], js_name = invoke)]
    async fn tauri_invoke(name: &str, arguments: JsValue) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_namespace = ["window", "__TAURI__", "event"])]
    async fn listen(name: &str, handler: &JsValue) -> JsValue;
}

/// As opposed to a guest's browser.
pub fn is_window() -> bool {
    Reflect::has(&js_sys::global(), &"__TAURI_INTERNALS__".into()).unwrap_or(false)
}

fn from_js<T: DeserializeOwned>(value: &JsValue) -> Option<T> {
    serde_json::from_str(&JSON::stringify(value).ok()?.as_string()?).ok()
}

async fn invoke(name: &str, arguments: serde_json::Value) -> Result<JsValue> {
    let reply = tauri_invoke(name, JSON::parse(&arguments.to_string()).unwrap_or_default()).await;
    reply.map_err(|thrown| {
        from_js(&thrown).unwrap_or_else(|| Error::new(ErrorCode::Internal, format!("{thrown:?}")))
    })
}

async fn send(command: Command) -> Result<String> {
    let json = serde_json::to_string(&command)
        .context(ErrorCode::Internal, "The command could not be sent")?;
    Ok(invoke("command", json!({"json": json})).await?.as_string().unwrap_or_default())
}

pub async fn call<R: Request>(request: R) -> Result<R::Reply> {
    serde_json::from_str(&send(request.into()).await?)
        .context(ErrorCode::Internal, "The reply could not be read")
}

async fn on_payload(name: &str, handle: impl Fn(JsValue) + 'static) {
    let handler = Closure::<dyn Fn(JsValue)>::new(move |event: JsValue| {
        handle(Reflect::get(&event, &"payload".into()).unwrap_or_default())
    });
    listen(name, &handler.into_js_value()).await;
}

pub async fn on_event(handle: impl Fn(Envelope) + 'static) {
    on_payload("core", move |json| {
        json.as_string()
            .and_then(|json| serde_json::from_str(&json).ok())
            .into_iter()
            .for_each(&handle)
    })
    .await;
}

/// `hovering` is told whether files are being dragged over the window.
pub async fn on_drag(
    hovering: impl Fn(bool) + Copy + 'static,
    dropped: impl Fn(Vec<PathBuf>) + 'static,
) {
    on_payload("tauri://drag-enter", move |_| hovering(true)).await;
    on_payload("tauri://drag-leave", move |_| hovering(false)).await;
    on_payload("tauri://drag-drop", move |drop| {
        hovering(false);
        dropped(
            Reflect::get(&drop, &"paths".into())
                .ok()
                .as_ref()
                .and_then(from_js)
                .unwrap_or_default(),
        );
    })
    .await;
}

/// Where to save a file, with `name` as the suggestion. None if the user cancels.
pub async fn pick_target(name: &str) -> Option<PathBuf> {
    from_js(&invoke("pick_target", json!({"name": name})).await.ok()?)
}

/// Files with these extensions, or a folder if there are none. Empty if the user cancels.
pub async fn pick(extensions: &[&str]) -> Vec<PathBuf> {
    invoke("pick", json!({"extensions": extensions}))
        .await
        .ok()
        .as_ref()
        .and_then(from_js)
        .unwrap_or_default()
}

pub fn show_strip(on: bool) {
    leptos::task::spawn_local(async move { drop(invoke("show_strip", json!({"on": on})).await) });
}

pub async fn preference(key: &str, value: Option<String>) -> Option<String> {
    invoke("preference", json!({"key": key, "value": value})).await.ok()?.as_string()
}
