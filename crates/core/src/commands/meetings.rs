//! The library, and what the user says about a meeting.

use sotto_agents::{highlights, summarise};
use sotto_protocol::*;

use super::typed;
use crate::files::{name_of, read_document};
use crate::{Core, blocking};

const MOST_OF_EACH: usize = 50;

fn checked(plan: MeetingPlan) -> Result<MeetingPlan> {
    let mut title = typed("A title", &plan.title, 0..=200)?.replace(char::is_control, " ");
    if title.is_empty() {
        title = jiff::ZonedDateTime::now().strftime("Meeting on %-d %B, %H:%M").to_string();
    }
    Ok(MeetingPlan {
        title,
        group: typed("A group's name", &plan.group, 0..=100)?,
        context: typed("The context", &plan.context, 0..=8000)?,
        ..plan
    })
}

/// `id` is that of the item being saved, which needs no more room if it exists already.
fn room_for(what: &str, id: Id, count: usize) -> Result<()> {
    if id == 0 && count >= MOST_OF_EACH {
        Err(Error::invalid(format!("A meeting holds at most {MOST_OF_EACH} {what}.")))
    } else {
        Ok(())
    }
}

impl Handle<GetSnapshot> for Core {
    async fn handle(&self, _: GetSnapshot) -> Result<Snapshot> {
        Ok(self.snapshot())
    }
}

impl Handle<ListMeetings> for Core {
    async fn handle(&self, _: ListMeetings) -> Result<Vec<Meeting>> {
        Ok(self.store.meetings().await?)
    }
}

impl Handle<GetMeeting> for Core {
    async fn handle(&self, GetMeeting { id }: GetMeeting) -> Result<MeetingDetail> {
        let store = &self.store;
        let (background, entries, insights, (signals, briefing)) = tokio::try_join!(
            store.background(id),
            store.entries(id),
            store.insights(id),
            store.synthesis(id)
        )?;
        let highlights = entries.iter().flat_map(highlights).collect();
        Ok(MeetingDetail { background, entries, insights, highlights, signals, briefing })
    }
}

impl Handle<PlanMeeting> for Core {
    async fn handle(&self, PlanMeeting { plan }: PlanMeeting) -> Result<Id> {
        let id = self.store.plan_meeting(&checked(plan)?, crate::now()).await?;
        self.announce_meeting(id).await.map(|()| id)
    }
}

impl Handle<EditMeeting> for Core {
    async fn handle(&self, EditMeeting { id, plan }: EditMeeting) -> Result<()> {
        self.store.set_plan(id, &checked(plan)?).await?;
        self.mirror(id).await;
        self.announce_meeting(id).await
    }
}

impl Handle<SaveDirective> for Core {
    async fn handle(&self, SaveDirective { meeting_id, directive }: SaveDirective) -> Result<()> {
        room_for(
            "directives",
            directive.id,
            self.store.background(meeting_id).await?.directives.len(),
        )?;
        let text = typed("A directive", &directive.text, 1..=2000)?;
        self.store.save_directive(meeting_id, &Directive { text, ..directive }).await?;
        self.announce_meeting(meeting_id).await
    }
}

impl Handle<RemoveDirective> for Core {
    async fn handle(&self, RemoveDirective { meeting_id, id }: RemoveDirective) -> Result<()> {
        self.store.remove_directive(meeting_id, id).await?;
        self.announce_meeting(meeting_id).await
    }
}

impl Handle<AttachDocument> for Core {
    async fn handle(&self, AttachDocument { meeting_id, path }: AttachDocument) -> Result<()> {
        room_for("documents", 0, self.store.background(meeting_id).await?.documents.len())?;
        let (name, model_id) = (name_of(&path), self.store.settings().await?.summary_model);
        let text = blocking(move || read_document(&path)).await?;
        let document = summarise(&self.errand(meeting_id), &model_id, name, &text).await?;
        self.store.add_document(meeting_id, &document).await?;
        self.announce_meeting(meeting_id).await
    }
}

impl Handle<RemoveDocument> for Core {
    async fn handle(&self, RemoveDocument { meeting_id, id }: RemoveDocument) -> Result<()> {
        self.store.remove_document(meeting_id, id).await?;
        self.announce_meeting(meeting_id).await
    }
}
