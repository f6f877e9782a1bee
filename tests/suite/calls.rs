//! Calls in which something goes wrong. None may lose a word.

use serde_json::Value;
use sotto_core::Core;
use sotto_protocol::*;
use sotto_tests::*;

fn count(entries: &Value, phrase: &str) -> usize {
    words_of(entries).matches(phrase).count()
}

#[test]
fn listen_prints_captions_before_their_entries_and_stores_both_tracks() {
    let sandbox = Sandbox::default();
    let [mic, system] = Track::BOTH.map(|track| sandbox.excerpt(track, 0.0..15.0));
    let events: Vec<_> = sandbox.listen(&["--mic", &mic, "--system", &system]).collect();
    assert_eq!((&events[0]["type"], &events[0]["meeting_id"]), (&"started".into(), &1.into()));
    for (track, word) in [("mic", "making"), ("system", "depots")] {
        let place = |kind: &str| {
            events.iter().position(|event| {
                event["type"] == kind
                    && event["track"] == track
                    && event["text"].as_str().unwrap().contains(word)
            })
        };
        assert!(place("caption").unwrap() < place("entry").unwrap());
        assert_eq!(
            events
                .iter()
                .rfind(|event| event["type"] == "caption" && event["track"] == track)
                .unwrap()["text"],
            ""
        );
    }
    assert_eq!(
        sandbox.meeting(1)["entries"].as_array().unwrap().len(),
        events.iter().filter(|event| event["type"] == "entry").count()
    );
    for track in Track::BOTH {
        assert_eq!(
            sotto_audio::Recording::length(&sandbox.paths.recording(1, track)),
            Ok(15 * SAMPLE_RATE)
        );
    }
}

#[test]
fn a_killed_call_is_recovered_with_at_most_two_seconds_missing_and_caught_up() {
    let sandbox = Sandbox::default();
    let mut call = sandbox.listen(&["--sample"]);
    call.wait_for(&["\"entry\"", "planning now"]);
    // While the call is alive, a repair from another program must leave it alone.
    assert!(!sandbox.sotto(&["doctor", "--repair"]).contains("Repaired"));
    let killed_at = call.wait_for(&["\"caption\"", "painful", "vans"])["at"].as_f64().unwrap();
    drop(call);
    assert_eq!(count(&sandbox.meeting(1)["entries"], "painful"), 0);

    assert!(sandbox.sotto(&["doctor", "--repair"]).contains("Repaired meeting 1"));
    let meeting = sandbox.meeting(1);
    assert!(meeting["seconds"].as_f64().unwrap() > killed_at - 2.0);
    assert!(
        meeting["status"] == "completed"
            && meeting["interrupted"] == true
            && meeting["untranscribed_seconds"] == 0.0
    );
    assert_eq!(
        ["planning now", "in a spreadsheet", "painful"]
            .map(|phrase| count(&meeting["entries"], phrase)),
        [1; 3]
    );
}

#[test]
fn a_call_far_faster_than_the_models_is_still_transcribed_whole() {
    let sandbox = Sandbox::default();
    let samples = samples_of(&sample(Track::System));
    let answer =
        &sandbox.json(&["transcribe", &sample(Track::System), "--format", "json"])["entries"][2];
    let start = samples_in(answer["start"].as_f64().unwrap() - 0.5);
    let many = sandbox.wav("many.wav", &samples[start..start + 2 * SAMPLE_RATE].repeat(70));
    let events: Vec<_> =
        sandbox.listen(&["--system", &many, "--speed", "1000", "--language", "en"]).collect();
    assert!(events.iter().any(|event| event["call"]["health"]["deferred"].as_u64() > Some(0)));
    assert_eq!(count(&sandbox.meeting(1)["entries"], "no"), 70);
}

