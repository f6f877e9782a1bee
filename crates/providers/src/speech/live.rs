//! Cloud captions for one track, over OpenAI Realtime or Gemini Live. Only speech is sent.

use std::collections::VecDeque;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{SinkExt, StreamExt};
use reqwest::Method;
use reqwest_websocket::{Message as Frame, Upgrade, WebSocket};
use serde_json::{Value, json};
use sotto_protocol::*;
use tokio::sync::mpsc;

use crate::failure::{Failure, accepted, within};
use crate::gate::Pass;
use crate::server::PROBE_LIMIT;
use crate::{Ledger, Providers};

const SOURCE: &str = "audio_gateway";
const LONGEST_BACKOFF: Duration = Duration::from_secs(15);

pub enum LiveInput {
    /// More of the utterance `turn`, at [`Providers::live_rate`].
    Audio {
        turn: usize,
        samples: Vec<f32>,
    },
    EndOfTurn,
}

#[derive(Debug, PartialEq)]
pub enum LiveOutput {
    Connected,
    Reconnecting(Error),
    /// All the words of a turn so far.
    Caption {
        turn: usize,
        text: String,
    },
}

/// A turn whose words may still come.
#[derive(Default)]
struct Turn {
    id: usize,
    /// OpenAI's name for it, once known.
    item: Option<String>,
    settled: String,
}

struct Link<'a> {
    pass: &'a Pass<'a>,
    gemini: bool,
    language: Option<&'a str>,
    /// Gemini's handle for carrying a session over to the next connection.
    resumption: Option<String>,
    turns: VecDeque<Turn>,
    /// Samples and bytes sent in the current turn.
    sent: (usize, usize),
}

impl Providers {
    pub fn live_rate(&self, model_id: &str) -> usize {
        let openai = self
            .route(model_id)
            .is_ok_and(|route| route.provider == Provider::Cloud(Cloud::Openai));
        if openai { 24_000 } else { SAMPLE_RATE }
    }

    /// Captions until `input` closes, reconnecting after drops. Fails only when trying again
    /// cannot help: Privacy First, or a rejected key or model.
    pub async fn caption(
        &self,
        model_id: &str,
        language: Option<&str>,
        ledger: &dyn Ledger,
        input: &mut mpsc::Receiver<LiveInput>,
        output: &(dyn Fn(LiveOutput) + Sync),
    ) -> Result<()> {
        let route = self.with_key(self.route(model_id)?, SOURCE).await?;
        let pass = self.gate.admit(&route, SOURCE, Some(ledger))?;
        let gemini = route.provider == Provider::Cloud(Cloud::Google);
        let mut link = Link {
            pass: &pass,
            gemini,
            language,
            resumption: None,
            turns: VecDeque::new(),
            sent: (0, 0),
        };
        pass.guard(link.keep_connected(input, output)).await
    }
}

