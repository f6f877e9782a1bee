//! The library as a whole: finding things in it, playing them, and what it keeps on disk.

mod backup;
mod playback;
mod recovery;
mod storage;

pub(crate) use recovery::open_store;
use sotto_agents::Host;
use sotto_protocol::*;

use crate::Core;

impl Handle<Search> for Core {
    async fn handle(&self, Search { query }: Search) -> Result<Vec<Hit>> {
        Ok(self.store.search(&query).await?)
    }
}

impl Handle<ListActions> for Core {
    async fn handle(&self, _: ListActions) -> Result<Vec<Action>> {
        Ok(self.store.open_actions().await?)
    }
}

impl Handle<MarkAction> for Core {
    async fn handle(&self, MarkAction { meeting_id, source, done }: MarkAction) -> Result<()> {
        let (errand, gone) = (self.errand(meeting_id), || Error::not_found("such action"));
        match source {
            ActionSource::Insight(id) => errand
                .revise(|cards| {
                    cards.iter_mut().find(|card| card.id == id).map(|card| card.answered = done)
                })
                .await?
                .ok_or_else(gone),
            ActionSource::Briefing(place) => {
                let mut briefing = errand.synthesis().await?.1.ok_or_else(gone)?;
                let point = briefing
                    .sections
                    .entry(Section::ActionPlan)
                    .or_default()
                    .get_mut(place)
                    .ok_or_else(gone)?;
                point.status = Some(if done { PointStatus::Done } else { PointStatus::Open });
                errand.save_briefing(&briefing).await
            }
        }
    }
}
