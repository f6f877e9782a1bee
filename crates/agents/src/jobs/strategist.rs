use serde_json::{Value, json};
use sotto_protocol::item_type::QUESTION;
use sotto_protocol::*;

use super::analyst::WINDOW_SECONDS;
use super::{Job, Ran};
use crate::dedupe::Tally;
use crate::evidence::Transcript;
use crate::prompt::{Prompt, block, window};
use crate::reply::text;
use crate::{Host, points, schema, signals};

const FORMAT: &str = include_str!("../../prompts/replies/signals.txt");

impl<H: Host> Job<'_, H> {
    pub(super) async fn rank_signals(&self, tally: &mut Tally) -> Result<Ran> {
        let memory = match self.news() {
            Ok(memory) => memory,
            Err(outcome) => return Ok(Ran::Skipped(outcome)),
        };
        let scene = &self.scene;
        let closing = include_str!("../../prompts/closing/signals.txt");
        let mut prompt =
            Prompt::new(scene, &self.config.prompt, &[FORMAT, points::FORMAT].concat(), closing);
        prompt.context += &scene.full_context();
        prompt.lines =
            scene.lines(window(&scene.entries, WINDOW_SECONDS, |entry| self.is_unread(entry)));
        let citable = scene.latest_cards(8, |card| card.is_finding() && !card.is(QUESTION));
        prompt.recent = scene.open_questions() + &block("Other cards", citable);

        let items = self
            .gather(self.requests(prompt, Prompt::trimmed, reply_schema()).await?, "signals")
            .await?;
        let (transcript, now) = (Transcript::new(&scene.entries), self.host.now());
        let signal = |item: &Value| {
            let priority =
                item["priority"].as_u64().or_else(|| text(item, "priority").parse().ok());
            Some(StrategicSignal {
                section: text(item, "section").replace(' ', "_").parse().ok()?,
                priority: priority.and_then(|rank| rank.try_into().ok()).filter(|rank| *rank > 0),
                point: points::read(item, scene, &transcript)?,
                insight_id: 0,
                count: 1,
                first_seen: now,
                last_seen: now,
            })
        };
        let current = signals::rank(items.iter().filter_map(signal).collect());
        (tally.saved, tally.dropped) = (current.len(), items.len() - current.len());
        // A reply with nothing usable in it is no reason to clear the panel.
        if current.is_empty() && !items.is_empty() {
            return Ok(Ran::Finished(memory));
        }
        self.host
            .revise(|insights| signals::update_rows(insights, &current, scene.meeting_type(), now))
            .await?;
        let (earlier, _) = self.host.synthesis().await?;
        self.host
            .save_signals(&signals::fold(earlier.history, current, &self.host.insights().await?))
            .await?;
        Ok(Ran::Finished(memory))
    }
}

fn reply_schema() -> Value {
    let section =
        ("section", schema::one_of(SignalSection::ALL.iter().map(|section| section.key())));
    let fields = [section, ("priority", json!({"type": "integer", "minimum": 1, "maximum": 9}))]
        .into_iter()
        .chain(points::fields());
    schema::object([("signals", schema::list(schema::object(fields), 5))])
}
