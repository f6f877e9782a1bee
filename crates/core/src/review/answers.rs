//! Questions about a document, in a room or from the command line.

use parking_lot::RwLock;
use sotto_protocol::*;
use sotto_review::{Index, Spoken, leans_on_earlier_talk, prompts, section_asked_about};

use super::Review;
use super::models::ReviewModels;
use crate::files::read_source;
use crate::host::Errand;
use crate::{Core, blocking};

impl Core {
    /// With the chunks that it rests on.
    async fn look_up(
        &self,
        index: &RwLock<Index>,
        models: &ReviewModels,
        question: &str,
        focus: Option<SectionId>,
    ) -> (Spoken, Vec<usize>) {
        let (core, asked) = (self.clone(), question.to_owned());
        let meaning = blocking(move || {
            core.models
                .embedder()
                .and_then(|embedder| Ok((embedder.embed(&asked)?, embedder.floor)))
        })
        .await
        .ok();
        let (chunks, excerpts, facts) = {
            let index = index.read();
            let chunks = index.search(
                question,
                meaning.as_ref().map(|(vector, floor)| (vector.as_slice(), *floor)),
            );
            let excerpts = match section_asked_about(&index.source.headings, focus, question) {
                Some(section) => index.parts_of(section, question),
                None => chunks.iter().map(|chunk| index.excerpt(*chunk, question)).collect(),
            };
            let facts = index.facts_about(question, &excerpts);
            (chunks, excerpts, facts)
        };
        let reply = if excerpts.is_empty() {
            None
        } else {
            models.ask(prompts::answer(question, &excerpts, &facts)).await.ok()
        };
        (prompts::read_answer(question, excerpts, reply), chunks)
    }
}

impl Review {
    pub(super) async fn answer(&self, message: usize, question: &str) -> Spoken {
        let previous = self.last_question.lock().replace(question.to_owned());
        let question = match previous.filter(|_| leans_on_earlier_talk(question)) {
            Some(previous) => self
                .models
                .ask(self.read(|room| prompts::rewrite(room.view(), message, question)).await)
                .await
                .unwrap_or(format!("{question} {previous}")),
            None => question.into(),
        };
        let focus = Some(self.read(|room| room.view().focus).await);
        let (spoken, chunks) = self.core.look_up(&self.index, &self.models, &question, focus).await;
        self.graph.lock().retrieved.extend(chunks);
        spoken
    }
}

impl Handle<AskDocument> for Core {
    async fn handle(&self, AskDocument { path, question }: AskDocument) -> Result<DocumentAnswer> {
        let (core, question) =
            (self.clone(), crate::commands::typed("A question", &question, 1..=2000)?);
        let index = blocking(move || {
            let mut index = Index::new(read_source(&path)?.0);
            if let Ok(embedder) = core.models.embedder() {
                index.embeddings = (0..)
                    .map_while(|chunk| index.chunk(chunk))
                    .map(|text| embedder.embed(text))
                    .collect::<Result<_>>()?;
            }
            Ok(RwLock::new(index))
        });
        let models = ReviewModels::new(Errand { core: self.clone(), meetings: Vec::new() });
        let (Spoken { generated, fallback, citations }, _) =
            self.look_up(&index.await?, &models, &question, None).await;
        Ok(DocumentAnswer {
            answer: generated.or(fallback).unwrap_or_default(),
            excerpts: citations,
        })
    }
}
