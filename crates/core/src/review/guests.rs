//! One guest's connection to a room.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message as Frame, WebSocket};
use sotto_protocol::*;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::sharing::{Door, secret};

const FRAMES_A_SECOND: usize = 5;
/// For joining, and for taking what is sent.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn encode(frame: &RoomFrame) -> String {
    serde_json::to_string(frame).expect("protocol types are plain data")
}

struct Guest {
    door: Arc<Door>,
    socket: WebSocket,
    seat: Option<ParticipantId>,
    /// Cancelled when the same guest connects again.
    replaced: CancellationToken,
    /// The last event that this guest has.
    seq: u64,
    recent: VecDeque<Instant>,
    bytes_sent: usize,
}

pub(super) async fn serve(door: Arc<Door>, address: IpAddr, socket: WebSocket) {
    let mut guest = Guest {
        door: door.clone(),
        socket,
        seat: None,
        replaced: CancellationToken::new(),
        seq: 0,
        recent: VecDeque::new(),
        bytes_sent: 0,
    };
    guest.converse(address).await;
    door.review.book(address, guest.bytes_sent);
    if let Some(seat) = guest.seat {
        door.review
            .update(|room| drop((!guest.replaced.is_cancelled()).then(|| room.leave(seat))))
            .await;
    }
}

impl Guest {
    /// Until either side has gone. One who falls too far behind is dropped, and joins again.
    async fn converse(&mut self, address: IpAddr) -> Option<()> {
        let (mut frames, join_by) =
            (self.door.review.frames.subscribe(), Instant::now() + PATIENCE);
        loop {
            tokio::select! {
                () = self.door.closed.cancelled() => return None,
                () = self.replaced.cancelled() => return self.refuse(Error::new(ErrorCode::Cancelled, "You have joined from somewhere else.")).await,
                () = tokio::time::sleep_until(join_by), if self.seat.is_none() => return None,
                sent = frames.recv(), if self.seat.is_some() => {
                    let (frame, json) = &*sent.ok()?;
                    if matches!(&frame.event, RoomEvent::Presence { participants } if participants.get(self.seat?).is_some_and(|own| own.gone)) {
                        return self.refuse(Error::new(ErrorCode::Refusal, "The host has removed you from this review.")).await;
                    } else if frame.seq > self.seq {
                        self.seq = frame.seq;
                        self.send(json.clone()).await?;
                    }
                }
                received = self.socket.recv() => match received?.ok()? {
                    Frame::Ping(_) | Frame::Pong(_) => {}
                    Frame::Close(_) => return None,
                    frame => match self.take(&frame.into_data()).await {
                        Ok(None) => {}
                        Ok(Some(welcome)) => self.send(encode(&RoomFrame { seq: self.seq, event: welcome })).await?,
                        Err(error) => self.refuse(error).await?,
                    },
                },
            }
            if self.bytes_sent > 10_000 {
                self.door.review.book(address, std::mem::take(&mut self.bytes_sent));
            }
        }
    }

    async fn take(&mut self, json: &[u8]) -> Result<Option<RoomEvent>> {
        self.recent.retain(|time| time.elapsed() < Duration::from_secs(1));
        if self.recent.len() >= FRAMES_A_SECOND {
            return Err(Error::new(ErrorCode::Busy, "That was too fast. Try again in a second."));
        }
        self.recent.push_back(Instant::now());
        let review = self.door.review.clone();
        match (
            serde_json::from_slice(json)
                .map_err(|_| Error::invalid("That is not a frame that a guest can send."))?,
            self.seat,
        ) {
            (frame, Some(seat)) => {
                review.change(|room| room.take(seat, frame)).await.map(|()| None)
            }
            (GuestFrame::Join { name, resume_key }, None) => {
                let join = |room: &mut sotto_review::Room| {
                    let (participant, resume_key) = room.join(&name, resume_key, secret()?)?;
                    review
                        .connections
                        .lock()
                        .insert(participant, self.replaced.clone())
                        .inspect(|earlier| earlier.cancel());
                    (self.seat, self.seq) = (Some(participant), room.view().seq);
                    Ok(Some(RoomEvent::Welcome {
                        participant,
                        resume_key,
                        snapshot: Box::new(room.view().clone()),
                    }))
                };
                review.change(join).await
            }
            (_, None) => Err(Error::invalid("Join first.")),
        }
    }

    async fn refuse(&mut self, Error { code, message, .. }: Error) -> Option<()> {
        self.send(encode(&RoomFrame { seq: self.seq, event: RoomEvent::Error { code, message } }))
            .await
    }

    async fn send(&mut self, json: String) -> Option<()> {
        self.bytes_sent += json.len();
        timeout(PATIENCE, self.socket.send(Frame::text(json))).await.ok()?.ok()
    }
}
