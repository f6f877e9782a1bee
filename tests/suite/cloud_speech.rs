//! Cloud captions and transcription against servers that speak their wire formats.

use std::sync::Arc;

use axum::extract::ws::{Message as Frame, WebSocket, WebSocketUpgrade};
use axum::response::IntoResponse;
use axum::{Json, Router, routing::any};
use parking_lot::Mutex;
use serde_json::{Value, json};
use sotto_core::{Core, Options};
use sotto_protocol::*;
use sotto_providers::{LiveInput, LiveOutput};
use sotto_tests::*;

use crate::providers::{Client, clouds_at};
use crate::{play, set};

/// Every message that the sockets were sent; null when one closed.
type Messages = Arc<Mutex<Vec<Value>>>;

async fn converse(mut socket: WebSocket, heard: Messages) {
    while let Some(Ok(Frame::Text(text))) = socket.recv().await {
        let message: Value = serde_json::from_str(&text).unwrap();
        let item = format!(
            "item{}",
            heard
                .lock()
                .iter()
                .filter(|earlier| earlier["type"] == "input_audio_buffer.commit")
                .count()
        );
        heard.lock().push(message.clone());
        let transcription =
            |step: &str| format!("conversation.item.input_audio_transcription.{step}");
        let replies = match (message["type"].as_str(), &message["realtimeInput"]) {
            (Some("session.update"), _) => {
                vec![json!({"type": "session.created"}), json!({"type": "session.updated"})]
            }
            (Some("input_audio_buffer.append"), _) => {
                vec![json!({"type": transcription("delta"), "item_id": item, "delta": "so "})]
            }
            (Some(_), _) => vec![
                json!({"type": transcription("completed"), "item_id": item, "transcript": "So far."}),
            ],
            (None, Value::Null) => vec![
                json!({"setupComplete": {}}),
                json!({"sessionResumptionUpdate": {"newHandle": "h1", "resumable": true}}),
            ],
            (None, input) if input["audio"].is_object() => {
                vec![json!({"serverContent": {"interimInputTranscription": {"text": "so"}}})]
            }
            _ => vec![
                json!({"serverContent": {"inputTranscription": {"text": "So far."}}}),
                json!({"goAway": {"timeLeft": "50s"}}),
            ],
        };
        for reply in replies.iter().map(Value::to_string) {
            // Gemini sends its JSON in binary frames.
            let _ = socket
                .send(if message["type"].is_null() {
                    Frame::Binary(reply.into())
                } else {
                    Frame::Text(reply.into())
                })
                .await;
        }
    }
    heard.lock().push(Value::Null);
}

async fn speech_cloud() -> (StandIn, Messages) {
    let messages = Messages::default();
    let heard = messages.clone();
    let socket = any(move |upgrade: WebSocketUpgrade| {
        std::future::ready(upgrade.on_upgrade(move |socket| converse(socket, heard)))
    });
    let routes = Router::new().route("/v1/realtime", socket.clone()).route("/ws/{service}", socket);
    let batch = |request: &Received| {
        Some(Json(match request.path.contains("generateContent") {
        true => json!({"candidates": [{"content": {"parts": [{"text": "From the cloud.\n"}]}, "finishReason": "STOP"}]}),
        false => json!({"text": "From the cloud.", "usage": {"type": "duration"}}),
    }).into_response())
    };
    (StandIn::with_routes(routes, batch).await, messages)
}

#[tokio::test]
async fn openai_and_gemini_caption_a_turn_and_gemini_resumes_its_session() {
    for (model_id, connections) in [("gpt-live-transcribe", 1), ("gemini-3.5-transcribe-live", 2)] {
        let (server, messages) = speech_cloud().await;
        let (client, outputs) = (Client::of(server), Mutex::new(Vec::new()));
        let (sender, mut input) = tokio::sync::mpsc::channel(8);
        let speak = async {
            sender
                .send(LiveInput::Audio {
                    turn: 7,
                    samples: vec![0.1; client.providers.live_rate(model_id)],
                })
                .await
                .unwrap();
            sender.send(LiveInput::EndOfTurn).await.unwrap();
            let count = |wanted: LiveOutput| {
                outputs.lock().iter().filter(|output| **output == wanted).count()
            };
            let done = || {
                count(LiveOutput::Caption { turn: 7, text: "So far.".into() }) == 1
                    && count(LiveOutput::Connected) == connections
            };
            eventually("the captions", async || done().then_some(())).await;
            drop(sender);
        };
        let show = |output| outputs.lock().push(output);
        tokio::join!(
            client.providers.caption(model_id, Some("en"), &client.book, &mut input, &show),
            speak
        )
        .0
        .unwrap();

        assert_eq!(outputs.lock()[1], LiveOutput::Caption { turn: 7, text: "so".into() });
        assert_eq!(client.book.0.lock()[0].audio_seconds, 1.0);
        let sent = json!(*messages.lock()).to_string();
        assert!(
            sent.contains(if connections == 1 {
                r#""languages":["en"]},"turn_detection":null"#
            } else {
                r#""sessionResumption":{"handle":"h1"}"#
            }),
            "{model_id}"
        );
    }
}

