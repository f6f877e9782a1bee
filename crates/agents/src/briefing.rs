//! Two lenses draft the briefing, unaware of each other, and an arbiter settles it.

use serde_json::{Value, json};
use sotto_protocol::*;

use crate::evidence::Transcript;
use crate::jobs::Job;
use crate::points::{self, identity};
use crate::prompt::{Prompt, block, flat, newest_within};
use crate::reply::{list, structured, text};
use crate::scene::Scene;
use crate::schema::{self, ALIAS, PHRASE, SENTENCE};
use crate::{Crew, Host};

const SECTIONS_FORMAT: &str = include_str!("../prompts/replies/sections.txt");
const VERDICT_FORMAT: &str = include_str!("../prompts/replies/verdict.txt");
const LENSES: [Agent; 2] = [Agent::BriefMeetingLens, Agent::BriefDiscoveryLens];
const MOST_OUTCOMES: usize = 3;

impl<H: Host> Crew<H> {
    /// Writes and stores the briefing. A failure is stored too, beside any earlier usable one.
    /// `language` is a code; none means the meeting's own.
    pub async fn brief(&self, language: Option<&str>) -> Result<Briefing> {
        let scene = self.scene().await?;
        let plan = &scene.background.meeting.plan;
        if self.configs.switched_off(Agent::BriefArbiter, plan).is_some() {
            return Err(Error::new(
                ErrorCode::SetupRequired,
                "The briefing's arbiter is switched off.",
            )
            .remedy("Switch it on in Settings, under Agents."));
        } else if scene.entries.is_empty() {
            return Err(Error::invalid("There is no transcript to write a briefing from."));
        }
        let (signals, earlier) = self.host.synthesis().await?;
        let mut briefing = Briefing { created_at: self.host.now(), ..Briefing::default() };
        if !earlier.is_some_and(|earlier| earlier.is_usable()) {
            self.host.save_briefing(&briefing).await?;
        }
        let language = match language.and_then(language_name) {
            Some(name) => {
                format!("Write the briefing in {name}, but leave quotes as they were said.")
            }
            None => "Write the briefing in the language of the meeting.".into(),
        };
        let written = self.write(&mut briefing, plan, &signals, &language).await;
        // Read again, because actions may have been ticked and quotes corrected meanwhile.
        let earlier = self.host.synthesis().await?.1.filter(Briefing::is_usable);
        match &written {
            Ok(()) => keep_done(&mut briefing, earlier.as_ref(), &self.host.insights().await?),
            Err(error) => {
                briefing = Briefing {
                    error: Some(error.clone()),
                    ..earlier.unwrap_or(Briefing { status: BriefingStatus::Error, ..briefing })
                }
            }
        }
        self.host.save_briefing(&briefing).await?;
        written.map(|()| briefing)
    }

    async fn write(
        &self,
        briefing: &mut Briefing,
        plan: &MeetingPlan,
        signals: &Signals,
        language: &str,
    ) -> Result<()> {
        let enabled = |agent: &Agent| self.configs.switched_off(*agent, plan).is_none();
        for agent in LENSES.into_iter().chain([Agent::BriefArbiter]).filter(enabled) {
            briefing.models.insert(agent, self.model_of(agent)?.to_owned());
        }
        self.host.check(self.model_of(Agent::BriefArbiter)?, Agent::BriefArbiter.key())?;

        let draft = |lens: Agent| async move {
            if !enabled(&lens) {
                return Err(Error::new(ErrorCode::SetupRequired, "It is switched off."));
            }
            self.job(lens).await?.draft(signals, language).await
        };
        let drafts = futures::future::join_all(LENSES.map(draft)).await;
        let mut failure = None;
        for (lens, draft) in LENSES.into_iter().zip(drafts) {
            match draft {
                Ok(sections) => drop(briefing.drafts.insert(lens, sections)),
                Err(error) => {
                    briefing.gaps.push(format!(
                        "\"{}\" gave no draft. {}",
                        lens.name(),
                        error.message
                    ));
                    failure = Some(error);
                }
            }
        }
        if let Some(error) = failure.filter(|_| briefing.drafts.is_empty()) {
            return Err(Error { message: briefing.gaps.join(" "), ..error });
        }
        self.job(Agent::BriefArbiter).await?.settle(briefing, language).await?;
        briefing.status = if briefing.gaps.is_empty() {
            BriefingStatus::Completed
        } else {
            BriefingStatus::Partial
        };
        Ok(())
    }
}

