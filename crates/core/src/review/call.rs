//! The call that is recorded beside a review.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use sotto_protocol::*;
use sotto_review::{Room, Voice};
use tokio::sync::broadcast;
use tokio::time::Instant;

use super::Review;
use crate::speakers::is_unidentified;

/// After this, a paused review no longer keeps a silent call going.
const LONGEST_BREAK: Duration = Duration::from_secs(2 * 3600);

/// When the review was paused, in seconds of its call. A line may be saved long after it was said.
#[derive(Default)]
struct Pauses(Vec<Range<f64>>);

impl Pauses {
    fn note(&mut self, paused: bool, seconds: f64) {
        match self.0.last_mut().filter(|pause| pause.end.is_infinite()) {
            Some(open) if !paused => open.end = seconds,
            None if paused => self.0.push(seconds..f64::INFINITY),
            _ => {}
        }
    }

    fn touch(&self, said: Range<f64>) -> bool {
        self.0.iter().any(|pause| said.start < pause.end && pause.start < said.end)
    }
}

impl Review {
    /// People read, type and take breaks. A call that stopped for their silence would end the review.
    pub(super) async fn keep_call_alive(self: Arc<Self>) {
        let mut last_live = Instant::now();
        loop {
            tokio::time::sleep(Duration::from_secs(20)).await;
            match self.read(|room| room.view().state).await {
                RoomState::Live => last_live = Instant::now(),
                RoomState::Paused if last_live.elapsed() < LONGEST_BREAK => {}
                _ => continue,
            }
            if self.core.events.read(|now| now.is_live(self.id)) {
                let _ = self.core.handle(KeepRecording {}).await;
            }
        }
    }

    pub(super) async fn follow_call(self: Arc<Self>, mut events: broadcast::Receiver<Envelope>) {
        let mut call = self.core.events.read(|now| now.call.clone());
        let mut pauses = Pauses::default();
        loop {
            let Ok(Envelope { event, .. }) = events.recv().await else { continue };
            let own = call.as_ref().filter(|call| call.meeting_id == self.id);
            match event {
                Event::CallChanged { call: now } => {
                    if own.is_some() && now.is_none() {
                        self.update(|room| drop(room.act(HostAction::Stop))).await;
                    }
                    pauses.0.retain(|_| own.is_some());
                    call = now;
                }
                Event::Room { meeting_id, frame } if meeting_id == self.id && own.is_some() => {
                    if let RoomEvent::Timer { state, .. } = frame.event {
                        let seconds = self.core.events.read(|now| now.seconds);
                        pauses.note(state == RoomState::Paused, seconds);
                    }
                }
                Event::Caption { .. } if own.is_some() => self.update(Room::stir).await,
                Event::EntryAdded { meeting_id, entry, .. }
                    if meeting_id == self.id
                        && !pauses.touch(entry.start..entry.end)
                        && let Some(call) = own =>
                {
                    let voice = self.voice_of(&entry, call).await.unwrap_or(Voice::Unidentified);
                    self.update(|room| drop(room.hear(voice, &entry.text))).await;
                }
                _ => {}
            }
        }
    }

    /// A line that is only labelled by its side of the call could be anyone's there.
    async fn voice_of(&self, entry: &Entry, call: &Call) -> Option<Voice> {
        let (tracks, speakers) = (
            self.core.store.tracks(self.id).await.ok()?,
            self.core.store.background(self.id).await.ok()?.speakers,
        );
        if entry.track == Track::Mic
            && !tracks.iter().any(|recorded| recorded.track == Track::Mic && recorded.shared)
        {
            return Some(Voice::Host);
        }
        let speaker = speakers.into_iter().find(|speaker| speaker.answers_to(entry.speaker_id))?;
        let shed = call.health.relief.contains(&Relief::ShedSpeakerLabels);
        (!shed
            && !is_unidentified(&speaker)
            && (speaker.named || self.core.models.has_speaker_models()))
        .then_some(Voice::Speaker(speaker))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_said_during_a_pause_is_known_as_such_after_the_resume() {
        let mut pauses = Pauses::default();
        for (paused, seconds) in [(false, 9.0), (true, 10.0), (false, 20.0), (false, 21.0)] {
            pauses.note(paused, seconds);
        }
        assert_eq!(
            [5.0..9.0, 12.0..15.0, 19.0..22.0, 20.5..25.0].map(|said| pauses.touch(said)),
            [false, true, true, false]
        );
    }
}