#[test]
fn a_call_without_the_runtime_is_recorded_and_transcribed_later() {
    let mut sandbox = Sandbox::default();
    let runtime =
        std::mem::replace(&mut sandbox.paths.runtime, "/nowhere/libonnxruntime.so".into());
    let (code, _, errors) = sandbox.attempt(&[
        "listen",
        "--mic",
        &sandbox.excerpt(Track::Mic, 0.0..6.0),
        "--speed",
        "10",
    ]);
    assert!(
        code == 0 && errors.contains("transcribed later") && errors.contains("sotto setup"),
        "{errors}"
    );
    assert_eq!(sandbox.meeting(1)["untranscribed_seconds"], 6.0);
    sandbox.paths.runtime = runtime;
    sandbox.sotto(&["doctor", "--repair"]);
    assert_eq!(count(&sandbox.meeting(1)["entries"], "making the time"), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_that_arrives_in_mid_call_transcribes_what_went_before() {
    let sandbox = Sandbox::without_models();
    let core = Core::open(sandbox.options()).await.unwrap();
    let id = crate::play(&core, sample(Track::Mic), 1.0).await;
    let health = async || core.handle(GetSnapshot {}).await.unwrap().call.unwrap().health;
    eventually("a deferred utterance", async || (health().await.deferred > 0).then_some(())).await;
    assert!(!health().await.degraded() && health().await.notices.len() == 3);
    core.handle(InstallModels {
        ids: vec!["local-whisper-base".into()],
        folder: Some(Sandbox::default().paths.models),
    })
    .await
    .unwrap();

    let first = async || {
        core.handle(GetMeeting { id })
            .await
            .unwrap()
            .entries
            .into_iter()
            .find(|entry| entry.text.contains("making the time"))
    };
    assert!(eventually("the first words", first).await.start < 2.0);
    core.handle(EndCall { briefing: true }).await.unwrap();
    core.settle().await;
    assert_eq!(
        core.handle(GetMeeting { id }).await.unwrap().background.meeting.untranscribed_seconds,
        0.0
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_double_click_starts_one_call_and_the_next_need_not_wait_for_the_last() {
    let sandbox = Sandbox::default();
    let core = Core::open(sandbox.options()).await.unwrap();
    let start = || core.handle(StartSample { speed: Some(2.0) });
    let (first, second) = tokio::join!(start(), start());
    assert_eq!((first, second.unwrap_err().code), (Ok(1), ErrorCode::Busy));
    for next in [Some(2), None] {
        core.handle(EndCall { briefing: true }).await.unwrap();
        if let Some(id) = next {
            assert_eq!(start().await, Ok(id));
        }
    }
    core.settle().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn speech_after_an_unplugged_microphone_and_a_server_restart_lands_at_the_right_time() {
    let mut sandbox = Sandbox::default();
    let mut sound = SoundServer::start(&mut sandbox).await;
    let (greeting, answer) =
        (sandbox.excerpt(Track::Mic, 0.0..6.0), sandbox.excerpt(Track::System, 5.0..15.0));
    let mut call = sandbox.listen(&["--language", "en"]);
    let sound_is_fine = |call: &mut Listening| {
        call.find(|event| {
            event["type"] == "call_changed" && !event.to_string().contains("\"audio\"")
        })
        .unwrap()
    };
    call.wait_for(&["started"]);
    let (began, asleep, process) =
        (std::time::Instant::now(), std::cell::Cell::new(0.0), call.process.0.id().to_string());
    let speak =
        |call: &mut Listening, sound: &SoundServer, track: Track, file: &str, words: &str| {
            let (_playing, played_at) =
                (sound.play(track, file), began.elapsed().as_secs_f64() - asleep.get());
            let entry = call.wait_for(&["\"entry\"", words]);
            assert_eq!(entry["track"], track.key());
            let lead_in = entry["start"].as_f64().unwrap() - played_at;
            assert!((0.3..1.8).contains(&lead_in), "{lead_in}");
        };
    speak(&mut call, &sound, Track::Mic, &greeting, "making the time");

    sound.unplug_microphone();
    call.wait_for(&["No microphone was found", "Plug it in"]);
    speak(&mut call, &sound, Track::System, &answer, "depots");
    sound.plug_in_microphone(16_000);
    sound_is_fine(&mut call);
    speak(&mut call, &sound, Track::Mic, &greeting, "making the time");

    sound.stop();
    call.wait_for(&["sound server is not running"]);
    sound.restart().await;
    sound_is_fine(&mut call);
    speak(&mut call, &sound, Track::Mic, &greeting, "making the time");

    // Sleep stops the clock, as a pause does, so the first words afterwards come that much sooner.
    let signal = |name: &str| {
        assert!(
            std::process::Command::new("kill").args([name, &process]).status().unwrap().success()
        )
    };
    signal("-STOP");
    std::thread::sleep(std::time::Duration::from_secs(9));
    signal("-CONT");
    std::thread::sleep(std::time::Duration::from_secs(4));
    asleep.set(9.0);
    speak(&mut call, &sound, Track::Mic, &greeting, "making the time");

    // A device that is picked in mid-call takes over: here the other side moves to the near sink.
    sandbox.sotto(&["config", "set", "microphone", "none"]);
    sandbox.sotto(&["config", "set", "system_audio", "near.monitor"]);
    call.wait_for(&["settings_changed", "near.monitor"]);
    let _playing = sound.play(Track::Mic, &greeting);
    assert_eq!(call.wait_for(&["\"entry\"", "planning now"])["track"], "system");
    assert_eq!(call.end()["untranscribed_seconds"], 0.0);
    assert_eq!(count(&sandbox.meeting(1)["entries"], "depots"), 1);
}
