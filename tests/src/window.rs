//! The real window on a virtual display, driven through WebKit's own WebDriver.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::json;

use crate::{Process, Sandbox, eventually, free_port, program};

/// A display, and optionally a session bus with an unlocked keyring.
pub struct Desktop(Vec<Process>);

fn start_and_read_line(command: &mut Command) -> (Process, String) {
    let (mut process, mut line) =
        (Process::start(command.stdout(Stdio::piped()).stderr(Stdio::null())), String::new());
    BufReader::new(process.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (process, line.trim().to_owned())
}

impl Desktop {
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let (server, number) = start_and_read_line(Command::new("Xvfb").args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1440x1000x24",
            "-nolisten",
            "tcp",
        ]));
        sandbox.set_variable("DISPLAY", format!(":{number}"));
        Self(vec![server])
    }

    /// A window manager, which passes on the request to close a window.
    pub fn add_window_manager(&mut self, sandbox: &Sandbox) {
        self.0.insert(
            0,
            Process::start(sandbox.command("openbox").stdout(Stdio::null()).stderr(Stdio::null())),
        );
    }

    pub fn add_keyring(&mut self, sandbox: &mut Sandbox) {
        let (bus, address) = start_and_read_line(sandbox.command("dbus-daemon").args([
            "--session",
            "--nofork",
            "--print-address",
        ]));
        sandbox.set_variable("DBUS_SESSION_BUS_ADDRESS", address);
        let mut keyring = sandbox.command("gnome-keyring-daemon");
        keyring
            .args(["--foreground", "--unlock", "--components=secrets"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut keyring = Process(keyring.spawn().unwrap());
        keyring.0.stdin.take().unwrap().write_all(b"for this test").unwrap();
        self.0.extend([keyring, bus]);
    }
}

pub struct Window {
    client: Client,
    driver: Process,
    /// The test goes on after such a fault, so that one run shows them all.
    inaccessible: AtomicBool,
    /// None for a headless browser.
    display: Option<std::ffi::OsString>,
}

impl Drop for Window {
    fn drop(&mut self) {
        // The app is the driver's child, and would outlive it.
        let _ =
            Command::new("pkill").args(["-KILL", "-P", &self.driver.0.id().to_string()]).status();
        assert!(
            std::thread::panicking() || !self.inaccessible.load(Relaxed),
            "axe-core found faults"
        );
    }
}

impl Window {
    pub async fn open(sandbox: &Sandbox) -> Self {
        let mut driver = sandbox.command("WebKitWebDriver");
        driver.env("TAURI_WEBVIEW_AUTOMATION", "true");
        Self::drive(
            driver,
            "webkitgtk:browserOptions",
            json!({"binary": program("sotto-desktop"), "args": []}),
            Some(sandbox.variable("DISPLAY")),
        )
        .await
    }

    /// A headless Chromium at `url`, which can resolve no name and so reaches only loopback.
    pub async fn browser(sandbox: &Sandbox, url: &str, width: u32) -> Self {
        let arguments = [
            "--headless=new",
            "--no-sandbox",
            "--no-proxy-server",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            &format!("--window-size={width},860"),
        ];
        let window = Self::drive(
            sandbox.command("chromedriver"),
            "goog:chromeOptions",
            json!({"args": arguments}),
            None,
        )
        .await;
        window.client.goto(url).await.unwrap();
        window
    }

    async fn drive(
        mut driver: Command,
        key: &str,
        options: serde_json::Value,
        display: Option<std::ffi::OsString>,
    ) -> Self {
        let port = free_port();
        let driver = Process::start(
            driver.arg(format!("--port={port}")).stdout(Stdio::null()).stderr(Stdio::null()),
        );
        eventually("the driver", async || std::net::TcpStream::connect(("127.0.0.1", port)).ok())
            .await;
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let client = builder
            .capabilities([(key.to_owned(), options)].into_iter().collect())
            .connect(&format!("http://127.0.0.1:{port}"))
            .await
            .unwrap();
        Self { client, driver, display, inaccessible: false.into() }
    }

    /// Runs a script that ends by calling `done`, and gives what it passed.
    pub async fn script_until_done(&self, script: &str) -> serde_json::Value {
        self.client
            .execute_async(&format!("const done = arguments[0]; {script}"), Vec::new())
            .await
            .unwrap()
    }

    /// What the app and its web view have used so far.
    pub fn processor_time(&self) -> Duration {
        fn ticks(parent: &str) -> u64 {
            let children = String::from_utf8(
                Command::new("pgrep").args(["-P", parent]).output().unwrap().stdout,
            )
            .unwrap();
            let own = |id: &str| {
                std::fs::read_to_string(format!("/proc/{id}/stat"))
                    .unwrap_or_default()
                    .split(' ')
                    .skip(13)
                    .take(2)
                    .map(|count| count.parse::<u64>().unwrap())
                    .sum::<u64>()
            };
            children.lines().map(|id| own(id) + ticks(id)).sum()
        }
        Duration::from_millis(10 * ticks(&self.driver.0.id().to_string()))
    }

    pub async fn reload(&self) {
        self.client.refresh().await.unwrap();
    }

    pub async fn script(&self, script: &str) -> serde_json::Value {
        self.client.execute(script, Vec::new()).await.unwrap()
    }

    /// Tells the page of a drop as Tauri would, which WebDriver cannot make happen.
    pub async fn drop_files(&self, paths: &[&str]) {
        let listeners = "window.__internal_unstable_listeners_object_id__['tauri://drag-drop']";
        let event = json!({"payload": {"paths": paths}});
        self.script(&format!("for (const id of Object.getOwnPropertyNames({listeners})) __TAURI_INTERNALS__.runCallback({listeners}[id].handlerId, {event})")).await;
    }

    /// The text of everything that a CSS selector matches now.
    pub async fn text(&self, selector: &str) -> String {
        let script = format!(
            "return [...document.querySelectorAll({selector:?})].map(e => e.innerText || e.textContent).join('\\n')"
        );
        self.script(&script).await.as_str().unwrap().to_owned()
    }

    /// Waits until what the selector matches holds `words`, in any case.
    pub async fn see(&self, selector: &str, words: &str) {
        let (began, wanted) = (std::time::Instant::now(), words.to_lowercase());
        while !self.text(selector).await.to_lowercase().contains(&wanted) {
            assert!(
                began.elapsed() < crate::PATIENCE,
                "no \"{words}\" in {selector}; the window shows:\n{}",
                self.text("body").await
            );
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Retries, because an element may not be there yet or may just have been rendered anew.
    async fn act<T>(
        &self,
        path: &str,
        action: impl AsyncFn(Element) -> Result<T, fantoccini::error::CmdError>,
    ) -> T {
        eventually(path, async || {
            action(self.client.find(Locator::XPath(path)).await.ok()?).await.ok()
        })
        .await
    }

    /// Clicks the first control with this name, as a screen reader would give it.
    pub async fn press(&self, name: &str) {
        let named = format!(
            "*[self::button or self::summary][not(@disabled)][normalize-space(.)={name:?} or @aria-label={name:?} or span[1]={name:?}]"
        );
        self.act(
            &format!("(//dialog//{named} | //body[not(.//dialog)]//{named})[1]"),
            async |element| element.click().await,
        )
        .await;
    }

    /// Replaces a field's text, and then presses Enter or, in a text area, Tab.
    pub async fn enter(&self, name: &str, text: &str) {
        self.fill(name, text, true).await
    }

    /// Replaces a field's text, and stays in it.
    pub async fn type_in(&self, name: &str, text: &str) {
        self.fill(name, text, false).await
    }

    async fn fill(&self, name: &str, text: &str, confirms: bool) {
        let path = format!(
            "//*[self::input or self::textarea][@aria-label={name:?} or parent::label[normalize-space(text())={name:?}]]"
        );
        let fill = async |element: Element| {
            let confirm = match element.tag_name().await?.as_str() {
                _ if !confirms => "",
                "textarea" => "\u{e004}",
                _ => "\u{e007}",
            };
            element.send_keys("\u{e009}a\u{e000}").await?;
            element.send_keys(&format!("{text}{confirm}")).await
        };
        self.act(&path, fill).await;
    }

    pub async fn choose(&self, name: &str, value: &str) {
        self.act(
            &format!("//select[@aria-label={name:?}]/option[@value={value:?}]"),
            async |option| option.click().await,
        )
        .await;
    }

    /// Checks the screen in both themes with axe-core, and that nothing overflows sideways. With
    /// `SOTTO_SCREENSHOTS` set to a folder, also saves it there, and in a narrow window too.
    pub async fn inspect(&self, name: &str) {
        let folder = std::env::var("SOTTO_SCREENSHOTS").ok();
        if self.script("return !window.axe").await == true {
            self.script(
                &std::fs::read_to_string(
                    std::env::var("SOTTO_TEST_AXE").expect("scripts/test sets SOTTO_TEST_AXE"),
                )
                .unwrap(),
            )
            .await;
        }
        for theme in ["dark", "light"] {
            self.script(&format!("document.documentElement.dataset.theme = '{theme}'")).await;
            // Only contrast differs between the themes.
            let rules = if theme == "dark" {
                "['color-contrast']"
            } else {
                "['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa']"
            };
            let audit = format!(
                "axe.run({{runOnly: {rules}, preload: false, resultTypes: ['violations']}}).then(r => done(r.violations.flatMap(v => v.nodes.map(n => v.id + ': ' + n.html.slice(0, 150) + n.failureSummary))), e => done(String(e)))"
            );
            let faults = self.script_until_done(&audit).await;
            if faults != json!([]) {
                eprintln!("{name} in {theme}: {faults:#}");
                self.inaccessible.store(true, Relaxed);
            }
            if let Some(folder) = &folder {
                self.photograph(&format!("{folder}/{name}-{theme}.png")).await;
            }
        }
        assert_eq!(
            self.script("return document.body.scrollWidth <= innerWidth").await,
            true,
            "{name} overflows"
        );
        if let Some((folder, display)) = folder.zip(self.display.as_ref()) {
            let resize = |size: [&str; 2]| {
                Command::new("xdotool")
                    .args(["search", "--name", "^Sotto$", "windowsize"])
                    .args(size)
                    .env("DISPLAY", display)
                    .status()
                    .expect("xdotool")
            };
            resize(["720", "620"]);
            self.photograph(&format!("{folder}/{name}-narrow.png")).await;
            resize(["1240", "820"]);
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    }

    async fn photograph(&self, file: &str) {
        tokio::time::sleep(Duration::from_millis(400)).await;
        match &self.display {
            // WebKit's own screenshot waits for a repaint, which an idle page never makes.
            Some(display) => assert!(
                Command::new("import")
                    .args(["-window", "Sotto", file])
                    .env("DISPLAY", display)
                    .status()
                    .expect("ImageMagick")
                    .success()
            ),
            None => std::fs::write(file, self.client.screenshot().await.unwrap()).unwrap(),
        }
    }
}
