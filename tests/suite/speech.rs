//! What the real models make of real sound.

use serde_json::Value;
use sotto_protocol::Track;
use sotto_tests::*;

const MODELS: [&str; 2] = ["local-whisper-base", "local-parakeet-tdt-0.6b"];

fn transcribe(sandbox: &Sandbox, model: &str, file: &str) -> Value {
    sandbox.json(&["transcribe", file, "--model", model, "--format", "json"])["entries"].take()
}

#[test]
fn both_models_transcribe_the_sample_and_keep_a_one_word_answer_at_its_time() {
    let sandbox = Sandbox::default();
    for model in MODELS {
        let entries = transcribe(&sandbox, model, &sample(Track::System));
        for phrase in ["opened two new depots", "too expensive for us", "go with the pilot"] {
            assert!(words_of(&entries).contains(phrase), "{model}: {entries}");
        }
        let answer = &entries[2];
        assert_eq!(answer["text"].as_str().unwrap().trim_end_matches('.'), "No");
        assert!(answer["end"].as_f64().unwrap() - answer["start"].as_f64().unwrap() < 1.0);
    }
}

#[test]
fn a_long_recording_heard_side_by_side_has_every_line_in_order() {
    let sandbox = Sandbox::default();
    let file = sandbox.wav("twice.wav", &samples_of(&sample(Track::System)).repeat(2));
    for model in MODELS {
        let entries = transcribe(&sandbox, model, &file);
        assert_eq!(words_of(&entries).matches("too expensive for us").count(), 2, "{entries}");
        let starts = entries.as_array().unwrap().iter().map(|entry| entry["start"].as_f64());
        assert!(starts.is_sorted(), "{entries}");
    }
}

#[test]
fn silence_hiss_and_chords_give_no_text() {
    let sandbox = Sandbox::default();
    let hiss = (0..80_000_u64).map(|i| (i * i * 7919 % 1009) as f32 / 5000.0 - 0.1);
    let chords = (0..160_000).map(|i| {
        let (time, root) = (i as f32 / 16_000.0, [220.0, 262.0, 196.0, 294.0][i / 8000 % 4]);
        [1.0, 1.26, 1.5, 2.0]
            .iter()
            .map(|ratio| (time * root * ratio * std::f32::consts::TAU).sin())
            .sum::<f32>()
            * 0.15
            * (-6.0 * (time % 0.5)).exp()
    });
    let file = sandbox
        .wav("noise.wav", &[0.0; 48_000].into_iter().chain(hiss).chain(chords).collect::<Vec<_>>());
    for model in MODELS {
        assert_eq!(words_of(&transcribe(&sandbox, model, &file)), "");
    }
}

#[test]
fn recorded_music_gives_no_text_and_chinese_and_german_are_kept() {
    let Some(data) = shared_data() else { return };
    let sandbox = Sandbox::default();
    for model in MODELS {
        let heard =
            |file: &str| words_of(&transcribe(&sandbox, model, data.join(file).to_str().unwrap()));
        assert_eq!(heard("noise/music-jazz.flac") + &heard("noise/city-traffic.flac"), "");
        assert!(heard("speech/fleurs/fleurs-zh-1883.flac").contains("完工"));
        assert!(heard("speech/fleurs/fleurs-de-000.ogg").contains("die insel verlassen"));
    }
}

#[test]
fn an_accelerator_that_is_not_offered_gives_way_to_the_processor_with_the_reason() {
    let sandbox = Sandbox::with_models(&["local-whisper-base"]);
    sandbox.sotto(&["config", "set", "accelerator", "directml"]);
    assert!(
        sandbox
            .sotto(&["transcribe", &sandbox.excerpt(Track::Mic, 0.0..6.0)])
            .contains("making the time")
    );
    assert!(
        sandbox.attempt(&["doctor"]).1.contains(
            "the processor. DirectML cannot be used: this ONNX Runtime does not offer it."
        )
    );
}

#[test]
fn a_quiet_voice_just_before_a_loud_one_is_not_passed_over() {
    let Some(data) = shared_data() else { return };
    let sandbox = Sandbox::default();
    let [quiet, loud] = ["fleurs/fleurs-en-004.ogg", "ami/EN2001e-MEO069-01_10-29_90.flac"]
        .map(|name| samples_of(data.join("speech").join(name).to_str().unwrap()));
    let file =
        sandbox.wav("both.wav", &[&quiet[17_920..], &[0.0; 11_200], &loud[..67_200]].concat());
    let words = words_of(&transcribe(&sandbox, MODELS[1], &file));
    assert!(
        words
            .split_once("feathers")
            .is_some_and(|(_, rest)| rest.contains("not a hundred percent")),
        "{words}"
    );
}
