use serde_json::Value;
use sotto_protocol::item_type::OBJECTION;
use sotto_protocol::*;

use super::{Job, Ran};
use crate::Host;
use crate::dedupe::Tally;
use crate::evidence::Transcript;
use crate::highlights::has_pushback;
use crate::prompt::{Prompt, block, flat, window};
use crate::reply::text;
use crate::schema::{self, SENTENCE};

pub(crate) const WINDOW_SECONDS: f64 = 90.0;
const MOST_PER_RUN: usize = 2;
const REMEMBERED: usize = 12;
const FORMAT: &str = include_str!("../../prompts/replies/objections.txt");

impl<H: Host> Job<'_, H> {
    pub(super) async fn handle_objections(&self, tally: &mut Tally) -> Result<Ran> {
        let memory = match self.news() {
            Ok(memory) => memory,
            Err(outcome) => return Ok(Ran::Skipped(outcome)),
        };
        let scene = &self.scene;
        let closing = include_str!("../../prompts/closing/objections.txt");
        let mut prompt = Prompt::new(scene, &self.config.prompt, FORMAT, closing);
        prompt.context += &scene.full_context();
        // It never reaches back for unread lines: a reply to a stale objection is useless.
        let recent = window(&scene.entries, WINDOW_SECONDS, |_| false);
        prompt.lines = scene.lines(recent);
        let earlier =
            scene.insights.iter().rev().filter(|insight| insight.is(OBJECTION)).take(REMEMBERED);
        let severity = |insight: &Insight| insight.severity.unwrap_or(Severity::Medium);
        prompt.recent = block(
            "Objections already shown",
            earlier.map(|card| format!("- {} ({})", flat(&card.text), severity(card))),
        );

        // A small model tends to pick the first line that mentions money, whoever said it.
        let is_external = |id: Id| {
            scene.speaker_by_id(id).is_some_and(|(_, speaker)| speaker.side == Side::External)
        };
        let likely = recent.iter().filter(|entry| {
            entry.id > self.memory.entry && is_external(entry.speaker_id) && has_pushback(entry)
        });
        prompt.recent += &block("The other side just said", likely.map(|entry| flat(&entry.text)));

        let (transcript, mut count) = (Transcript::new(&scene.entries), 0);
        let mut read = |item: &Value| {
            let mut item = item.as_object()?.clone();
            if let Some(concern) = item.remove("concern") {
                item.insert("text".into(), concern);
            }
            let item = &Value::Object(item);
            let card = Insight {
                item_type: OBJECTION.into(),
                agent_source: Agent::ObjectionHandler.to_string(),
                response_now: transcript.honest(text(item, "response_now")),
                bigger_picture: transcript.honest(text(item, "bigger_picture")),
                severity: Some(text(item, "severity").parse().unwrap_or(Severity::Medium)),
                ..self.card(item, &transcript)?
            };
            let own_words = card.entry_id.is_some() && !card.speaker_id.is_some_and(is_external);
            let objects = !own_words && matches!(text(item, "stance"), "objects" | "");
            count += usize::from(objects);
            (objects && count <= MOST_PER_RUN).then_some(card)
        };
        for request in self.requests(prompt, Prompt::trimmed, reply_schema()).await? {
            self.stream_cards(request, tally, &mut read).await?;
        }
        Ok(Ran::Finished(memory))
    }
}

fn reply_schema() -> Value {
    let objection = schema::object([
        ("source_context", schema::text(SENTENCE)),
        // A small model never leaves a list empty, but it can label what it has put there.
        ("stance", schema::one_of(["informs", "asks", "agrees", "objects"])),
        // Under the name "text", a small model writes its reply here.
        ("concern", schema::text(SENTENCE)),
        ("response_now", schema::text(SENTENCE)),
        ("bigger_picture", schema::text(SENTENCE)),
        ("severity", schema::one_of(Severity::ALL.iter().map(|severity| severity.key()))),
    ]);
    schema::object([("items", schema::list(objection, MOST_PER_RUN))])
}
