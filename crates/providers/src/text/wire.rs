//! The four wire formats: OpenAI's chat completions, Gemini, Anthropic and Ollama.

use serde_json::{Value, json};
use sotto_protocol::*;

use super::Format;
use crate::registry;
use crate::routes::Route;
use crate::server::{Kind, Served, items};

/// Steady enough for JSON. Cloud models get none, because reasoning ones reject it.
const SELF_HOSTED_TEMPERATURE: f64 = 0.2;

#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub request: &'a TextRequest,
    pub served: &'a Served,
    pub format: Format,
    /// The most output tokens.
    pub cap: usize,
}

impl Question<'_> {
    pub fn encode(&self) -> (String, Value) {
        let route = &self.served.route;
        match self.served.kind {
            Kind::Cloud(Cloud::Google) => (
                route.url(&format!("models/{}:streamGenerateContent?alt=sse", route.model)),
                self.gemini(),
            ),
            Kind::Cloud(Cloud::Anthropic) => (route.url("messages"), self.anthropic()),
            Kind::Ollama => (route.native_url("api/chat"), self.ollama()),
            _ => (route.url("chat/completions"), self.openai()),
        }
    }

    fn messages_after_system(&self) -> Vec<Value> {
        let system = json!({"role": "system", "content": self.request.system});
        std::iter::once(system)
            .chain(self.request.messages.iter().map(|message| json!(message)))
            .collect()
    }

    /// The schema without the keywords that this provider rejects.
    fn schema_without(&self, keywords: &[&str]) -> Value {
        fn strip(schema: &mut Value, keywords: &[&str]) {
            if let Value::Object(fields) = schema {
                fields.retain(|key, _| !keywords.contains(&key.as_str()));
                fields.values_mut().for_each(|field| strip(field, keywords));
            }
        }
        let mut schema = self.request.schema.clone().unwrap_or_default();
        strip(&mut schema, keywords);
        schema
    }

    fn openai(&self) -> Value {
        let Served { route, kind, vllm, .. } = self.served;
        let mut body = json!({
            "model": route.model, "messages": self.messages_after_system(),
            "stream": true, "stream_options": {"include_usage": true},
        });
        let is_cloud = matches!(kind, Kind::Cloud(_));
        if is_cloud {
            body["max_completion_tokens"] = self.cap.into();
            body["store"] = false.into();
            let roles =
                registry::cloud_model(&route.model).map_or(&[][..], |model| &model.high_effort_for);
            if roles.iter().any(|role| role.key() == self.request.source) {
                body["reasoning_effort"] = "high".into();
            }
        } else {
            body["max_tokens"] = self.cap.into();
            body["temperature"] = SELF_HOSTED_TEMPERATURE.into();
        }
        // Thinking takes a small machine longer than a live card stays useful.
        if *kind == Kind::LlamaCpp {
            body["reasoning_effort"] = "none".into();
        } else if *vllm {
            body["chat_template_kwargs"] = json!({"enable_thinking": false});
        }
        match self.format {
            Format::Schema => {
                let schema =
                    self.schema_without(if is_cloud { &["minLength", "maxLength"] } else { &[] });
                let named = json!({"name": self.request.source, "strict": true, "schema": schema});
                body["response_format"] = json!({"type": "json_schema", "json_schema": named});
            }
            Format::Object => body["response_format"] = json!({"type": "json_object"}),
            Format::Plain => {}
        }
        body
    }

    fn gemini(&self) -> Value {
        let turn = |message: &Message| json!({"role": if message.role == Role::User { "user" } else { "model" }, "parts": [{"text": message.content}]});
        let mut config = json!({"maxOutputTokens": self.cap});
        if self.format != Format::Plain {
            config["responseMimeType"] = "application/json".into();
        }
        if self.format == Format::Schema {
            config["responseJsonSchema"] = self.schema_without(&["minLength", "maxLength"]);
        }
        json!({
            "systemInstruction": {"parts": [{"text": self.request.system}]},
            "contents": self.request.messages.iter().map(turn).collect::<Vec<_>>(),
            "generationConfig": config, "store": false,
        })
    }

    fn anthropic(&self) -> Value {
        let mut body = json!({
            "model": self.served.route.model, "max_tokens": self.cap, "stream": true,
            "system": self.request.system, "messages": self.request.messages,
        });
        if self.format == Format::Schema {
            let schema =
                self.schema_without(&["minLength", "maxLength", "maxItems", "minimum", "maximum"]);
            body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
        }
        body
    }

    /// Only the native API lets us set the context and turn silent truncation into an error.
    fn ollama(&self) -> Value {
        let mut body = json!({
            "model": self.served.route.model, "messages": self.messages_after_system(),
            "stream": true, "think": false, "truncate": false, "shift": false,
            "options": {"num_ctx": self.served.context, "num_predict": self.cap, "temperature": SELF_HOSTED_TEMPERATURE},
        });
        match self.format {
            Format::Schema => body["format"] = self.schema_without(&[]),
            Format::Object => body["format"] = "json".into(),
            Format::Plain => {}
        }
        body
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Ending {
    Complete,
    CutOff,
    Declined(String),
}

#[derive(Default)]
pub(crate) struct Reply {
    text: String,
    pub ending: Option<Ending>,
    pub used: Quantities,
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

impl Reply {
    /// Takes in one event of a stream, or a whole reply.
    pub fn absorb(&mut self, kind: Kind, event: &Value) {
        match kind {
            Kind::Cloud(Cloud::Google) => self.gemini(event),
            Kind::Cloud(Cloud::Anthropic) => self.anthropic(event),
            Kind::Ollama => self.ollama(event),
            _ => self.openai(event),
        }
    }

    /// The text after any reasoning. Some servers leave out the opening tag.
    pub fn answer(&self) -> &str {
        match self.text.rsplit_once("</think>") {
            Some((_, answer)) => answer.trim(),
            None if self.text.trim_start().starts_with("<think>") => "",
            None => self.text.trim(),
        }
    }

    pub fn finished(self, route: &Route) -> Result<String> {
        let (code, problem, remedy) = match &self.ending {
            Some(Ending::Complete) => return Ok(self.answer().to_owned()),
            Some(Ending::CutOff) => (
                ErrorCode::Truncated,
                "was cut off at its output limit".into(),
                "Raise the server's context or output limit, or pick another model.",
            ),
            Some(Ending::Declined(why)) => (
                ErrorCode::Refusal,
                format!("declined to answer ({why})"),
                "Try again, or pick another model.",
            ),
            None => (
                ErrorCode::ApiError,
                "stopped before its reply was finished".into(),
                "Check the connection and the server's log.",
            ),
        };
        Err(Error::new(code, format!("{} {problem}.", route.model)).remedy(remedy))
    }

    fn append(&mut self, text: &Value) {
        self.text.push_str(text.as_str().unwrap_or_default());
    }

    fn end(&mut self, reason: &Value) {
        let ending = match reason.as_str() {
            None | Some("") => return,
            Some("stop" | "STOP" | "end_turn" | "stop_sequence" | "eos" | "eos_token") => {
                Ending::Complete
            }
            Some("length" | "MAX_TOKENS" | "max_tokens" | "model_context_window_exceeded") => {
                Ending::CutOff
            }
            Some(other) => Ending::Declined(other.to_lowercase().replace('_', " ")),
        };
        self.ending.get_or_insert(ending);
    }

    fn openai(&mut self, event: &Value) {
        let choice = &event["choices"][0];
        for message in [&choice["delta"], &choice["message"]] {
            self.append(&message["content"]);
            if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) {
                self.end(&"refusal".into());
            }
        }
        self.end(&choice["finish_reason"]);
        if let usage @ Value::Object(_) = &event["usage"] {
            self.used.input_tokens = count(&usage["prompt_tokens"]);
            self.used.output_tokens = count(&usage["completion_tokens"]);
            self.used.cached_tokens = count(&usage["prompt_tokens_details"]["cached_tokens"])
                .max(count(&event["timings"]["cache_n"]));
        }
    }

    fn gemini(&mut self, event: &Value) {
        let candidate = &event["candidates"][0];
        for part in items(&candidate["content"]["parts"]).filter(|part| part["thought"] != true) {
            self.append(&part["text"]);
            self.append(&part["audioTranscription"]["text"]);
        }
        self.end(&event["promptFeedback"]["blockReason"]);
        self.end(&candidate["finishReason"]);
        if let usage @ Value::Object(_) = &event["usageMetadata"] {
            self.used.input_tokens = count(&usage["promptTokenCount"]);
            self.used.cached_tokens = count(&usage["cachedContentTokenCount"]);
            self.used.output_tokens =
                count(&usage["candidatesTokenCount"]) + count(&usage["thoughtsTokenCount"]);
            let audio =
                items(&usage["promptTokensDetails"]).filter(|part| part["modality"] == "AUDIO");
            self.used.audio_tokens = audio.map(|part| count(&part["tokenCount"])).sum();
        }
    }

    fn anthropic(&mut self, event: &Value) {
        self.append(&event["delta"]["text"]);
        self.end(&event["delta"]["stop_reason"]);
        if let usage @ Value::Object(_) = &event["message"]["usage"] {
            self.used.cached_tokens = count(&usage["cache_read_input_tokens"]);
            // Unlike the others, Anthropic leaves cached tokens out of its input count.
            self.used.input_tokens = count(&usage["input_tokens"])
                + count(&usage["cache_creation_input_tokens"])
                + self.used.cached_tokens;
        }
        self.used.output_tokens =
            self.used.output_tokens.max(count(&event["usage"]["output_tokens"]));
    }

    fn ollama(&mut self, event: &Value) {
        self.append(&event["message"]["content"]);
        if event["done"] == true {
            self.end(event.get("done_reason").unwrap_or(&"stop".into()));
            self.used.input_tokens = count(&event["prompt_eval_count"]);
            self.used.output_tokens = count(&event["eval_count"]);
        }
    }
}
