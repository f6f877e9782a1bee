//! Enhance Insights: the cards are read again beside a transcript whose speakers were corrected.

use regex::{NoExpand, Regex};
use sotto_protocol::*;

use super::Job;
use super::synthesizer::{FORMAT, in_corpus, in_full};
use crate::prompt::{Prompt, block};
use crate::reply::text;
use crate::{Crew, Host, operations};

const INSTRUCTIONS: &str = include_str!("../../prompts/enhance.txt");
const DISMISS_FORMAT: &str = "- op \"dismiss\": id\n";
const BATCH: usize = 25;

impl<H: Host> Crew<H> {
    /// The batches of insights that a run still has to do.
    pub async fn enhancement_batches(&self, done: &[Id]) -> Result<Vec<Vec<Id>>> {
        let insights = self.host.insights().await?;
        let left =
            insights.iter().filter(in_corpus).map(|card| card.id).filter(|id| !done.contains(id));
        Ok(left.collect::<Vec<_>>().chunks(BATCH).map(Vec::from).collect())
    }

    /// The model that Enhance Insights will use: the one given, or else the Principal Agent's.
    pub fn enhancement_model(&self, chosen: Option<String>) -> Result<String> {
        chosen.map_or_else(|| self.model_of(Agent::Synthesizer).map(str::to_owned), Ok)
    }

    /// Saves all of one batch's changes, or none.
    pub async fn enhance(&self, batch: &[Id], model_id: &str) -> Result<()> {
        let config =
            &AgentConfig { model_id: model_id.into(), ..self.configs[Agent::Synthesizer].clone() };
        let job = Job { source: "enhance_insights", config, ..self.job(Agent::Synthesizer).await? };
        let scene = &job.scene;
        let mut prompt = Prompt::new(
            scene,
            INSTRUCTIONS,
            &[FORMAT, DISMISS_FORMAT].concat(),
            "Give the operations that these cards need, as JSON.",
        );
        prompt.context += &(scene.roster() + &scene.directives());
        prompt.lines = scene.lines(&scene.entries);
        let cards = scene.insights.iter().filter(|card| batch.contains(&card.id));
        prompt.recent = block("Cards", cards.map(|card| in_full(scene, card)));
        let requests = job.requests(prompt, Prompt::split, operations::schema("elevate")).await?;
        let found = job.gather(requests, "operations").await?;

        let labels = outdated_labels(&scene.background.speakers);
        let edit = job.edit(|editor| {
            let before = editor.insights.clone();
            let in_batch = |operation| {
                scene.insight(text(operation, "id")).is_some_and(|card| batch.contains(&card.id))
            };
            let allowed = found.iter().filter(|operation| match text(operation, "op") {
                "dismiss" => in_batch(operation),
                other => other != "elevate",
            });
            allowed.for_each(|operation| editor.apply(operation));
            for (index, card) in editor.insights.iter_mut().enumerate() {
                if batch.contains(&card.id) {
                    relabel(card, &labels);
                }
                card.enhanced |= before.get(index) != Some(card);
            }
        });
        edit.await.map(drop)
    }
}

/// Each name that nobody has any more, with the name that replaced it.
fn outdated_labels(speakers: &[Speaker]) -> Vec<(Regex, &str)> {
    let all = speakers
        .iter()
        .flat_map(|speaker| speaker.former_names.iter().map(move |former| (former, speaker)));
    // "You" is the default name of the user, but in a card it is nearly always the pronoun.
    let outdated = all.filter(|(former, _)| {
        *former != "You" && !speakers.iter().any(|speaker| whole(former).is_match(&speaker.name))
    });
    outdated.map(|(former, speaker)| (whole(former), speaker.name.as_str())).collect()
}

fn whole(name: &str) -> Regex {
    Regex::new(&format!(r"\b{}\b", regex::escape(name))).expect("the name is escaped")
}

/// The quote is left alone: it is what was said.
fn relabel(card: &mut Insight, labels: &[(Regex, &str)]) {
    let Insight {
        text,
        rationale,
        answer_summary,
        followup_question,
        enrichment_notes,
        response_now,
        bigger_picture,
        ..
    } = card;
    for field in [
        text,
        rationale,
        answer_summary,
        followup_question,
        enrichment_notes,
        response_now,
        bigger_picture,
    ] {
        for (label, name) in labels {
            *field = label.replace_all(field, NoExpand(name)).into();
        }
    }
}
