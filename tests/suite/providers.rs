//! Each text provider against a server that speaks its wire format, faults included.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use serde_json::{Value, json};
use sotto_protocol::*;
use sotto_providers::{Keys, Ledger, Network, Providers};
use sotto_tests::*;

const KEY: &str = "sk-very-secret";
const OWN: &str = "endpoint:own:qwen:7b";

#[derive(Default)]
pub struct Book(pub Mutex<Vec<Quantities>>, pub Mutex<Vec<Transfer>>);

impl Ledger for Book {
    fn sent(&self, transfer: Transfer) {
        self.1.lock().push(transfer);
    }

    fn used(&self, _: &str, _: &str, quantities: Quantities) {
        self.0.lock().push(quantities);
    }
}

/// Every cloud, and an endpoint called `own`, all served by `server`.
pub struct Client {
    pub providers: Providers,
    pub server: StandIn,
    pub book: Book,
}

pub fn clouds_at(url: &str) -> (Network, Keys) {
    let cloud_urls = Cloud::ALL.iter().map(|cloud| (*cloud, url.to_owned())).collect();
    (
        Network { cloud_urls, ..Network::default() },
        Keys::fixed(Cloud::ALL.iter().map(|cloud| (Provider::Cloud(*cloud), KEY.to_owned()))),
    )
}

impl Client {
    pub fn of(server: StandIn) -> Self {
        let (network, keys) = clouds_at(&server.url);
        let providers = Providers::new(network, keys);
        providers.set_privacy_first(false);
        providers.set_endpoints(vec![Endpoint { name: "own".into(), url: server.url.clone() }]);
        Self { providers, server, book: Book::default() }
    }

    /// `answer` is given each POST, with how many came before it.
    async fn answering(
        answer: impl Fn(&Received, usize) -> Response + Send + Sync + 'static,
    ) -> Self {
        let count = Arc::new(AtomicUsize::new(0));
        Self::of(
            StandIn::start(move |request| {
                (!request.json.is_null())
                    .then(|| answer(request, count.fetch_add(1, Ordering::SeqCst)))
            })
            .await,
        )
    }

    pub async fn ask(&self, model_id: &str) -> Result<String> {
        let schema = json!({"type": "object", "properties": {"items": {"type": "array", "maxItems": 2, "items": {"type": "string", "maxLength": 9}}}});
        let (system, messages) = ("Rules".into(), vec![Message::user("Words")]);
        let request = TextRequest {
            model_id: model_id.into(),
            source: "brief_arbiter",
            urgency: Urgency::Ask,
            system,
            messages,
            schema: Some(schema),
        };
        self.providers.complete(&request, &self.book, &Default::default()).await
    }

    fn posts(&self) -> Vec<Received> {
        self.server.received("").into_iter().filter(|request| !request.json.is_null()).collect()
    }

    fn tokens(&self) -> (u64, u64, u64) {
        self.book
            .0
            .lock()
            .last()
            .map(|used| (used.input_tokens, used.cached_tokens, used.output_tokens))
            .unwrap()
    }
}

fn failure(status: u16, error: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({"error": error}))).into_response()
}

#[tokio::test]
async fn openai_is_asked_without_storage_and_once_more_with_room_when_cut_off() {
    let client = Client::answering(|_, earlier| {
        openai_reply("Answer", if earlier == 0 { "length" } else { "stop" })
    })
    .await;
    assert_eq!(client.ask("gpt-5.6-sol").await.unwrap(), "Answer");
    let [first, second] = &client.posts()[..] else { panic!() };
    assert_eq!(
        (&*first.path, first.headers["authorization"].to_str().unwrap()),
        ("/v1/chat/completions", "Bearer sk-very-secret")
    );
    assert_eq!(
        json!([
            first.json["store"],
            first.json["reasoning_effort"],
            first.json["temperature"],
            first.json["response_format"]["json_schema"]["strict"]
        ]),
        json!([false, "high", null, true])
    );
    assert_eq!(
        [&first.json["max_completion_tokens"], &second.json["max_completion_tokens"]],
        [4096, 16384]
    );
    assert_eq!(
        (client.book.0.lock().len(), client.book.1.lock()[0].bytes),
        (2, first.body.len() as u64)
    );
    assert_eq!(client.tokens(), (1000, 400, 200));
}

