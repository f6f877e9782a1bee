use std::process::{Command, Stdio};

use crate::{Process, eventually, free_port};

/// A real `llama-server` whose model, by default the tiny test one, is called `smol`.
pub struct Llama {
    pub url: String,
    _server: Process,
}

impl Llama {
    pub async fn start(context: usize) -> Self {
        let model = std::env::var("SOTTO_TEST_MODEL").expect("scripts/test sets SOTTO_TEST_MODEL");
        Self::serving(&model, context).await
    }

    pub async fn serving(model: &str, context: usize) -> Self {
        let (port, context) = (free_port().to_string(), context.to_string());
        let mut command = Command::new("llama-server");
        command.args([
            "-m",
            model,
            "--alias",
            "smol",
            "--host",
            "127.0.0.1",
            "--port",
            &port,
            "-c",
            &context,
            "-np",
            "1",
            "--seed",
            "1",
        ]);
        // On a processor, flash attention is several times slower.
        command.args(["--flash-attn", "off", "--threads", "2"]);
        let server = Process::start(command.stdout(Stdio::null()).stderr(Stdio::null()));
        let (url, client) = (
            format!("http://127.0.0.1:{port}"),
            reqwest::Client::builder().no_proxy().build().unwrap(),
        );
        eventually("llama-server", async || {
            client.get(format!("{url}/health")).send().await.ok()?.error_for_status().ok()
        })
        .await;
        Self { url, _server: server }
    }
}
