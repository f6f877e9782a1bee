//! Who said what, with the real models, and putting it right.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;
use sotto_core::Core;
use sotto_protocol::*;
use sotto_tests::*;

async fn sample_call(core: &Core) -> MeetingDetail {
    let id = core.handle(StartSample { speed: Some(4.0) }).await.unwrap();
    core.settle().await;
    core.handle(GetMeeting { id }).await.unwrap()
}

fn line<'a>(meeting: &'a MeetingDetail, words: &str) -> &'a Entry {
    meeting.entries.iter().find(|entry| entry.text.contains(words)).unwrap()
}

async fn rename(core: &Core, meeting_id: Id, id: Id, name: &str) {
    core.handle(SaveSpeaker {
        meeting_id,
        speaker: Speaker { id, name: name.into(), ..Speaker::default() },
    })
    .await
    .unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn voices_are_told_apart_corrected_and_known_again_only_when_asked() {
    let Some(sandbox) = Sandbox::with_speaker_models() else { return };
    let core = Core::open(sandbox.options()).await.unwrap();
    let first = sample_call(&core).await;
    let said = [
        "making the time",
        "two new depots",
        "too expensive",
        "need training",
        "go with the pilot",
    ];
    assert_eq!(
        said.map(|words| line(&first, words).speaker.as_str()),
        ["You", "Speaker 1", "Speaker 2", "Speaker 1", "Speaker 2"]
    );
    assert_eq!(core.handle(ListVoices {}).await.unwrap(), []);

    let (meeting_id, buyer) = (1, line(&first, "too expensive").speaker_id);
    let again = async || core.handle(GetMeeting { id: 1 }).await.unwrap();
    rename(&core, meeting_id, buyer, "Buyer").await;
    core.handle(MoveLine {
        meeting_id,
        entry_id: line(&first, "need training").id,
        speaker_id: Some(buyer),
    })
    .await
    .unwrap();
    core.handle(FindSpeakers { meeting_id, count: None }).await.unwrap();
    let corrected = again().await;
    assert_eq!(
        said.map(|words| line(&corrected, words).speaker.as_str()),
        ["You", "Speaker 1", "Buyer", "Buyer", "Buyer"]
    );
    let into = line(&first, "two new depots").speaker_id;
    core.handle(MergeSpeakers { meeting_id, from: buyer, into }).await.unwrap();
    let names = again().await.background.speakers.into_iter().map(|speaker| speaker.name);
    assert_eq!(names.collect::<Vec<_>>(), ["You", "Buyer"]);
    core.handle(UndoCorrection { meeting_id }).await.unwrap();
    assert_eq!(
        (again().await.entries, again().await.background.speakers),
        (corrected.entries, corrected.background.speakers)
    );

    core.handle(MoveLine {
        meeting_id,
        entry_id: line(&first, "need training").id,
        speaker_id: None,
    })
    .await
    .unwrap();
    core.handle(RememberVoice { meeting_id, speaker_id: buyer }).await.unwrap();
    let suggestions = |meeting: MeetingDetail| {
        meeting
            .background
            .speakers
            .into_iter()
            .map(|speaker| speaker.suggestion)
            .collect::<Vec<_>>()
    };
    assert_eq!(suggestions(sample_call(&core).await), ["", "", "Buyer"]);
    core.handle(ForgetVoice { id: core.handle(ListVoices {}).await.unwrap()[0].id }).await.unwrap();
    core.handle(FindSpeakers { meeting_id: 2, count: Some(2) }).await.unwrap();
    assert_eq!(suggestions(core.handle(GetMeeting { id: 2 }).await.unwrap()), ["", "", ""]);
}

#[test]
fn an_utterance_is_split_where_the_speaker_changes_live_and_in_a_file() {
    let Some(sandbox) = Sandbox::with_speaker_models() else { return };
    let speech = |track, index: usize| {
        let entry = sandbox.json(&["transcribe", &sample(track), "--format", "json"])["entries"]
            [index]
            .take();
        let [start, end] = ["start", "end"].map(|side| samples_in(entry[side].as_f64().unwrap()));
        samples_of(&sample(track))[start..end].to_vec()
    };
    let file = sandbox.wav(
        "joined.wav",
        &[&speech(Track::Mic, 0), &speech(Track::System, 1)[..3 * SAMPLE_RATE]].concat(),
    );
    let from_file =
        sandbox.json(&["transcribe", &file, "--speakers", "--format", "json"])["entries"].take();
    let live = sandbox
        .listen(&["--system", &file, "--speed", "4"])
        .filter(|event| event["type"] == "entry")
        .collect();
    for entries in [from_file, live] {
        let holding = |words| {
            entries
                .as_array()
                .unwrap()
                .iter()
                .find(|entry| entry["text"].as_str().unwrap().contains(words))
                .unwrap()
        };
        assert!(holding("Honestly")["text"].as_str().unwrap().starts_with("Honestly"), "{entries}");
        assert_ne!(holding("planning")["speaker_id"], holding("Honestly")["speaker_id"]);
    }
}

#[test]
fn without_a_voiceprint_model_lines_are_labelled_by_track_with_the_reason() {
    let sandbox = Sandbox::with_models(&["local-whisper-base"]);
    let (code, out, errors) = sandbox.attempt(&[
        "listen",
        "--system",
        &sandbox.excerpt(Track::System, 5.0..15.0),
        "--speed",
        "8",
    ]);
    assert!(
        code == 0 && out.contains("Them:") && errors.contains("Voiceprints is not installed"),
        "{errors}"
    );
}

#[test]
fn the_far_side_on_a_loudspeaker_is_not_put_in_the_users_mouth_live_or_from_the_recording() {
    let mut sandbox = Sandbox::default();
    let far = &samples_of(&sample(Track::System))[5 * SAMPLE_RATE..29 * SAMPLE_RATE];
    let near = samples_of(&sandbox.excerpt(Track::Mic, 0.0..6.0));
    let heard = |at: usize| {
        let echo = [(2400, 0.5), (2700, -0.25), (3600, 0.12)]
            .iter()
            .filter_map(|(late, gain)| Some(far[at.checked_sub(*late)?] * gain));
        echo.sum::<f32>() + near.get(at.wrapping_sub(3 * SAMPLE_RATE)).unwrap_or(&0.0)
    };
    let (mic, system) = (
        sandbox.wav("room.wav", &(0..far.len()).map(heard).collect::<Vec<_>>()),
        sandbox.wav("far.wav", far),
    );
    let call = ["listen", "--mic", &mic, "--system", &system, "--speed", "4"];
    sandbox.sotto(&call);
    let runtime = std::mem::replace(&mut sandbox.paths.runtime, "/nowhere".into());
    sandbox.sotto(&call);
    sandbox.paths.runtime = runtime;
    sandbox.sotto(&["doctor", "--repair"]);
    for id in [1, 2] {
        let mut entries = sandbox.meeting(id)["entries"].take();
        entries.as_array_mut().unwrap().retain(|entry| entry["track"] == "mic");
        let own = words_of(&entries);
        assert!(
            own.contains("making the time")
                && own.contains("planning now")
                && own.split(' ').count() < 17,
            "{id}: {own}"
        );
    }
}

#[test]
fn after_a_long_silence_the_call_asks_and_then_ends() {
    let sandbox = Sandbox::default();
    sandbox.sotto(&["config", "set", "silence_minutes", "1"]);
    let events: Vec<_> = sandbox
        .listen(&[
            "--mic",
            &sandbox.wav("quiet.wav", &vec![0.0; 400 * SAMPLE_RATE]),
            "--speed",
            "40",
        ])
        .collect();
    assert!(events.iter().any(|event| event["call"]["stops_at"] == 180.0));
    assert!((180.0..390.0).contains(&events.last().unwrap()["seconds"].as_f64().unwrap()));
}

#[tokio::test(flavor = "multi_thread")]
async fn enhancing_stops_on_a_used_up_quota_and_a_retry_does_only_what_is_left() {
    let (sandbox, batches) =
        (Sandbox::with_models(&["local-whisper-base"]), Arc::new(AtomicUsize::new(0)));
    let counter = batches.clone();
    let model = StandIn::start(move |request| {
        let reply = match request.json["response_format"]["json_schema"]["name"].as_str() {
            Some("analyze") => json!({"items": (0..30).map(|n| json!({"item_type": "observation", "text": format!("Them named depot {n}")})).collect::<Vec<_>>()}),
            Some("enhance_insights") if counter.fetch_add(1, Ordering::SeqCst) == 1 => {
                return Some((StatusCode::PAYMENT_REQUIRED, "{}").into_response());
            }
            Some("enhance_insights") => json!({"operations": [{"op": "elevate", "id": "I1", "new_type": "question"}]}),
            _ => return advice(request),
        };
        Some(openai_reply(&reply.to_string(), "stop"))
    })
    .await;
    sandbox.sotto(&[
        "listen",
        "--system",
        &sandbox.excerpt(Track::System, 5.0..15.0),
        "--speed",
        "8",
    ]);
    sandbox.sotto(&["endpoint", "add", "own", &model.url]);
    sandbox.sotto(&["config", "set", "agents.all.model", "endpoint:own:adviser"]);
    sandbox.sotto(&["analyze", "1"]);
    let core = Core::open(sandbox.options()).await.unwrap();
    let meeting = async || core.handle(GetMeeting { id: 1 }).await.unwrap();
    let enhance = || core.handle(EnhanceInsights { meeting_id: 1, model_id: None });
    assert!(!meeting().await.background.meeting.enhancement.is_needed());
    rename(&core, 1, 1, "Buyer").await;

    assert!(enhance().await.unwrap_err().remedy.contains("another model"));
    let halfway = meeting().await;
    let state = halfway.background.meeting.enhancement;
    assert!(
        state.is_needed()
            && state.status == Some(EnhancementStatus::Partial)
            && halfway.briefing.is_none()
    );
    assert_eq!(halfway.insights.iter().filter(|card| card.enhanced).count(), 25);
    enhance().await.unwrap();
    let done = meeting().await;
    assert!(done.insights.iter().all(|card| card.enhanced
        && card.is("observation")
        && card.text.starts_with("Buyer named")));
    assert!(!done.background.meeting.enhancement.is_needed() && done.briefing.unwrap().is_usable());
    assert_eq!(batches.load(Ordering::SeqCst), 3);
}