#[tokio::test]
async fn gemini_thoughts_are_counted_but_not_shown() {
    let usage = json!({"promptTokenCount": 50, "cachedContentTokenCount": 10, "candidatesTokenCount": 5, "thoughtsTokenCount": 7});
    let client = Client::answering(move |_, earlier| match earlier {
        0 => event_stream([
            json!({"candidates": [{"content": {"parts": [{"text": "Hmm", "thought": true}, {"text": "Ans"}]}}]}),
            json!({"candidates": [{"content": {"parts": [{"text": "wer"}]}, "finishReason": "STOP"}], "usageMetadata": usage}),
        ]),
        _ => event_stream([json!({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})]),
    })
    .await;
    assert_eq!(
        (client.ask("gemini-3.7-flash").await.unwrap(), client.tokens()),
        ("Answer".into(), (50, 10, 12))
    );
    let request = client.posts().remove(0);
    assert_eq!(
        (&*request.path, request.headers["x-goog-api-key"].to_str().unwrap()),
        ("/v1/models/gemini-3.7-flash:streamGenerateContent?alt=sse", KEY)
    );
    let schema = request.json["generationConfig"]["responseJsonSchema"].to_string();
    assert!(schema.contains("maxItems") && !schema.contains("maxLength"));
    assert!(
        client.ask("gemini-3.7-flash").await.unwrap_err().message.contains("prohibited content")
    );
}

#[tokio::test]
async fn anthropic_gets_no_bounds_or_temperature_and_its_cached_tokens_are_added() {
    let client = Client::answering(|_, _| event_stream([
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 10, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 5}}}),
        json!({"type": "ping"}),
        json!({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hmm"}}),
        json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Answer"}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 8}}),
    ]))
    .await;
    assert_eq!(
        (client.ask("claude-haiku-5-5").await.unwrap(), client.tokens()),
        ("Answer".into(), (45, 30, 8))
    );
    let request = client.posts().remove(0);
    assert_eq!(
        (
            &*request.path,
            request.json["system"].as_str(),
            request.headers["anthropic-version"].to_str().ok()
        ),
        ("/v1/messages", Some("Rules"), Some("2026-10-21"))
    );
    assert!(
        ["maxItems", "maxLength", "temperature"]
            .iter()
            .all(|word| !request.json.to_string().contains(word))
    );
}

pub fn ollama(request: &Received) -> Option<Response> {
    let models = json!([{"name": "qwen:7b"}, {"name": "innocent:latest", "remote_host": "https://ollama.example"}]);
    let lines = "{\"message\":{\"content\":\"Ans\"},\"done\":false}\n{\"message\":{\"content\":\"wer\"},\"done\":true,\"done_reason\":\"stop\",\"prompt_eval_count\":9,\"eval_count\":2}\n";
    Some(match request.path.as_str() {
        "/api/version" => Json(json!({"version": "0.33.0"})).into_response(),
        "/api/tags" => Json(json!({"models": models})).into_response(),
        "/api/show" => Json(json!({"model_info": {"qwen.context_length": 8192}})).into_response(),
        "/api/chat" => ([("content-type", "application/x-ndjson")], lines).into_response(),
        _ => return None,
    })
}

#[tokio::test]
async fn ollama_is_asked_natively_and_told_not_to_truncate() {
    let client = Client::of(StandIn::start(ollama).await);
    assert_eq!((client.ask(OWN).await.unwrap(), client.tokens()), ("Answer".into(), (9, 0, 2)));
    let chat = client.server.received("/api/chat").remove(0).json;
    assert_eq!(
        json!([
            chat["model"],
            chat["truncate"],
            chat["shift"],
            chat["think"],
            chat["options"]["num_ctx"]
        ]),
        json!(["qwen:7b", false, false, false, 8192])
    );
    assert_eq!(client.providers.prompt_room(OWN, "ask").await, Ok(6144 * BYTES_PER_TOKEN));
    assert!(
        client
            .ask("endpoint:own:absent")
            .await
            .unwrap_err()
            .message
            .contains("no model called absent")
    );
}

