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

pub async fn on_event(handle: impl Fn(Envelope) + 'static) {
    let handler = Closure::<dyn Fn(JsValue)>::new(move |event: JsValue| {
        let payload =
            Reflect::get(&event, &"payload".into()).ok().and_then(|payload| payload.as_string());
        if let Some(envelope) = payload.and_then(|json| serde_json::from_str(&json).ok()) {
            handle(envelope);
        }
    });
    listen("core", &handler.into_js_value()).await;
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

pub async fn preference(key: &str, value: Option<String>) -> Option<String> {
    invoke("preference", json!({"key": key, "value": value})).await.ok()?.as_string()
}
