//! What the host does with a review.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sotto_protocol::*;
use sotto_review::{Room, Source, write_record};

use crate::files::read_source;
use crate::{Core, blocking};

impl Handle<ReadSections> for Core {
    async fn handle(&self, ReadSections { path }: ReadSections) -> Result<Vec<Heading>> {
        blocking(move || Ok(read_source(&path)?.0.headings)).await
    }
}

impl Handle<CreateReview> for Core {
    async fn handle(&self, CreateReview { path }: CreateReview) -> Result<Id> {
        let (source, pdf) = blocking(move || read_source(&path)).await?;
        // "You" would be a strange name for guests to read.
        let host = Some(self.store.settings().await?.user_name)
            .filter(|name| *name != Settings::default().user_name);
        let plan = MeetingPlan {
            title: format!("Review of {}", source.name).chars().take(200).collect(),
            ..MeetingPlan::default()
        };
        let (meeting, room) = (
            Meeting { plan, started_at: crate::now(), ..Meeting::default() },
            Room::new(&source, host.as_deref().unwrap_or("Host")).saved(),
        );
        let id = self.store.add_review(&meeting, &room, &source, &pdf).await?;
        self.announce_meeting(id).await.map(|()| id)
    }
}

impl Handle<GetRoom> for Core {
    async fn handle(&self, GetRoom { meeting_id }: GetRoom) -> Result<(RoomView, Hosting)> {
        let review = self.review(meeting_id).await?;
        Ok((review.read(|room| room.view().clone()).await, review.announce_hosting()))
    }
}

impl Handle<ActInRoom> for Core {
    async fn handle(&self, ActInRoom { meeting_id, action }: ActInRoom) -> Result<()> {
        let review = self.review(meeting_id).await?;
        let record = async || match self.events.read(|now| now.is_live(meeting_id)) {
            true => Ok(()),
            false => self
                .handle(StartCall {
                    options: CallOptions { meeting_id: Some(meeting_id), ..CallOptions::default() },
                })
                .await
                .map(drop),
        };
        match &action {
            HostAction::Share(true) => review.share().await?,
            HostAction::Share(false) => review.stop_sharing(),
            HostAction::FinishGraph => {
                review.models.choose("review_graph").map(|_| review.graph.lock().finish = true)?
            }
            HostAction::Start { setup, listen } => {
                review.read(|room| room.check_start(setup)).await?;
                if *listen {
                    record().await?;
                } else if self.store.meeting(meeting_id).await?.status == MeetingStatus::Planned {
                    self.store
                        .end_recording(meeting_id, PerTrack::default(), false, &WrapUp::default())
                        .await?;
                    self.announce_meeting(meeting_id).await?;
                }
            }
            // After a restart the call is over too. If it cannot go on, typing still can.
            HostAction::Resume
                if review
                    .read(|room| room.listens && room.view().state == RoomState::Paused)
                    .await =>
            {
                record().await.err().into_iter().for_each(|error| self.report(error));
            }
            _ => {}
        }
        review.announce_hosting();
        review.change(|room| room.act(action)).await
    }
}

impl Handle<RenderPage> for Core {
    async fn handle(&self, RenderPage { meeting_id, page }: RenderPage) -> Result<String> {
        Ok(format!(
            "data:image/png;base64,{}",
            BASE64_STANDARD.encode(self.review(meeting_id).await?.page(page).await?)
        ))
    }
}

impl Core {
    /// From what is stored, so that it also works while another program runs the room.
    pub(crate) async fn review_record(&self, meeting_id: Id) -> Result<Vec<u8>> {
        let stored = self.store.review::<Source>(meeting_id).await.map_err(|error| {
            match Error::from(error) {
                error if error.code == ErrorCode::NotFound => {
                    error.remedy("Only a document review has a PDF record.")
                }
                error => error,
            }
        })?;
        blocking(move || {
            write_record(
                Arc::new(stored.pdf),
                &stored.source,
                Room::restore(&stored.room, &stored.source, Vec::new())?.view(),
            )
        })
        .await
    }
}