impl Link<'_> {
    async fn keep_connected(
        &mut self,
        input: &mut mpsc::Receiver<LiveInput>,
        output: &(dyn Fn(LiveOutput) + Sync),
    ) -> Result<()> {
        let mut backoff = Duration::from_millis(250);
        while !input.is_closed() {
            let error = match within(PROBE_LIMIT, self.pass.route, self.connect()).await {
                Ok(socket) => {
                    output(LiveOutput::Connected);
                    let began = tokio::time::Instant::now();
                    let Err(error) = self.relay(socket, input, output).await else { break };
                    if began.elapsed() > LONGEST_BACKOFF {
                        backoff = Duration::from_millis(250);
                    }
                    error
                }
                Err(error)
                    if self.resumption.take().is_none() && error.code == ErrorCode::Refusal =>
                {
                    return Err(error);
                }
                Err(error) => error,
            };
            self.settle_account();
            self.turns.clear();
            output(LiveOutput::Reconnecting(error));
            tokio::time::sleep(backoff).await;
            backoff = (2 * backoff).min(LONGEST_BACKOFF);
            // Captions of what was said during the outage would come after its entries.
            while input.try_recv().is_ok() {}
        }
        Ok(())
    }

    async fn connect(&mut self) -> Result<WebSocket> {
        let route = self.pass.route;
        let (url, setup) = if self.gemini {
            let path =
                "ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent";
            let modality = if route.model.contains("transcribe") { "TEXT" } else { "AUDIO" };
            let setup = json!({"setup": {
                "model": format!("models/{}", route.model), "generationConfig": {"responseModalities": [modality]},
                "inputAudioTranscription": {}, "contextWindowCompression": {"slidingWindow": {}},
                "sessionResumption": self.resumption.as_ref().map_or(json!({}), |handle| json!({"handle": handle})),
            }});
            (format!("{}/{path}", route.base.origin().ascii_serialization()), setup)
        } else {
            let mut transcription = json!({"model": route.model});
            if let Some(language) = self.language {
                transcription["languages"] = json!([language]);
            }
            let input = json!({"format": {"type": "audio/pcm", "rate": 24_000}, "transcription": transcription, "turn_detection": null});
            let setup = json!({"type": "session.update", "session": {"type": "transcription", "audio": {"input": input}}});
            (route.url("realtime?intent=transcription"), setup)
        };
        let unreachable = |error: reqwest_websocket::Error| self.pass.unreachable(&error);
        let response =
            self.pass.request(Method::GET, url).upgrade().send().await.map_err(unreachable)?;
        if response.status() != reqwest::StatusCode::SWITCHING_PROTOCOLS {
            accepted(self.pass, response.into_inner()).await?;
            return Err(crate::failure::not_an_api(route));
        }
        let mut socket = response.into_websocket().await.map_err(unreachable)?;
        self.send(&mut socket, &setup).await?;
        loop {
            let event = self.receive(&mut socket).await?;
            if event["type"] == "error" {
                return Err(Failure::read(route, 400, &Default::default(), &event).into());
            }
            if event["type"] == "session.updated" || !event["setupComplete"].is_null() {
                return Ok(socket);
            }
        }
    }

    async fn relay(
        &mut self,
        mut socket: WebSocket,
        input: &mut mpsc::Receiver<LiveInput>,
        output: &(dyn Fn(LiveOutput) + Sync),
    ) -> Result<()> {
        loop {
            tokio::select! {
                next = input.recv() => {
                    let Some(next) = next else { return Ok(()) };
                    if let Some(message) = self.encode(next) {
                        self.send(&mut socket, &message).await?;
                    }
                }
                event = self.receive(&mut socket) => {
                    let event = event?;
                    if !event["goAway"].is_null() {
                        return Err(Error::new(ErrorCode::ApiError, "Gemini asked for a new connection."));
                    }
                    let caption = if self.gemini { self.read_gemini(&event) } else { self.read_openai(&event) };
                    if let Some((turn, text)) = caption {
                        output(LiveOutput::Caption { turn, text: text.trim().to_owned() });
                    }
                }
            }
        }
    }

    fn encode(&mut self, input: LiveInput) -> Option<Value> {
        let LiveInput::Audio { turn, samples } = input else {
            let spoke = self.sent.0 > 0;
            self.settle_account();
            let end = if self.gemini {
                json!({"realtimeInput": {"audioStreamEnd": true}})
            } else {
                json!({"type": "input_audio_buffer.commit"})
            };
            return spoke.then_some(end);
        };
        if self.turns.back().is_none_or(|last| last.id != turn) {
            self.turns.drain(..self.turns.len().saturating_sub(if self.gemini { 0 } else { 16 }));
            self.turns.push_back(Turn { id: turn, ..Turn::default() });
        }
        self.sent.0 += samples.len();
        let audio = BASE64_STANDARD
            .encode(super::pcm16(&samples).flat_map(i16::to_le_bytes).collect::<Vec<_>>());
        Some(match self.gemini {
            true => {
                json!({"realtimeInput": {"audio": {"mimeType": "audio/pcm;rate=16000", "data": audio}}})
            }
            false => json!({"type": "input_audio_buffer.append", "audio": audio}),
        })
    }

    /// Items are named in the order of their turns, but their words may arrive in any order.
    fn read_openai(&mut self, event: &Value) -> Option<(usize, String)> {
        let item = event["item_id"].as_str()?;
        let turn = self
            .turns
            .iter_mut()
            .find(|turn| turn.item.as_deref().is_none_or(|known| known == item))?;
        turn.item = Some(item.to_owned());
        match event["type"]
            .as_str()?
            .strip_prefix("conversation.item.input_audio_transcription.")?
        {
            "delta" => turn.settled.push_str(event["delta"].as_str()?),
            "completed" => turn.settled = event["transcript"].as_str()?.to_owned(),
            _ => return None,
        }
        Some((turn.id, turn.settled.clone()))
    }

    fn read_gemini(&mut self, event: &Value) -> Option<(usize, String)> {
        if event["sessionResumptionUpdate"]["resumable"] == true {
            self.resumption =
                event["sessionResumptionUpdate"]["newHandle"].as_str().map(str::to_owned);
        }
        let (content, turn) = (&event["serverContent"], self.turns.back_mut()?);
        let (settled, interim) = (
            content["inputTranscription"]["text"].as_str(),
            content["interimInputTranscription"]["text"].as_str(),
        );
        settled.or(interim)?;
        turn.settled.push_str(settled.unwrap_or_default());
        Some((
            turn.id,
            format!("{} {}", turn.settled.trim_end(), interim.unwrap_or_default().trim_start()),
        ))
    }

    async fn send(&mut self, socket: &mut WebSocket, message: &Value) -> Result<()> {
        let text = message.to_string();
        self.sent.1 += text.len();
        socket.send(Frame::Text(text)).await.map_err(|error| self.pass.unreachable(&error))
    }

    async fn receive(&self, socket: &mut WebSocket) -> Result<Value> {
        let closed = |code, why: &str| {
            Error::new(
                code,
                format!("{} closed the connection: {why}.", self.pass.route.provider.name()),
            )
        };
        match socket.next().await {
            Some(Ok(Frame::Text(text))) => Ok(serde_json::from_str(&text).unwrap_or_default()),
            Some(Ok(Frame::Binary(bytes))) => {
                Ok(serde_json::from_slice(&bytes).unwrap_or_default())
            }
            // Gemini reports a bad key or model by closing with one of these.
            Some(Ok(Frame::Close { code, reason })) if matches!(u16::from(code), 1007 | 1008) => {
                Err(closed(ErrorCode::Refusal, reason.trim_end_matches('.'))
                    .remedy("Check the key and the model."))
            }
            Some(Ok(Frame::Close { .. })) | None => {
                Err(closed(ErrorCode::ApiError, "no reason given"))
            }
            Some(Ok(_)) => Ok(Value::Null),
            Some(Err(error)) => Err(self.pass.unreachable(&error)),
        }
    }

    /// Books what was sent, once a turn and not once a frame.
    fn settle_account(&mut self) {
        let (samples, bytes) = std::mem::take(&mut self.sent);
        self.pass.count(bytes);
        if samples > 0 {
            let rate = if self.gemini { 16_000.0 } else { 24_000.0 };
            self.pass
                .used(Quantities { audio_seconds: samples as f64 / rate, ..Default::default() });
        }
    }
}

impl Drop for Link<'_> {
    fn drop(&mut self) {
        self.settle_account();
    }
}
