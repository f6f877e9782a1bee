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
        // It would fill every string and list to its limit, so the tokens that close them are favoured.
        let closers =
            [1002, 14069, 23597, 77, 1750, 31845].map(|token| format!("--logit-bias {token}+7"));
        Self::serving(&model, context, &closers.join(" ")).await
    }

    pub async fn serving(model: &str, context: usize, options: &str) -> Self {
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
        command.args(["--flash-attn", "off", "--threads", "2"]).args(options.split_whitespace());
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