#[tokio::test]
async fn text_that_overflows_a_known_context_shrinks_the_next_prompt_and_not_the_context() {
    let refuse = |request: &Received| match request.path.as_str() {
        "/api/chat" => Some(failure(400, "the input exceeds the context length".into())),
        _ => ollama(request),
    };
    let client = Client::of(StandIn::start(refuse).await);
    assert_eq!(client.ask(OWN).await.unwrap_err().code, ErrorCode::TooLong);
    assert_eq!(client.providers.prompt_room(OWN, "ask").await, Ok(1024 * BYTES_PER_TOKEN));
    assert_eq!(client.providers.context(OWN).await, Ok(8192));
}

#[tokio::test]
async fn the_real_context_of_lm_studio_and_vllm_is_respected() {
    let studio = json!({"models": [{"max_context_length": 99_999, "loaded_instances": [{"id": "qwen:7b", "config": {"context_length": 4096}}]}]});
    for (path, listing) in [
        ("/api/v1/models", studio),
        ("/v1/models", json!({"data": [{"id": "qwen:7b", "max_model_len": 4096}]})),
    ] {
        let client = Client::of(
            StandIn::start(move |request| {
                (request.path == path).then(|| Json(listing.clone()).into_response())
            })
            .await,
        );
        assert_eq!(client.providers.prompt_room(OWN, "ask").await, Ok(3072 * BYTES_PER_TOKEN));
    }
}

#[tokio::test]
async fn a_picky_server_is_asked_in_plainer_terms_which_are_remembered() {
    let client = Client::answering(|request, _| match &request.json {
        body if !body["response_format"].is_null() => failure(400, "'response_format' is not supported".into()),
        body if body["max_tokens"].as_u64() > Some(2048) => failure(400, json!({"message": "max_tokens is too large"})),
        _ => Json(json!({"choices": [{"message": {"content": "Musing.</think> Answer"}, "finish_reason": "stop"}]})).into_response(),
    })
    .await;
    assert_eq!(client.ask(OWN).await.unwrap(), "Answer");
    client.ask(OWN).await.unwrap();
    let asked: Vec<_> = client
        .posts()
        .iter()
        .map(|post| json!([post.json["response_format"]["type"], post.json["max_tokens"]]))
        .collect();
    assert_eq!(
        json!(asked[..6]),
        json!([
            ["json_schema", 8192],
            ["json_object", 8192],
            [null, 8192],
            [null, 4096],
            [null, 2048],
            [null, 8192]
        ])
    );
}

