//! The thread that turns utterances into saved entries, and the task that fills in behind it.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use sotto_protocol::*;
use tokio::sync::mpsc;

use super::Status;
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
        let (mut saved_until, mut has_gaps) = (PerTrack::<usize>::default(), false);
        for heard in queue {
            let (track, spoken) = (heard.track, usize::from(heard.utterance.is_some()));
            let transcriber = &mut transcribers[track];
            let result = scribe.write_down(transcriber, &heard);
            status.settle_captions(track, heard.span.end);
            status.languages.lock()[track] = transcriber.recognizer.language().map(str::to_owned);
            status.update(|call| {
                call.health.queued -= spoken;
                *if result.is_ok() {
                    &mut call.health.transcribed
                } else {
                    &mut call.health.deferred
                } += spoken;
            });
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
        if let Err(error) =
            scribe.core.catch_up(scribe.meeting_id, &model_id, scribe.crew.clone()).await
        {
            status.notice(Concern::Transcription, Some(reassure(error)));
        }
    }
}
