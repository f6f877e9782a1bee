//! Hands speech to a cloud captioner, one connection for each track.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use sotto_audio::Resampler;
use sotto_protocol::*;
use sotto_providers::{LiveInput, LiveOutput};
use tokio::sync::mpsc;

use super::Status;
use super::captions::{Speech, report};

/// Some ten seconds of speech.
const QUEUE: usize = 300;

pub(super) fn run(
    status: &Arc<Status>,
    model_id: &str,
    tracks: PerTrack<bool>,
    speech: &Receiver<Speech>,
) {
    let core = &status.core;
    let mut links = PerTrack::from_fn(|track| {
        let resampler = Resampler::new(SAMPLE_RATE, core.providers.live_rate(model_id))
            .ok()
            .filter(|_| tracks[track])?;
        let (sender, input) = mpsc::channel(QUEUE);
        core.runtime.spawn(keep_captioning(status.clone(), model_id.to_owned(), track, input));
        Some((resampler, sender))
    });
    for Speech { track, start, samples: spoken, ended, .. } in speech {
        let Some((resampler, sender)) = &mut links[track] else { continue };
        let mut samples = Vec::new();
        resampler.push(&spoken, &mut samples);
        let audio = (!samples.is_empty()).then_some(LiveInput::Audio { turn: start, samples });
        for input in audio.into_iter().chain(ended.then_some(LiveInput::EndOfTurn)) {
            let _ = sender.try_send(input);
        }
    }
}

async fn keep_captioning(
    status: Arc<Status>,
    model_id: String,
    track: Track,
    mut input: mpsc::Receiver<LiveInput>,
) {
    let (errand, language) =
        (status.core.errand(status.meeting_id), status.languages.lock()[track].clone());
    let show = |output| match output {
        LiveOutput::Connected => report(&status, CaptionState::Ok, None),
        LiveOutput::Reconnecting(error) => {
            report(
                &status,
                CaptionState::Reconnecting,
                Some(Error {
                    message: format!("Live captions are reconnecting. {}", error.message),
                    ..error
                }),
            );
        }
        LiveOutput::Caption { turn, text } => status.caption(track, turn, text),
    };
    while !input.is_closed()
        && let Err(error) = status
            .core
            .providers
            .caption(&model_id, language.as_deref(), &errand, &mut input, &show)
            .await
    {
        let may_be_lifted = error.code == ErrorCode::PrivacyFirst;
        report(&status, CaptionState::Off, Some(error));
        if !may_be_lifted {
            break;
        }
        // What is said while Privacy First is on must not be sent once it is off.
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            let lifted = status.core.providers.check(&model_id, "").is_ok();
            while input.try_recv().is_ok() {}
            if lifted || input.is_closed() {
                break;
            }
        }
    }
}