impl<H: Host> Job<'_, H> {
    async fn draft(&self, signals: &Signals, language: &str) -> Result<Sections> {
        let scene = &self.scene;
        let format = [SECTIONS_FORMAT, points::FORMAT].concat();
        let mut prompt =
            Prompt::new(scene, &self.config.prompt, &format, &format!("{language} Reply as JSON."));
        prompt.context += &(scene.notes() + &scene.full_context());
        prompt.lines = scene.lines(&scene.entries);
        let history = signals.history.iter().rev().map(|signal| {
            flat(&format!("- {}: {}. {}", signal.section, signal.point.title, signal.point.summary))
        });
        prompt.recent = cards(scene)
            + &block("Signals raised during the meeting", newest_within(history.collect(), 6_000));
        Ok(self.write_sections(prompt, section_fields()).await?.0)
    }

    async fn settle(&self, briefing: &mut Briefing, language: &str) -> Result<()> {
        let scene = &self.scene;
        let format = [SECTIONS_FORMAT, points::FORMAT, VERDICT_FORMAT].concat();
        let mut prompt =
            Prompt::new(scene, &self.config.prompt, &format, &format!("{language} Reply as JSON."));
        prompt.context += &(scene.notes() + &scene.roster() + &scene.directives());
        (prompt.heading, prompt.recent) = ("Drafts", cards(scene));
        // By section, so that if the drafts must be split, rival items are still read together.
        for section in Section::ALL {
            for (lens, draft) in &briefing.drafts {
                let name = if *lens == Agent::BriefMeetingLens { "facts" } else { "reading" };
                let points = draft.get(section).into_iter().flatten();
                prompt
                    .lines
                    .extend(points.map(|point| {
                        format!("{section}, {name}: {}", points::write(point, scene))
                    }));
            }
        }
        let cluster = schema::object([
            ("title", schema::text(PHRASE)),
            ("summary", schema::text(SENTENCE)),
            ("priority", json!({"type": "integer", "minimum": 1, "maximum": 9})),
            (
                "confidence",
                schema::one_of(Confidence::ALL.iter().map(|confidence| confidence.key())),
            ),
            ("insight_ids", schema::list(schema::text(ALIAS), 12)),
        ]);
        let mut fields = section_fields();
        fields.extend([
            ("arbiter_notes", schema::text(3 * SENTENCE)),
            ("clusters", schema::list(cluster, 5)),
        ]);
        let (sections, replies) = self.write_sections(prompt, fields).await?;
        let is_empty = |sections: &Sections| sections.values().all(Vec::is_empty);
        if is_empty(&sections) && !briefing.drafts.values().all(is_empty) {
            return Err(Error::new(
                ErrorCode::ParseFailed,
                "The arbiter kept nothing of the drafts.",
            )
            .remedy("Try again, or pick a larger model for it."));
        }

        let transcript = Transcript::new(&scene.entries);
        let notes: Vec<_> =
            replies.iter().map(|reply| transcript.honest(text(reply, "arbiter_notes"))).collect();
        let clusters =
            replies.iter().flat_map(|reply| list(reply, "clusters")).map(|cluster| Cluster {
                title: transcript.honest(text(cluster, "title")),
                summary: transcript.honest(text(cluster, "summary")),
                priority: cluster["priority"].as_i64().unwrap_or(0),
                confidence: text(cluster, "confidence").parse().unwrap_or_default(),
                insight_ids: list(cluster, "insight_ids")
                    .iter()
                    .filter_map(|alias| Some(scene.insight(alias.as_str()?)?.id))
                    .collect(),
            });
        briefing.clusters = clusters.filter(|cluster| !cluster.title.is_empty()).collect();
        briefing.arbiter_notes = notes.join(" ").trim().to_owned();
        briefing.sections = sections;
        briefing.sections.entry(Section::TopOutcomes).or_default().truncate(MOST_OUTCOMES);
        Ok(())
    }

    /// Asks once for each part of a prompt that is too long for the model, and merges the answers.
    async fn write_sections(
        &self,
        prompt: Prompt,
        fields: Vec<(&str, Value)>,
    ) -> Result<(Sections, Vec<Value>)> {
        let keys: Vec<_> = Section::ALL.iter().map(|section| section.key()).collect();
        let mut replies = Vec::new();
        for request in self.requests(prompt, Prompt::split, schema::object(fields)).await? {
            replies.push(structured(self.host, request, &keys, None).await?);
        }
        let (transcript, mut sections) = (Transcript::new(&self.scene.entries), Sections::new());
        for section in Section::ALL {
            let kept = sections.entry(*section).or_default();
            for item in replies.iter().flat_map(|reply| list(reply, section.key())) {
                let is_new = |point: &Point| {
                    !kept.iter().any(|known| identity(known.heading()) == identity(point.heading()))
                };
                kept.extend(points::read(item, &self.scene, &transcript).filter(is_new));
            }
        }
        Ok((sections, replies))
    }
}

/// Ticks the actions that were done in an earlier briefing or as cards. A model words them anew each
/// time, so one is also known by its line, if it is the only action there.
fn keep_done(briefing: &mut Briefing, earlier: Option<&Briefing>, cards: &[Insight]) {
    let line_of = |point: &Point| {
        let mut evidence = point.evidence_refs.iter();
        evidence.find(|cited| cited.source == EvidenceSource::Transcript).map(|cited| cited.id)
    };
    let before: Vec<_> = match earlier {
        Some(earlier) => (earlier.points(Section::ActionPlan).iter())
            .map(|point| (point.heading(), line_of(point), point.status == Some(PointStatus::Done)))
            .collect(),
        None => (cards.iter().filter(|card| card.item_type == "action_item"))
            .map(|card| (card.text.as_str(), card.entry_id, card.answered))
            .collect(),
    };
    let plan = briefing.sections.entry(Section::ActionPlan).or_default();
    let lines: Vec<_> = plan.iter().map(line_of).collect();
    for (point, line) in plan.iter_mut().zip(&lines) {
        let alone = line.is_some()
            && lines.iter().filter(|other| *other == line).count() == 1
            && before.iter().filter(|(_, other, _)| other == line).count() == 1;
        if before.iter().any(|(heading, its_line, done)| {
            *done && (identity(heading) == identity(point.heading()) || (alone && its_line == line))
        }) {
            point.status = Some(PointStatus::Done);
        }
    }
}

fn cards(scene: &Scene) -> String {
    block(
        "Cards written during the meeting",
        newest_within(scene.latest_cards(usize::MAX, |card| !card.is_signal()), 12_000),
    )
}

fn section_fields() -> Vec<(&'static str, Value)> {
    let most = |section| match section {
        Section::TopOutcomes => MOST_OUTCOMES,
        Section::ActionPlan => 12,
        _ => 5,
    };
    Section::ALL
        .iter()
        .map(|section| {
            (section.key(), schema::list(schema::object(points::fields()), most(*section)))
        })
        .collect()
}
