//! Sotto among other windows and programs.

use serde_json::json;
use sotto_protocol::Track;
use sotto_tests::*;

fn xdotool(sandbox: &Sandbox, arguments: &[&str]) -> Option<String> {
    let output = sandbox.command("xdotool").args(arguments).output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().into())
}

async fn shown(sandbox: &Sandbox, title: &str, wanted: bool) -> String {
    let find = async || {
        Some(xdotool(sandbox, &["search", "--onlyvisible", "--name", &format!("^{title}$")]))
            .filter(|found| found.is_some() == wanted)
    };
    eventually(&format!("{title} to be shown: {wanted}"), find).await.unwrap_or_default()
}

async fn close(sandbox: &Sandbox, title: &str) {
    xdotool(
        sandbox,
        &["windowactivate", "--sync", &shown(sandbox, title, true).await, "key", "alt+F4"],
    )
    .unwrap();
    shown(sandbox, title, false).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_shortcut_starts_a_call_that_outlives_its_window_and_a_second_launch_brings_that_back()
{
    let mut sandbox = Sandbox::with_models(&["local-whisper-base"]);
    let (sound, mut desktop) =
        (SoundServer::start(&mut sandbox).await, Desktop::start(&mut sandbox));
    desktop.add_keyring(&mut sandbox);
    desktop.add_window_manager(&sandbox);
    sandbox.sotto(&["config", "set", "first_run_done", "true"]);
    let launch = || {
        Process::start(
            sandbox.command(program("sotto-desktop")).stderr(std::process::Stdio::null()),
        )
    };
    let mut app = launch();
    xdotool(
        &sandbox,
        &["windowsize", "--sync", &shown(&sandbox, "Sotto", true).await, "900", "640"],
    )
    .unwrap();
    let press = async || {
        xdotool(&sandbox, &["key", "ctrl+alt+r", "sleep", "1", "search", "--name", "^Sotto strip$"])
    };
    eventually("the shortcut", press).await;

    close(&sandbox, "Sotto").await;
    let _speaking = sound.play(Track::Mic, &sandbox.excerpt(Track::Mic, 0.0..6.0));
    eventually("words with the window closed", async || {
        words_of(&sandbox.meeting(1)["entries"]).contains("making the time").then_some(())
    })
    .await;
    assert!(launch().0.wait().unwrap().success());
    shown(&sandbox, "Sotto strip", false).await;
    assert_eq!(
        sandbox
            .json(&["list", "--json"])
            .as_array()
            .unwrap()
            .iter()
            .map(|meeting| &meeting["status"])
            .collect::<Vec<_>>(),
        ["recording"]
    );

    // Through the palette, by keyboard alone.
    xdotool(
        &sandbox,
        &[
            "windowactivate",
            "--sync",
            &shown(&sandbox, "Sotto", true).await,
            "sleep",
            "1",
            "key",
            "ctrl+k",
            "sleep",
            "1",
            "type",
            "end the\r",
        ],
    )
    .unwrap();
    eventually("the end of the call", async || {
        (sandbox.meeting(1)["status"] == "completed").then_some(())
    })
    .await;
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    close(&sandbox, "Sotto").await;
    assert!(app.0.wait().unwrap().success());
    let _app = launch();
    let size = async || {
        xdotool(&sandbox, &["getwindowgeometry", &shown(&sandbox, "Sotto", true).await])
            .filter(|geometry| geometry.contains("900x640"))
    };
    eventually("the remembered size", size).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn another_program_on_the_microphone_brings_an_offer_and_never_a_recording() {
    let mut sandbox = Sandbox::default();
    let (sound, _desktop, model) = (
        SoundServer::start(&mut sandbox).await,
        Desktop::start(&mut sandbox),
        StandIn::start(advice).await,
    );
    sandbox.sotto(&["endpoint", "add", "own", &model.url]);
    for (key, value) in
        [("first_run_done", "true"), ("agents.objection_handler.model", "endpoint:own:adviser")]
    {
        sandbox.sotto(&["config", "set", key, value]);
    }
    let window = Window::open(&sandbox).await;
    window.see("main", "Ready when you are").await;
    window.script("dispatchEvent(new KeyboardEvent('keydown', {key: 'k', ctrlKey: true}))").await;
    window.see("dialog", "Start a call").await;
    window.inspect("palette").await;
    window.enter("A command or a meeting", "desktop").await;
    window.see("main", "Asking for consent").await;
    window.inspect("settings-desktop").await;

    let _call = sound.start_video_call();
    window.see(".offer", "Video call is using the microphone").await;
    assert_eq!(sandbox.json(&["list", "--json"]), json!([]));
    window.press("Record").await;
    window.see(".toast", "consent").await;

    // The driver reaches only the first window, so that one is given the strip's page.
    window.script("location.hash = 'strip'").await;
    window.reload().await;
    let _speaking = sound.play(Track::System, &sandbox.excerpt(Track::System, 22.0..32.0));
    window.see(".latest", "too expensive").await;
    window.see(".strip .signal", "Objection").await;
    xdotool(&sandbox, &["search", "--name", "^Sotto$", "windowsize", "520", "290"]);
    window.inspect("strip").await;
}