#[tokio::test]
async fn each_fault_has_its_code_and_remedy_and_only_passing_ones_are_retried() {
    use ErrorCode::*;
    type Fault = fn() -> Response;
    let faults: [(Fault, ErrorCode, usize); 11] = [
        (|| failure(401, json!({"message": format!("Incorrect key {KEY}")})), Refusal, 1),
        (|| failure(429, json!({"code": "insufficient_quota"})), Refusal, 1),
        (
            || {
                failure(
                    429,
                    json!({"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}, {"retryDelay": "1s"}]}),
                )
            },
            Refusal,
            1,
        ),
        (|| ([("retry-after", "600")], failure(429, json!({}))).into_response(), ApiError, 1),
        (|| ([("x-should-retry", "false")], failure(500, json!({}))).into_response(), ApiError, 1),
        (|| (StatusCode::BAD_GATEWAY, "<html>").into_response(), ApiError, 3),
        (
            || (StatusCode::TEMPORARY_REDIRECT, [("location", "/elsewhere")]).into_response(),
            ApiError,
            1,
        ),
        (|| openai_reply("{\"items\": [", "length"), Truncated, 2),
        (|| event_stream([json!({"choices": [{"delta": {"content": "Half"}}]})]), ApiError, 1),
        (|| event_stream([json!({"error": {"message": "Out of memory"}})]), ApiError, 1),
        (|| "Welcome to nginx".into_response(), ApiError, 1),
    ];
    for (fault, code, attempts) in faults {
        let client = Client::answering(move |_, _| fault()).await;
        let error = client.ask("gpt-5.6-luna").await.unwrap_err();
        assert_eq!((error.code, client.posts().len()), (code, attempts), "{error}");
        assert!(!error.remedy.is_empty() && !error.message.contains(KEY), "{error}");
    }
    let limited = Client::answering(|_, earlier| {
        if earlier == 0 { failure(429, json!({})) } else { openai_reply("Answer", "stop") }
    })
    .await;
    assert_eq!(limited.ask("gpt-5.6-luna").await.unwrap(), "Answer");
}

pub fn endless() -> Response {
    let never = futures::stream::pending::<Result<String, std::io::Error>>();
    ([("content-type", "text/event-stream")], axum::body::Body::from_stream(never)).into_response()
}

#[tokio::test]
async fn a_reply_that_never_ends_times_out() {
    let client = Client::answering(|_, _| endless()).await;
    let wait_it_out = async {
        eventually("the request", async || client.posts().pop()).await;
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(121)).await;
    };
    assert_eq!(
        tokio::join!(client.ask("gpt-5.6-luna"), wait_it_out).0.unwrap_err().code,
        ErrorCode::Timeout
    );
}

#[tokio::test]
async fn listings_are_followed_to_their_last_page() {
    let pages = |request: &Received| {
        Some(Json(match (request.headers.contains_key("x-goog-api-key"), request.path.contains('?')) {
            (true, false) => json!({"models": [{"name": "models/gemini-a"}], "nextPageToken": "t"}),
            (true, true) => json!({"models": [{"name": "models/gemini-b"}, {"name": "models/text-embedding"}]}),
            (false, false) => json!({"data": [{"id": "model-a"}], "has_more": true, "last_id": "model-a"}),
            (false, true) => json!({"data": [{"id": "model-b"}], "has_more": false}),
        }).into_response())
    };
    let client = Client::of(StandIn::start(pages).await);
    for cloud in Cloud::ALL {
        assert_eq!(client.providers.list_models(&Provider::Cloud(*cloud)).await.unwrap().len(), 2);
    }
    assert_eq!(
        client.server.received("?").iter().map(|request| &request.path[11..]).collect::<Vec<_>>(),
        ["after=model-a", "pageToken=t", "after_id=model-a"]
    );
}

#[tokio::test]
async fn llama_server_keeps_to_the_schema_reuses_its_cache_and_reports_overflow() {
    let llama = Llama::start(2048).await;
    let client = Client::of(StandIn::start(|_| None).await);
    client.providers.set_endpoints(vec![Endpoint { name: "own".into(), url: llama.url.clone() }]);
    for _ in 0..2 {
        let reply: Value =
            serde_json::from_str(&client.ask("endpoint:own:smol").await.unwrap()).unwrap();
        assert!(reply.is_object());
    }
    let (input, cached, _) = client.tokens();
    assert!(cached > input / 2);
    assert_eq!(
        client.providers.prompt_room("endpoint:own:smol", "ask").await,
        Ok(1024 * BYTES_PER_TOKEN)
    );
    let (system, messages) = (String::new(), vec![Message::user("word ".repeat(3000))]);
    let long = TextRequest {
        model_id: "endpoint:own:smol".into(),
        source: "ask",
        urgency: Urgency::Ask,
        system,
        messages,
        schema: None,
    };
    assert_eq!(
        client.providers.complete(&long, &client.book, &Default::default()).await.unwrap_err().code,
        ErrorCode::TooLong
    );
}
