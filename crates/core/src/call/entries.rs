//! The thread that turns utterances into saved entries, and the task that fills in behind it.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use sotto_protocol::*;
use tokio::sync::mpsc;

use super::Status;
use crate::speakers::Labeller;
use crate::speech::{Heard, Scribe, Transcriber};

const QUEUE: usize = 48;

/// The recording on disk is at most a second behind the call.
const FLUSHED_AFTER: Duration = Duration::from_millis(1500);

pub(super) fn start(
    scribe: Scribe,
    status: Arc<Status>,
    model_id: &str,
    language: &str,
) -> (SyncSender<Heard>, JoinHandle<()>, tokio::task::JoinHandle<()>) {
    let (sender, queue) = sync_channel::<Heard>(QUEUE);
    let (fill_gaps, requests) = mpsc::channel(1);
    let filling =
        tokio::spawn(fill_in(scribe.clone(), status.clone(), model_id.to_owned(), requests));
    let mut transcribers = PerTrack::from_fn(|_| {
        Transcriber::new(scribe.core.errand(scribe.meeting_id), model_id, language)
    });
    let thread = std::thread::spawn(move || {
        status.notice(Concern::Transcription, transcribers.mic.prepare().err().map(reassure));
        let mut labellers = PerTrack::from_fn(|track| {
            let shared =
                scribe.tracks.iter().find(|recorded| recorded.track == track && recorded.shared);
            shared.map(|recorded| Labeller::new(scribe.core.clone(), scribe.meeting_id, recorded))
        });
        let explain_labels = || {
            let missing = scribe
                .tracks
                .iter()
                .any(|recorded| recorded.shared)
                .then(|| scribe.core.models.speaker_models().err());
            let explain = |error: Error| Error {
                message: format!(
                    "Speakers are labelled by their side of the call. {}",
                    error.message
                ),
                ..error
            };
            status.notice(Concern::Speakers, missing.flatten().map(explain));
        };
        explain_labels();
        let (mut saved_until, mut has_gaps) = (PerTrack::<usize>::default(), false);
        for heard in queue {
            let (track, spoken) = (heard.track, usize::from(heard.utterance.is_some()));
            let transcriber = &mut transcribers[track];
            status.explain_relief();
            let shed = status.sheds(Relief::ShedSpeakerLabels) && labellers[track].is_some();
            let result =
                scribe.write_down(transcriber, &heard, labellers[track].as_mut().filter(|_| !shed));
            explain_labels();
            status.settle_captions(track, heard.span.end);
            status.languages.lock()[track] = transcriber.recognizer.language().map(str::to_owned);
            status.update(|call| {
                call.health.queued -= spoken;
                call.health.unlabelled += if shed { spoken } else { 0 };
                *if result.is_ok() {
                    &mut call.health.transcribed
                } else {
                    &mut call.health.deferred
                } += spoken;
            });
            status.explain_relief();
            if result.is_ok() {
                has_gaps |=
                    std::mem::replace(&mut saved_until[track], heard.span.end) != heard.span.start;
            }
            match result.and_then(|()| transcriber.prepare()) {
                Err(error) => status.notice(Concern::Transcription, Some(reassure(error))),
                Ok(()) if status.queued() == 0 => {
                    status.notice(Concern::Transcription, None);
                    if std::mem::take(&mut has_gaps) {
                        let _ = fill_gaps.try_send(());
                    }
                }
                Ok(()) => {}
            }
        }
    });
    (sender, thread, filling)
}

fn reassure(error: Error) -> Error {
    Error {
        message: format!(
            "{} The call is being recorded, and will be transcribed later.",
            error.message
        ),
        ..error
    }
}

async fn fill_in(
    scribe: Scribe,
    status: Arc<Status>,
    model_id: String,
    mut requests: mpsc::Receiver<()>,
) {
    while requests.recv().await.is_some() && !requests.is_closed() {
        tokio::time::sleep(FLUSHED_AFTER).await;
        if let Err(error) = scribe
            .core
            .catch_up(scribe.meeting_id, &model_id, scribe.crew.clone(), |_| Ok(()))
            .await
        {
            status.notice(Concern::Transcription, Some(reassure(error)));
        }
    }
}
