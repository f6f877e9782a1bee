//! The Consolidated Analyst, live over a window and once over a whole transcript.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use sotto_protocol::item_type::*;
use sotto_protocol::*;

use super::{Job, Ran};
use crate::Host;
use crate::config::default_lenses;
use crate::dedupe::Tally;
use crate::evidence::Transcript;
use crate::prompt::{Prompt, flat, window};
use crate::reply::text;
use crate::scene::Scene;
use crate::schema::{self, ALIAS, SENTENCE};

pub(super) const WINDOW_SECONDS: f64 = 300.0;
const MOST_PER_LENS: usize = 3;
/// More than anyone can read before the next run.
const MOST_PER_RUN: usize = 6;
const FORMAT: &str = include_str!("../../prompts/replies/findings.txt");
const ANSWER_FORMAT: &str = include_str!("../../prompts/replies/answered.txt");
const CLOSING: &str = include_str!("../../prompts/closing/findings.txt");
const WHOLE_MEETING: &str = include_str!("../../prompts/analyze.txt");

impl<H: Host> Job<'_, H> {
    pub(super) async fn analyse(&self, tally: &mut Tally) -> Result<Ran> {
        let (memory, lenses) = match (self.news(), self.active(&self.config.lenses)) {
            (Err(outcome), _) => return Ok(Ran::Skipped(outcome)),
            (_, lenses) if lenses.is_empty() => return Ok(Ran::Skipped(Outcome::NoFindings)),
            (Ok(memory), lenses) => (memory, lenses),
        };
        let mut prompt = self.prompt(&self.config.prompt, &lenses, FORMAT);
        prompt.lines = self
            .scene
            .lines(window(&self.scene.entries, WINDOW_SECONDS, |entry| self.is_unread(entry)));
        prompt.recent = self.scene.open_questions();
        let transcript = Transcript::new(&self.scene.entries);
        for request in
            self.requests(prompt, Prompt::split, reply_schema(&self.scene, &lenses, false)).await?
        {
            let mut counts = HashMap::new();
            let read = |item: &Value| {
                let card = self.finding(item, &lenses, &transcript)?;
                let count: &mut usize = counts.entry(card.lens_label.clone()).or_default();
                *count += 1;
                (*count <= MOST_PER_LENS).then_some(card)
            };
            self.stream_cards(request, tally, read).await?;
        }
        Ok(Ran::Finished(memory))
    }

    /// Saves nothing unless every part of the transcript was read.
    pub(crate) async fn analyse_whole_meeting(&self) -> Result<()> {
        let defaults = default_lenses();
        let lenses = self.active(&defaults);
        let mut prompt = self.prompt(WHOLE_MEETING, &lenses, &[FORMAT, ANSWER_FORMAT].concat());
        prompt.lines = self.scene.lines(&self.scene.entries);
        let items = self
            .gather(
                self.requests(prompt, Prompt::split, reply_schema(&self.scene, &lenses, true))
                    .await?,
                "items",
            )
            .await?;
        let transcript = Transcript::new(&self.scene.entries);
        let cards = items.iter().filter_map(|item| {
            let mut card = self.finding(item, &lenses, &transcript)?;
            if card.is(QUESTION) {
                card.answer_summary = transcript.honest(text(item, "answer_summary"));
                card.followup_question = transcript.honest(text(item, "followup"));
                (card.answered, card.needs_followup) =
                    (!card.answer_summary.is_empty(), !card.followup_question.is_empty());
            }
            Some(card)
        });
        let (cards, mut tally): (Vec<_>, _) = (cards.collect(), Tally::default());
        self.host
            .revise(|insights| {
                cards.into_iter().for_each(|card| tally.admit(insights, card, Timestamp::MAX))
            })
            .await
    }

    /// Opportunity lenses are left out where no specialist could ever match their cards.
    fn active<'a>(&self, lenses: &'a [Lens]) -> Vec<&'a Lens> {
        let matching = self.scene.meeting_type().matches_offerings();
        let usable = |lens: &&Lens| {
            lens.enabled
                && !lens.prompt.trim().is_empty()
                && (matching || lens.item_type != OPPORTUNITY)
        };
        lenses.iter().filter(usable).collect()
    }

    fn prompt(&self, instructions: &str, lenses: &[&Lens], format: &str) -> Prompt {
        let listed: Vec<_> = lenses
            .iter()
            .map(|lens| format!("- {} (type {}): {}", lens.key, lens.item_type, flat(&lens.prompt)))
            .collect();
        let (instructions, format) = match instructions.contains("{lenses}") {
            true => (instructions.replace("{lenses}", &listed.join("\n")), format.to_owned()),
            false => (
                instructions.to_owned(),
                format!("Kinds of card:\n{}\n\n{format}", listed.join("\n")),
            ),
        };
        let mut prompt = Prompt::new(&self.scene, &instructions, &format, CLOSING);
        prompt.context += &self.scene.full_context();
        prompt
    }

    fn finding(&self, item: &Value, lenses: &[&Lens], transcript: &Transcript) -> Option<Insight> {
        let mut of_type = lenses
            .iter()
            .filter(|lens| lens.item_type.eq_ignore_ascii_case(text(item, "item_type")));
        let named = of_type.clone().find(|lens| {
            [&lens.key, &lens.label]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(text(item, "lens")))
        });
        let lens = named.or(of_type.next())?;
        let agent_source = match lens.item_type.as_str() {
            QUESTION => "question_hunter",
            OBSERVATION => "observer",
            OPPORTUNITY => "opportunity_scout",
            ACTION_ITEM => "action_tracker",
            _ => Agent::ConsolidatedAnalyst.key(),
        };
        let (item_type, lens_label) = (lens.item_type.clone(), lens.label.clone());
        Some(Insight {
            item_type,
            lens_label,
            agent_source: agent_source.into(),
            ..self.card(item, transcript)?
        })
    }
}

/// Fields that could tell nothing are left out, since a slow model pays for every token. The
/// speaker is known from the quote.
fn reply_schema(scene: &Scene, lenses: &[&Lens], with_answers: bool) -> Value {
    let types: BTreeSet<_> = lenses.iter().map(|lens| lens.item_type.as_str()).collect();
    let share_a_type = types.len() < lenses.len();
    let mut fields =
        vec![("source_context", schema::text(SENTENCE)), ("item_type", schema::one_of(types))];
    if share_a_type {
        fields.push(("lens", schema::one_of(lenses.iter().map(|lens| lens.key.as_str()))));
    }
    fields.extend([("text", schema::text(SENTENCE)), ("rationale", schema::text(SENTENCE))]);
    if !scene.directives().is_empty() {
        fields.push(("directive", schema::optional(schema::text(ALIAS))));
    }
    if with_answers {
        fields.extend(
            ["answer_summary", "followup"]
                .map(|field| (field, schema::optional(schema::text(SENTENCE)))),
        );
    }
    let most = if with_answers { MOST_PER_LENS * (lenses.len() + 1) } else { MOST_PER_RUN };
    schema::object([("items", schema::list(schema::object(fields), most))])
}
