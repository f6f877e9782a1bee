//! A review's guest that speaks the protocol directly.

use std::path::Path;

use futures::{SinkExt, StreamExt};
use sotto_core::Core;
use sotto_protocol::*;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

/// Starts a shared review of the first three sections, without a call. Gives its id and its link.
pub async fn open_review(core: &Core, document: &Path) -> (Id, String) {
    let meeting_id = core.handle(CreateReview { path: document.into() }).await.unwrap();
    let setup = ReviewSetup { scope: vec![0, 1, 2], template: Template::Contract, minutes: 30 };
    for action in [HostAction::Start { setup, listen: false }, HostAction::Share(true)] {
        core.handle(ActInRoom { meeting_id, action }).await.unwrap();
    }
    (meeting_id, core.handle(GetRoom { meeting_id }).await.unwrap().1.link.unwrap())
}

pub struct Guest {
    socket: WebSocketStream<MaybeTlsStream<tokio::net::TcpStream>>,
    pub view: RoomView,
    pub resume_key: Option<String>,
}

impl Guest {
    pub async fn join(link: &str, name: &str, resume_key: Option<String>) -> Self {
        let socket = tokio_tungstenite::connect_async_with_config(
            link.replace("http", "ws") + "socket",
            None,
            true,
        )
        .await
        .unwrap()
        .0;
        let mut guest = Self { socket, view: RoomView::default(), resume_key: None };
        guest
            .send(
                &serde_json::to_string(&GuestFrame::Join { name: name.into(), resume_key })
                    .unwrap(),
            )
            .await;
        let Some(RoomEvent::Welcome { resume_key, .. }) = guest.next().await else {
            panic!("{name} was not let in")
        };
        Self { resume_key: Some(resume_key), ..guest }
    }

    pub async fn send(&mut self, json: &str) {
        self.socket.send(json.into()).await.unwrap();
    }

    pub async fn say(&mut self, text: &str) {
        self.send(&serde_json::json!({"type": "say", "client_id": text.get(..60).unwrap_or(text), "text": text}).to_string()).await;
    }

    /// None once the connection has ended.
    pub async fn next(&mut self) -> Option<RoomEvent> {
        let received = tokio::time::timeout(crate::PATIENCE, self.socket.next()).await.unwrap();
        let frame: RoomFrame = serde_json::from_str(received?.ok()?.to_text().ok()?).ok()?;
        assert!(self.view.apply(frame.clone()), "an event was skipped");
        Some(frame.event)
    }

    pub async fn wait_for(&mut self, what: &str, is_there: impl Fn(&RoomView) -> bool) {
        let began = std::time::Instant::now();
        while !is_there(&self.view) {
            assert!(
                self.next().await.is_some() && began.elapsed() < crate::PATIENCE,
                "no {what} in {:#?}",
                self.view
            );
        }
    }

    /// The message of the next error.
    pub async fn refusal(&mut self) -> String {
        loop {
            if let RoomEvent::Error { message, .. } = self.next().await.expect("an error") {
                return message;
            }
        }
    }
}