#[tokio::test]
async fn a_rejected_key_ends_captions_instead_of_being_retried_for_ever() {
    let client = Client::of(
        StandIn::start(|_| Some(axum::http::StatusCode::UNAUTHORIZED.into_response())).await,
    );
    let (_sender, mut input) = tokio::sync::mpsc::channel(1);
    let result = client
        .providers
        .caption("gpt-live-transcribe", None, &client.book, &mut input, &|_| {})
        .await;
    assert_eq!(result.unwrap_err().code, ErrorCode::Refusal);
}

#[tokio::test]
async fn an_utterance_is_transcribed_by_openai_gemini_or_an_own_server() {
    let client = Client::of(speech_cloud().await.0);
    for (model_id, marker) in [
        ("gpt-transcribe", "name=\"languages[]\""),
        ("endpoint:own:whisper", "name=\"language\""),
        ("gemini-3.5-flash-lite", "in German"),
    ] {
        assert_eq!(
            client
                .providers
                .transcribe(model_id, &[0.1; 1600], Some("de"), &client.book)
                .await
                .unwrap(),
            "From the cloud."
        );
        let body =
            String::from_utf8_lossy(&client.server.received("").pop().unwrap().body).into_owned();
        assert!(body.contains(marker) && body.contains("audio/wav"), "{model_id}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn switching_privacy_first_on_in_mid_call_closes_the_stream_and_the_device_takes_over() {
    let (sandbox, (server, messages)) = (Sandbox::default(), speech_cloud().await);
    let (network, keys) = clouds_at(&server.url);
    let core = Core::open(Options { network, keys, ..sandbox.options() }).await.unwrap();
    for (key, value) in [
        ("privacy_first", "off"),
        ("transcription_model", "gpt-transcribe"),
        ("agents.audio_gateway.model", "gpt-live-transcribe"),
    ] {
        set(&core, key, value).await;
    }
    let id = play(&core, sandbox.excerpt(Track::System, 5.0..32.0), 2.0).await;
    let snapshot = async || core.handle(GetSnapshot {}).await.unwrap();
    eventually("a cloud caption", async || {
        snapshot().await.captions.system.starts_with("so").then_some(())
    })
    .await;
    eventually("a cloud entry", async || {
        core.handle(GetMeeting { id }).await.unwrap().entries.pop()
    })
    .await;

    set(&core, "privacy_first", "on").await;
    eventually("the socket to close", async || messages.lock().last()?.is_null().then_some(()))
        .await;
    let notice = eventually("the reason", async || {
        snapshot()
            .await
            .call?
            .health
            .notices
            .into_iter()
            .find(|notice| notice.concern == Concern::Captions)
    })
    .await;
    assert_eq!(notice.error.code, ErrorCode::PrivacyFirst);
    let (connections, sent) = (server.connections(), messages.lock().len());
    core.settle().await;

    assert_eq!((server.connections(), server.received("transcriptions").len()), (connections, 1));
    assert_eq!(messages.lock().len(), sent);
    let entries = core.handle(GetMeeting { id }).await.unwrap().entries;
    assert!(
        entries[0].text == "From the cloud." && entries[1].text.contains("too expensive"),
        "{entries:?}"
    );
    assert_eq!(snapshot().await.settings.transcription_model, "gpt-transcribe");
    let usage = core.handle(GetUsage { meeting_id: Some(id) }).await.unwrap();
    assert!(usage.cost > 0.0 && usage.unpriced && usage.by_model[0].name == "gpt-live-transcribe");
    assert_eq!(
        usage
            .transfers
            .iter()
            .map(|sent| (sent.location, sent.bytes > 100_000))
            .collect::<Vec<_>>(),
        [(Location::Cloud, true); 2]
    );
}
