//! Transcribing one utterance through OpenAI, Gemini or a compatible server.

use std::io::Cursor;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;
use sotto_protocol::*;

use crate::failure::{Failure, accepted, not_an_api, read_json, with_retries, within};
use crate::gate::Pass;
use crate::server::Kind;
use crate::text::Reply;
use crate::{Ledger, Providers};

const SOURCE: &str = "transcription";
const LIMIT: Duration = Duration::from_secs(120);
const GEMINI_INSTRUCTION: &str = include_str!("transcribe.txt");

impl Providers {
    pub async fn transcribe(
        &self,
        model_id: &str,
        samples: &[f32],
        language: Option<&str>,
        ledger: &dyn Ledger,
    ) -> Result<String> {
        let route = self.serve(model_id, SOURCE).await?.route;
        let pass = self.gate.admit(&route, SOURCE, Some(ledger))?;
        let wav = wav(samples).context(ErrorCode::Audio, "The audio could not be packed")?;
        let attempt = || async {
            match route.provider {
                Provider::Cloud(Cloud::Google) => gemini(&pass, &wav, language).await,
                _ => openai(&pass, &wav, seconds_of(samples.len()), language).await,
            }
        };
        let text =
            within(LIMIT, &route, pass.guard(async { Ok(with_retries(attempt).await?) })).await?;
        Ok(text.trim().to_owned())
    }
}

fn wav(samples: &[f32]) -> hound::Result<Vec<u8>> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: SAMPLE_RATE as u32,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec)?;
    super::pcm16(samples).try_for_each(|sample| writer.write_sample(sample))?;
    writer.finalize()?;
    Ok(bytes.into_inner())
}

async fn openai(
    pass: &Pass<'_>,
    wav: &[u8],
    audio_seconds: f64,
    language: Option<&str>,
) -> Result<String, Failure> {
    let route = pass.route;
    let file = Part::bytes(wav.to_vec()).file_name("speech.wav").mime_str("audio/wav");
    let file = file.context(ErrorCode::Internal, "The audio could not be packed")?;
    let mut form = Form::new()
        .part("file", file)
        .text("model", route.model.clone())
        .text("response_format", "json");
    if let Some(language) = language {
        // OpenAI's current models take a list; Whisper servers take one language.
        let field =
            if route.model.contains("whisper") || matches!(route.provider, Provider::Endpoint(_)) {
                "language"
            } else {
                "languages[]"
            };
        form = form.text(field, language.to_owned());
    }
    let request = pass.request(Method::POST, route.url("audio/transcriptions")).multipart(form);
    let reply =
        read_json(pass, accepted(pass, pass.send(request, wav.len()).await?).await?).await?;
    let tokens = |name| reply["usage"][name].as_u64().unwrap_or(0);
    pass.used(Quantities {
        input_tokens: tokens("input_tokens"),
        output_tokens: tokens("output_tokens"),
        audio_seconds,
        ..Default::default()
    });
    Ok(reply["text"].as_str().ok_or_else(|| not_an_api(route))?.to_owned())
}

async fn gemini(pass: &Pass<'_>, wav: &[u8], language: Option<&str>) -> Result<String, Failure> {
    let route = pass.route;
    let language = language
        .and_then(language_name)
        .map(|name| format!("The speech is in {name}."))
        .unwrap_or_default();
    let audio = BASE64_STANDARD.encode(wav);
    let parts = json!([{"text": format!("{GEMINI_INSTRUCTION}{language}")}, {"inlineData": {"mimeType": "audio/wav", "data": audio}}]);
    let body = json!({"contents": [{"role": "user", "parts": parts}], "store": false});
    let request = pass
        .request(Method::POST, route.url(&format!("models/{}:generateContent", route.model)))
        .json(&body);
    let mut reply = Reply::default();
    let response = accepted(pass, pass.send(request, audio.len()).await?).await?;
    reply.absorb(Kind::Cloud(Cloud::Google), &read_json(pass, response).await?);
    pass.used(reply.used);
    Ok(reply.finished(route)?)
}
