//! Doing the work that a room hands out, and handing the result back.

use std::ops::Range;
use std::sync::Arc;

use sotto_review::{Cue, Extract, Spoken, Task, prompts};

use super::Review;

impl Review {
    pub(super) fn begin(self: &Arc<Self>, task: Task) {
        let review = self.clone();
        self.spawn(async move {
            match task {
                Task::Interpret { message } => {
                    let reply = review
                        .models
                        .ask(review.read(|room| prompts::interpret(room.view(), message)).await)
                        .await;
                    review
                        .update(|room| {
                            room.interpreted(message, &prompts::json_of(&reply.unwrap_or_default()))
                        })
                        .await;
                }
                Task::Speak(cue) => {
                    let spoken = review.compose(cue).await;
                    review.update(|room| room.spoke(spoken)).await;
                }
                Task::Summarise { section, messages } => {
                    let request = review
                        .read(|room| {
                            prompts::summary(room.view(), &review.index.read(), section, &messages)
                        })
                        .await;
                    let summary = review.models.ask(request).await.ok();
                    review.update(|room| room.summarised(section, summary)).await;
                }
                Task::Extract { messages } => {
                    let extracts = review.extract(messages).await;
                    review.update(|room| room.extracted(extracts)).await;
                }
            }
        });
    }

    async fn compose(&self, cue: Cue) -> Spoken {
        let excerpts = match &cue {
            Cue::Answer { message, question } => return self.answer(*message, question).await,
            Cue::Kickoff => {
                self.read(|room| {
                    room.view()
                        .scope()
                        .into_iter()
                        .take(4)
                        .map(|section| self.index.read().excerpt_of(section, ""))
                        .collect()
                })
                .await
            }
            _ => Vec::new(),
        };
        let reply = self
            .models
            .ask(self.read(|room| prompts::moderator(room, &cue, &excerpts)).await)
            .await;
        Spoken {
            generated: reply.ok().map(|reply| prompts::without_false_quotes(&reply, &excerpts)),
            ..Spoken::default()
        }
    }

    async fn extract(&self, messages: Range<usize>) -> Option<Vec<Extract>> {
        let (room_bytes, mut extracts) =
            (self.models.prompt_room("review_ledger").await.ok()?.min(24_000), Vec::new());
        for request in self.read(|room| prompts::ledger(room, messages, room_bytes)).await {
            let reply = prompts::json_of(&self.models.ask(request).await.ok()?);
            extracts.push(
                self.read(|room| prompts::read_ledger(room.view(), &self.index.read(), &reply))
                    .await?,
            );
        }
        Some(extracts)
    }
}
