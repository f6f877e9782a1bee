//! Embedding a review's document and drawing facts from it, in the background.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use sotto_protocol::*;
use sotto_review::prompts;
use tokio::time::{Instant, sleep};

use super::Review;
use crate::blocking;

const BATCH: usize = 16;
const GRAPHED_AT_IMPORT: usize = 24;
const GRAPH_EVERY: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct GraphWork {
    pub retrieved: BTreeSet<usize>,
    /// The host has asked for all of it now.
    pub finish: bool,
}

impl Review {
    pub(super) async fn show_index(self: &Arc<Self>) -> Result<()> {
        let show = |room: &mut sotto_review::Room| {
            room.show_index(self.index.read().progress());
            Ok(())
        };
        self.change(show).await
    }

    pub(super) async fn embed(self: Arc<Self>) {
        loop {
            let outcome = self.embed_batch().await;
            let explain = |error: Error| Error {
                message: format!("The document is searched by keyword alone. {}", error.message),
                ..error
            };
            self.models.note("embedding", outcome.clone().err().map(explain));
            match outcome {
                Ok(0) => return,
                Ok(_) => {}
                // The model may be installed meanwhile.
                Err(_) => sleep(Duration::from_secs(5)).await,
            }
        }
    }

    /// Gives how many chunks it embedded.
    async fn embed_batch(self: &Arc<Self>) -> Result<usize> {
        let (core, first) = (self.core.clone(), self.index.read().embeddings.len());
        let texts: Vec<_> = (first..first + BATCH)
            .map_while(|chunk| self.index.read().chunk(chunk).map(str::to_owned))
            .collect();
        let embeddings: Vec<_> = blocking(move || {
            texts.iter().map(|text| core.models.embedder()?.embed(text)).collect()
        })
        .await?;
        self.core.store.add_embeddings(self.id, first, &embeddings).await?;
        self.index.write().embeddings.extend_from_slice(&embeddings);
        self.show_index().await.map(|()| embeddings.len())
    }

    pub(super) async fn grow_graph(self: Arc<Self>) {
        let mut last_read = Instant::now();
        loop {
            let (state, sections) = self
                .read(|room| {
                    (room.view().state, [vec![room.view().focus], room.view().scope()].concat())
                })
                .await;
            let IndexProgress { chunks, graphed, .. } = self.index.read().progress();
            let paced = state == RoomState::Live && last_read.elapsed() >= GRAPH_EVERY;
            let due = self.graph.lock().finish
                || (graphed < GRAPHED_AT_IMPORT && state != RoomState::Ended)
                || paced;
            if graphed == chunks {
                return;
            } else if !due || !self.models.is_idle() || self.models.choose("review_graph").is_err()
            {
                sleep(Duration::from_secs(1)).await;
                continue;
            }
            last_read = Instant::now();
            if self.read_facts(&sections).await.is_err() {
                sleep(GRAPH_EVERY).await;
            }
        }
    }

    async fn read_facts(self: &Arc<Self>, sections: &[SectionId]) -> Result<()> {
        let retrieved = self.graph.lock().retrieved.clone();
        let next = self
            .index
            .read()
            .next_for_graph(retrieved, sections)
            .map(|(chunk, text)| (chunk, prompts::facts(text)));
        let (chunk, request) = next.ok_or_else(|| Error::not_found("chunk left"))?;
        let facts = prompts::read_facts(&prompts::json_of(&self.models.ask(request).await?));
        self.core.store.set_facts(self.id, chunk, &facts).await?;
        self.index.write().facts[chunk] = Some(facts);
        self.show_index().await
    }
}
