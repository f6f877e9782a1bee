//! The Principal Agent.

use serde_json::{Value, json};
use sotto_protocol::*;

use super::{Job, Memory, Ran};
use crate::Host;
use crate::dedupe::Tally;
use crate::evidence::Transcript;
use crate::operations::{self, Editor};
use crate::prompt::{Prompt, block};
use crate::scene::Scene;
use crate::words::{content_tokens, shorten};

pub(super) const FORMAT: &str = include_str!("../../prompts/replies/operations.txt");
const RECENT_ENTRIES: usize = 30;
const LIVE_FOR: Timestamp = 600_000;
/// Without a limit, cost would grow with the square of the call's length.
const MOST_STUBS: usize = 60;

pub(super) fn in_corpus(insight: &&Insight) -> bool {
    insight.is_finding() && !insight.dismissed
}

fn fingerprint<'a>(corpus: impl Iterator<Item = &'a Insight>) -> String {
    corpus.map(|card| format!("{} {} {};", card.id, card.revision_count, card.starred)).collect()
}

impl<H: Host> Job<'_, H> {
    pub(super) async fn synthesise(&self, tally: &mut Tally) -> Result<Ran> {
        let scene = &self.scene;
        let corpus: Vec<_> = scene.insights.iter().filter(in_corpus).collect();
        let memory =
            Memory { entry: scene.newest_entry(), state: fingerprint(corpus.iter().copied()) };
        if corpus.is_empty() {
            return Ok(Ran::Skipped(Outcome::SkippedNoTranscript));
        } else if memory == self.memory {
            return Ok(Ran::Skipped(Outcome::SkippedUnchanged));
        }
        let step = RECENT_ENTRIES / 2;
        let first_unread = scene
            .entries
            .iter()
            .position(|entry| self.is_unread(entry))
            .unwrap_or(scene.entries.len());
        let from =
            (scene.entries.len().saturating_sub(RECENT_ENTRIES) / step * step).min(first_unread);

        let mut prompt = Prompt::new(
            scene,
            &self.config.prompt,
            FORMAT,
            "Give the operations that these cards need, as JSON.",
        );
        prompt.context += &(scene.roster() + &scene.directives());
        prompt.lines = scene.lines(&scene.entries[from..]);
        prompt.recent = describe_corpus(scene, corpus, &scene.entries[first_unread..]);
        let found = self
            .gather(
                self.requests(prompt, Prompt::split, operations::schema("dismiss")).await?,
                "operations",
            )
            .await?;
        let allowed = found.iter().filter(|operation| operation["op"] != "dismiss");
        *tally = self.edit(|editor| allowed.for_each(|operation| editor.apply(operation))).await?;

        // Its own edits are no news to it, but a card that came meanwhile is.
        let known = |card: &&Insight| {
            card.agent_source == self.source || scene.insights.iter().any(|seen| seen.id == card.id)
        };
        let state = fingerprint(self.host.insights().await?.iter().filter(in_corpus).filter(known));
        Ok(Ran::Finished(Memory { state, ..memory }))
    }

    pub(super) async fn edit(&self, apply: impl FnOnce(&mut Editor) + Send) -> Result<Tally> {
        let (scene, transcript, now) =
            (&self.scene, &Transcript::new(&self.scene.entries), self.host.now());
        let change = |insights: &mut Vec<Insight>| {
            let mut editor = Editor { scene, transcript, insights, now, tally: Tally::default() };
            apply(&mut editor);
            editor.tally
        };
        self.host.revise(change).await
    }
}

/// Live cards in full, newest first so that a small context keeps them; then stubs of the rest.
fn describe_corpus(scene: &Scene, corpus: Vec<&Insight>, unread: &[Entry]) -> String {
    let is_live = |card: &&Insight| {
        card.starred || (!card.answered && scene.now - card.changed_at() <= LIVE_FOR)
    };
    let (live, mut settled): (Vec<_>, Vec<_>) = corpus.into_iter().rev().partition(is_live);
    if settled.len() > MOST_STUBS {
        let spoken = content_tokens(
            &unread.iter().map(|entry| entry.text.as_str()).collect::<Vec<_>>().join(" "),
        );
        settled[MOST_STUBS / 2..].sort_by_cached_key(|card| {
            std::cmp::Reverse(content_tokens(&card.text).intersection(&spoken).count())
        });
        settled.truncate(MOST_STUBS);
    }

    let stub = |card: &Insight| {
        let (id, text) =
            (scene.alias(EvidenceSource::Insight, card.id), shorten(&card.text, 110, ""));
        json!({"id": id, "type": card.item_type, "text": text, "answered": card.answered, "settled": true}).to_string()
    };
    block(
        "Cards",
        live.into_iter().map(|card| in_full(scene, card)).chain(settled.into_iter().map(stub)),
    )
}

pub(super) fn in_full(scene: &Scene, card: &Insight) -> String {
    let notes = &card.enrichment_notes;
    let latest_notes =
        notes.char_indices().nth_back(199).map_or(&notes[..], |(start, _)| &notes[start..]);
    let side =
        card.speaker_id.and_then(|id| scene.speaker_by_id(id)).map(|(_, speaker)| speaker.side);
    without_blanks(json!({
        "id": scene.alias(EvidenceSource::Insight, card.id), "type": card.item_type, "text": card.text,
        "rationale": card.rationale, "source": card.source_context, "speaker": side,
        "starred": card.starred, "answered": card.answered, "needs_followup": card.needs_followup,
        "answer": card.answer_summary, "notes": latest_notes,
    }))
}

fn without_blanks(mut card: Value) -> String {
    if let Some(fields) = card.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && *value != false && *value != "");
    }
    card.to_string()
}
