//! The Principal Agent's edits to saved insights.

use serde_json::{Value, json};
use sotto_protocol::item_type::{ACTION_ITEM, LENSES, OPPORTUNITY, QUESTION};
use sotto_protocol::{Agent, Insight, Timestamp};

use crate::dedupe::{LIVE_MEMORY, Tally};
use crate::evidence::Transcript;
use crate::reply::text;
use crate::scene::Scene;
use crate::schema::{self, ALIAS, PHRASE, SENTENCE};

/// Without the operation that its asker may not use.
pub(crate) fn schema(without: &str) -> Value {
    let (id, sentence) = (|| schema::text(ALIAS), || schema::text(SENTENCE));
    let maybe = || schema::optional(sentence());
    let operation = |name, fields: Vec<(&'static str, Value)>| {
        let reason = ("reason", schema::optional(schema::text(PHRASE)));
        let all = [("op", schema::one_of([name]))].into_iter().chain(fields).chain([reason]);
        (name != without).then(|| schema::object(all))
    };
    let operations = [
        operation(
            "answer",
            vec![
                ("id", id()),
                ("answer_summary", sentence()),
                ("needs_followup", json!({"type": "boolean"})),
                ("followup", maybe()),
            ],
        ),
        operation("enrich", vec![("id", id()), ("additional_context", sentence())]),
        operation("elevate", vec![("id", id()), ("new_type", schema::one_of(LENSES))]),
        operation(
            "adjust",
            vec![
                ("id", id()),
                ("new_text", maybe()),
                ("new_rationale", maybe()),
                ("new_source_context", maybe()),
            ],
        ),
        operation(
            "merge",
            vec![("keep_id", id()), ("remove_id", id()), ("merged_text", sentence())],
        ),
        operation("dismiss", vec![("id", id())]),
        operation(
            "create",
            vec![
                ("source_context", sentence()),
                ("item_type", schema::one_of(LENSES)),
                ("text", sentence()),
                ("rationale", sentence()),
            ],
        ),
    ];
    let operations: Vec<_> = operations.into_iter().flatten().collect();
    schema::object([("operations", schema::list(json!({"anyOf": operations}), 12))])
}

/// Applies operations to the insights as they are now, which may differ from what the model saw.
pub(crate) struct Editor<'a> {
    pub scene: &'a Scene,
    pub transcript: &'a Transcript<'a>,
    pub insights: &'a mut Vec<Insight>,
    pub now: Timestamp,
    pub tally: Tally,
}

fn add_note(insight: &mut Insight, note: &str) {
    if !insight.enrichment_notes.contains(note) {
        let separator = if insight.enrichment_notes.is_empty() { "" } else { "\n" };
        insight.enrichment_notes += &format!("{separator}{note}");
    }
}

fn replace(field: &mut String, new: String) {
    if !new.is_empty() {
        *field = new;
    }
}

impl Editor<'_> {
    /// An operation that cannot apply is dropped alone.
    pub fn apply(&mut self, operation: &Value) {
        if self.try_apply(operation).is_none() {
            self.tally.dropped += 1;
        }
    }

    fn try_apply(&mut self, operation: &Value) -> Option<()> {
        let transcript = self.transcript;
        let prose = |field| transcript.honest(text(operation, field));
        let lens_type = |field| LENSES.into_iter().find(|kind| *kind == text(operation, field));
        match text(operation, "op") {
            "answer" => {
                let (answer, followup) = (prose("answer_summary"), prose("followup"));
                let needs_followup = operation["needs_followup"] == true && !followup.is_empty();
                // For an action, answered means done, and only the user can know that.
                let is_open = |card: &Insight| !card.answered && !card.is(ACTION_ITEM);
                let target = self
                    .target(operation, "id")
                    .filter(|index| is_open(&self.insights[*index]) && !answer.is_empty())?;
                self.change(target, operation, |card| {
                    (card.answered, card.answer_summary, card.needs_followup) =
                        (true, answer, needs_followup);
                    card.followup_question =
                        if needs_followup { followup.clone() } else { String::new() };
                })?;
                if needs_followup {
                    let Insight { source_context, entry_id, unverified, speaker_id, text, .. } =
                        self.insights[target].clone();
                    let rationale = format!("Follows up on: {text}");
                    self.add(
                        QUESTION,
                        Insight {
                            text: followup,
                            rationale,
                            source_context,
                            entry_id,
                            unverified,
                            speaker_id,
                            ..Insight::default()
                        },
                    );
                }
                Some(())
            }
            "enrich" => self.change(self.target(operation, "id")?, operation, |card| {
                add_note(card, &prose("additional_context"))
            }),
            "elevate" => {
                let new_type = lens_type("new_type")?;
                let target = self
                    .target(operation, "id")
                    .filter(|index| !self.insights[*index].is(new_type))?;
                self.tally.opportunities += usize::from(new_type == OPPORTUNITY);
                self.change(target, operation, |card| {
                    (card.item_type, card.lens_label) = (new_type.into(), String::new());
                    card.answered &= new_type != ACTION_ITEM;
                })
            }
            "adjust" => self.change(self.target(operation, "id")?, operation, |card| {
                replace(&mut card.text, prose("new_text"));
                replace(&mut card.rationale, prose("new_rationale"));
                // A quote that cannot be found does not displace one that was.
                if transcript.find(text(operation, "new_source_context"), None).is_some() {
                    transcript.ground(card, text(operation, "new_source_context"));
                }
            }),
            "merge" => {
                let keep = self.target(operation, "keep_id")?;
                let remove =
                    self.target(operation, "remove_id").filter(|remove| *remove != keep)?;
                let starred = self.insights[remove].starred;
                self.change(keep, operation, |card| {
                    replace(&mut card.text, prose("merged_text"));
                    card.starred |= starred;
                });
                self.change(remove, operation, |card| card.dismissed = true)
            }
            "dismiss" => {
                self.change(self.target(operation, "id")?, operation, |card| card.dismissed = true)
            }
            "create" => {
                let mut card = Insight {
                    text: prose("text"),
                    rationale: prose("rationale"),
                    ..Insight::default()
                };
                transcript.ground(&mut card, text(operation, "source_context"));
                let item_type = lens_type("item_type").filter(|_| !card.text.is_empty())?;
                self.add(item_type, card);
                Some(())
            }
            _ => None,
        }
    }

    /// The position of the insight named in `field`, if the model saw it and it still stands.
    pub fn target(&self, operation: &Value, field: &str) -> Option<usize> {
        let seen = self.scene.insight(text(operation, field)).filter(|seen| seen.is_finding())?;
        self.insights.iter().position(|insight| insight.id == seen.id && !insight.dismissed)
    }

    /// Edits one insight and stamps it. None if that changed nothing.
    pub fn change(
        &mut self,
        index: usize,
        operation: &Value,
        edit: impl FnOnce(&mut Insight),
    ) -> Option<()> {
        let card = &mut self.insights[index];
        let before = card.clone();
        edit(card);
        (*card != before).then(|| {
            add_note(card, &self.transcript.honest(text(operation, "reason")));
            card.updated_at = Some(self.now);
            card.revision_count += 1;
            self.tally.saved += 1;
        })
    }

    fn add(&mut self, item_type: &str, card: Insight) {
        let agent_source = Agent::Synthesizer.to_string();
        let card =
            Insight { item_type: item_type.into(), agent_source, created_at: self.now, ..card };
        self.tally.admit(self.insights, card, LIVE_MEMORY);
    }
}
