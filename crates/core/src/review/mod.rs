//! Runs the rooms of document reviews: their clock, storage, models and guests.

mod answers;
mod call;
mod commands;
mod guests;
mod indexing;
mod models;
mod sharing;
mod tasks;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
pub use sharing::Assets;
use sotto_protocol::*;
use sotto_review::{Index, Now, Room, Source};
use tokio::sync::broadcast;
use tokio::time::{Instant, MissedTickBehavior};
use tokio_util::sync::CancellationToken;

use crate::paths::Claim;
use crate::{Core, blocking};

const SAVE_CLOCK_EVERY: Duration = Duration::from_secs(5);
const UNLOAD_AFTER: Duration = Duration::from_secs(30 * 60);

/// The rooms that this program owns.
pub(crate) type Reviews = tokio::sync::Mutex<HashMap<Id, Arc<Review>>>;

pub(crate) struct Review {
    core: Core,
    id: Id,
    held: tokio::sync::Mutex<Held>,
    index: RwLock<Index>,
    pdf: Arc<Vec<u8>>,
    /// Each frame as it is sent to guests.
    frames: broadcast::Sender<Arc<(RoomFrame, String)>>,
    models: models::ReviewModels,
    graph: Mutex<indexing::GraphWork>,
    share: Mutex<Option<sharing::Share>>,
    hosting: Mutex<Hosting>,
    /// Ends each guest's latest connection.
    connections: Mutex<HashMap<ParticipantId, CancellationToken>>,
    last_question: Mutex<Option<String>>,
    /// Pages are drawn one at a time, however many guests turn them.
    drawing: tokio::sync::Mutex<()>,
    loaded_at: Instant,
    unloaded: CancellationToken,
}

struct Held {
    room: Room,
    saved_messages: usize,
    saved_at: Instant,
    /// None once the room is unloaded.
    claim: Option<Claim>,
}

impl Core {
    /// Loads the room unless it is loaded.
    async fn review(&self, id: Id) -> Result<Arc<Review>> {
        let mut reviews = self.reviews.lock().await;
        if let Some(review) = reviews.get(&id) {
            return Ok(review.clone());
        }
        self.store.meeting(id).await?;
        let (claim, stored) =
            (Some(self.paths.claim_room(id)?), self.store.review::<Source>(id).await?);
        let room = Room::restore(&stored.room, &stored.source, stored.messages)?;
        let mut index = blocking(move || Ok(Index::new(stored.source))).await?;
        index.embeddings = self.store.embeddings(id).await?;
        self.store
            .facts(id)
            .await?
            .into_iter()
            .for_each(|(chunk, facts)| index.facts[chunk] = Some(facts));
        let review = Arc::new(Review {
            core: self.clone(),
            id,
            held: Held {
                saved_messages: room.view().messages.len(),
                room,
                saved_at: Instant::now(),
                claim,
            }
            .into(),
            index: index.into(),
            pdf: stored.pdf.into(),
            frames: broadcast::Sender::new(1024),
            models: models::ReviewModels::new(self.errand(id)),
            graph: Mutex::default(),
            share: Mutex::default(),
            hosting: Mutex::default(),
            connections: Mutex::default(),
            last_question: Mutex::default(),
            drawing: Default::default(),
            loaded_at: Instant::now(),
            unloaded: CancellationToken::new(),
        });
        review.show_index().await?;
        review.spawn(review.clone().keep_time());
        review.spawn(review.clone().follow_call(self.subscribe()));
        review.spawn(review.clone().keep_call_alive());
        review.spawn(review.clone().embed());
        review.spawn(review.clone().grow_graph());
        review.spawn(review.clone().watch_models());
        reviews.insert(id, review.clone());
        Ok(review)
    }

    /// Lets go of a room, if this program has it. What is stored stays.
    pub(crate) async fn unload_review(&self, id: Id) {
        let mut reviews = self.reviews.lock().await;
        if let Some(review) = reviews.remove(&id) {
            let mut held = review.held.lock().await;
            let _ = review.save(&mut held).await;
            review.stop_sharing();
            held.claim = None;
            review.unloaded.cancel();
        }
    }
}

impl Review {
    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.unloaded.clone().run_until_cancelled_owned(work));
    }

    async fn read<T>(&self, look: impl FnOnce(&Room) -> T) -> T {
        look(&self.held.lock().await.room)
    }

    /// Changes the room, saves it, shows the change, and starts the work that it calls for.
    async fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut Room) -> Result<T>) -> Result<T> {
        let mut held = self.held.lock().await;
        held.claim.as_ref().ok_or_else(|| Error::not_found("open review"))?;
        held.room.set_time(Now {
            monotonic_ms: self.loaded_at.elapsed().as_millis() as u64,
            epoch_ms: crate::now(),
        });
        let state = held.room.view().state;
        let result = change(&mut held.room);
        let clock_is_saved = held.saved_at.elapsed() < SAVE_CLOCK_EVERY;
        let needs_no_saving = |frame: &RoomFrame| matches!(frame.event, RoomEvent::Timer { state: shown, .. } if shown == state && clock_is_saved);
        if !held.room.frames().iter().all(needs_no_saving) {
            // On failure the frames stay, and are shown once a later save has succeeded.
            self.save(&mut held).await?;
        }
        for frame in std::mem::take(held.room.frames()) {
            let _ = self.frames.send(Arc::new((frame.clone(), guests::encode(&frame))));
            self.core.events.emit(Event::Room { meeting_id: self.id, frame: Box::new(frame) });
        }
        held.room.take_tasks().into_iter().for_each(|task| self.begin(task));
        result
    }

    /// For a change that nobody is waiting for. One that cannot be saved is tried again each tick.
    async fn update(self: &Arc<Self>, change: impl FnOnce(&mut Room)) {
        let change = |room: &mut Room| {
            change(room);
            Ok(())
        };
        self.models.note("storage", self.change(change).await.err());
    }

    async fn save(&self, held: &mut Held) -> Result<()> {
        let (saved, messages) = (held.room.saved(), &held.room.view().messages);
        self.core.store.save_room(self.id, &saved, &messages[held.saved_messages..]).await?;
        (held.saved_messages, held.saved_at) = (messages.len(), Instant::now());
        Ok(())
    }

    async fn keep_time(self: Arc<Self>) {
        let (mut ticks, mut last_needed) =
            (tokio::time::interval(Duration::from_secs(1)), Instant::now());
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let mut was = RoomState::Setup;
        while last_needed.elapsed() < UNLOAD_AFTER {
            ticks.tick().await;
            self.update(Room::tick).await;
            self.announce_hosting();
            let state = self.read(|room| room.view().state).await;
            if state == RoomState::Live
                || state != was
                || (state != RoomState::Ended && self.share.lock().is_some())
            {
                (last_needed, was) = (Instant::now(), state);
            }
        }
        self.core.unload_review(self.id).await;
    }

    fn announce_hosting(&self) -> Hosting {
        let (link, qr) =
            self.share.lock().as_ref().map(|share| (share.link.clone(), share.qr.clone())).unzip();
        let hosting = Hosting { link, qr: qr.unwrap_or_default(), notices: self.models.notices() };
        if std::mem::replace(&mut *self.hosting.lock(), hosting.clone()) != hosting {
            self.core.events.emit(Event::Hosting { meeting_id: self.id, hosting: hosting.clone() });
        }
        hosting
    }

    async fn page(&self, page: usize) -> Result<Vec<u8>> {
        let (_alone, pdf) = (self.drawing.lock().await, self.pdf.clone());
        blocking(move || sotto_review::render_page(pdf, page)).await
    }
}
