//! One meeting's agents: what they share, whether each may run, and the work after the call.

mod activity;
mod schedule;

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use activity::Board;
use futures::FutureExt;
use parking_lot::Mutex;
use sotto_protocol::*;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::dedupe::Tally;
use crate::highlights::has_pushback;
use crate::jobs::{Job, Memory, OBJECTION_WINDOW_SECONDS, Ran};
use crate::scene::Scene;
use crate::{Configs, Host};

pub struct Crew<H> {
    pub(crate) host: H,
    /// As they were when the crew was made; later edits wait for the next call.
    pub(crate) configs: Configs,
    /// Saved entries in spoken order, and when the newest speech arrived.
    transcript: Mutex<(Vec<Entry>, Instant)>,
    memories: Mutex<BTreeMap<Agent, Memory>>,
    origins: Mutex<BTreeMap<Id, Id>>,
    board: Board,
    /// Wakes an agent ahead of its timer, or starts its cooldown.
    triggers: BTreeMap<Agent, Notify>,
    /// The machine is short, so every interval is doubled.
    sparing: AtomicBool,
    stopped: CancellationToken,
    tasks: TaskTracker,
}

impl<H: Host> Crew<H> {
    /// A crew with no timers running. `analyst_read` is the last entry that the analyst has read.
    pub fn new(host: H, configs: Configs, entries: Vec<Entry>, analyst_read: Id) -> Self {
        let memory = Memory { entry: analyst_read, ..Memory::default() };
        Self {
            host,
            configs,
            transcript: Mutex::new((entries, Instant::now())),
            memories: Mutex::new([(Agent::ConsolidatedAnalyst, memory)].into()),
            origins: Mutex::default(),
            board: Board::new(),
            triggers: Agent::LIVE.map(|agent| (agent, Notify::new())).into(),
            sparing: false.into(),
            stopped: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }
    }

    /// Takes in an entry that has been saved. `side` is its speaker's.
    pub fn hear(&self, entry: Entry, side: Side) {
        let (entries, heard_at) = &mut *self.transcript.lock();
        if entries.iter().rev().any(|known| known.id == entry.id) {
            return;
        }
        // An entry caught up from the recording may be far too old to answer.
        if entries.last().is_none_or(|last| last.end - entry.end < OBJECTION_WINDOW_SECONDS) {
            *heard_at = Instant::now();
            if side == Side::External && has_pushback(&entry) {
                self.triggers[&Agent::ObjectionHandler].notify_one();
            }
        }
        entries.insert(entries.partition_point(|known| known.start <= entry.start), entry);
    }

    /// Call this when saved entries have been corrected.
    pub fn reread(&self, entries: Vec<Entry>) {
        let known = &mut self.transcript.lock().0;
        // A piece of a line has a new id, but no new words, and must not have them read again.
        let newest_known = known.iter().map(|entry| entry.id).max().unwrap_or(0);
        let origin = |piece: &Entry| {
            let middle = piece.start.midpoint(piece.end);
            let holds =
                |old: &&Entry| old.track == piece.track && (old.start..=old.end).contains(&middle);
            Some((piece.id, known.iter().find(holds)?.id))
        };
        let pieces = entries.iter().filter(|entry| entry.id > newest_known);
        self.origins.lock().extend(pieces.filter_map(origin));
        // An entry may have been heard since these were read from the store.
        let newest = entries.iter().map(|entry| entry.id).max().unwrap_or(0);
        known.retain(|entry| entry.id > newest);
        known.splice(..0, entries);
    }

    /// While on, each agent waits twice as long between runs.
    pub fn widen_intervals(&self, on: bool) {
        self.sparing.store(on, Relaxed);
    }

    pub fn analyst_read(&self) -> Id {
        self.memory(Agent::ConsolidatedAnalyst).entry
    }

    /// Call this when the meeting's type or Privacy First has changed.
    pub async fn reconsider(&self) -> Result<()> {
        let plan = self.host.background().await?.meeting.plan;
        for agent in Agent::LIVE {
            let hindrance = self.hindrance(agent, &plan);
            let freed = self.board.set_hindrance(agent, hindrance) && hindrance.is_none();
            if freed && agent == Agent::OpportunitySpecialist {
                self.triggers[&agent].notify_one();
            }
        }
        Ok(())
    }

    /// The stages of End Call that have an agent able to run them.
    pub fn stages(&self, plan: &MeetingPlan, briefing: bool) -> Vec<Stage> {
        let stages = if briefing { Stage::ALL } else { &Stage::ALL[..2] };
        stages
            .iter()
            .copied()
            .filter(|stage| self.hindrance(agent_of(*stage), plan).is_none())
            .collect()
    }

    pub async fn run_stage(&self, stage: Stage, briefing_language: Option<&str>) -> StageResult {
        let (saved, error) = match stage {
            Stage::CallBriefing if self.transcript.lock().0.is_empty() => (0, None),
            Stage::CallBriefing => (0, self.brief(briefing_language).await.err()),
            _ => self.run(agent_of(stage)).await,
        };
        StageResult { stage, saved, error }
    }

    /// Reads the whole transcript with the analyst's model, whether or not the analyst is on.
    pub async fn analyze(&self) -> Result<()> {
        self.model_of(Agent::ConsolidatedAnalyst)?;
        let job = Job { source: "analyze", ..self.job(Agent::ConsolidatedAnalyst).await? };
        if job.scene.entries.is_empty() {
            return Err(Error::invalid("There is no transcript to analyse."));
        }
        job.analyse_whole_meeting().await
    }

    pub(crate) fn model_of(&self, agent: Agent) -> Result<&str> {
        Some(self.configs[agent].model_id.as_str()).filter(|id| !id.is_empty()).ok_or_else(|| {
            Error::new(
                ErrorCode::SetupRequired,
                format!("No model is selected for \"{}\".", agent.name()),
            )
            .remedy("Choose one in Settings, under Agents.")
        })
    }

    pub(crate) async fn scene(&self) -> Result<Scene> {
        let (background, insights) =
            tokio::try_join!(self.host.background(), self.host.insights())?;
        Ok(Scene::new(background, self.transcript.lock().0.clone(), insights, self.host.now()))
    }

    pub(crate) async fn job(&self, agent: Agent) -> Result<Job<'_, H>> {
        let scene = self.scene().await?;
        Ok(Job {
            host: &self.host,
            config: &self.configs[agent],
            scene,
            memory: self.memory(agent),
            origins: self.origins.lock().clone(),
            source: agent.key(),
        })
    }

    fn memory(&self, agent: Agent) -> Memory {
        self.memories.lock().get(&agent).cloned().unwrap_or_default()
    }

    fn hindrance(&self, agent: Agent, plan: &MeetingPlan) -> Option<Hindrance> {
        let blocked =
            || match self.model_of(agent).map(|model_id| self.host.check(model_id, agent.key())) {
                Err(_) => Some(Hindrance::NoModel),
                Ok(Err(error)) if error.code == ErrorCode::PrivacyFirst => {
                    Some(Hindrance::PrivacyFirst)
                }
                _ if agent == Agent::OpportunitySpecialist
                    && !plan.meeting_type.matches_offerings() =>
                {
                    Some(Hindrance::MeetingType)
                }
                _ => None,
            };
        self.configs.switched_off(agent, plan).or_else(blocked)
    }

    /// One run, if the agent may run. Gives how many insights it saved, and why it failed if it did.
    async fn run(&self, agent: Agent) -> (usize, Option<Error>) {
        let (mut tally, started) = (Tally::default(), self.host.now());
        let attempt = async {
            let job = self.job(agent).await?;
            let hindrance = self.hindrance(agent, &job.scene.background.meeting.plan);
            self.board.set_hindrance(agent, hindrance);
            let stale = self.transcript.lock().1.elapsed()
                > Duration::from_secs_f64(OBJECTION_WINDOW_SECONDS);
            if hindrance.is_some() {
                return Ok(None);
            } else if agent == Agent::ObjectionHandler && stale {
                return Ok(Some(Ran::Skipped(Outcome::SkippedNoTranscript)));
            }
            self.board.start(agent);
            job.run(&mut tally).await.map(Some)
        };
        let crashed = |_| {
            Err(Error::new(ErrorCode::Internal, "The agent crashed.")
                .remedy("It will run again at its next turn."))
        };
        let Some(result) =
            AssertUnwindSafe(attempt).catch_unwind().await.unwrap_or_else(crashed).transpose()
        else {
            return (0, None);
        };
        match &result {
            Ok(Ran::Finished(memory)) => drop(self.memories.lock().insert(agent, memory.clone())),
            Ok(Ran::Skipped(_)) => {}
            Err(error) => tracing::warn!(%agent, code = %error.code, "an agent's run failed"),
        }
        self.board.finish(agent, &result, tally, started, self.host.now());
        if tally.saved > 0 && matches!(agent, Agent::ConsolidatedAnalyst | Agent::ObjectionHandler)
        {
            self.triggers[&Agent::Synthesizer].notify_one();
        }
        if tally.opportunities > 0 {
            self.triggers[&Agent::OpportunitySpecialist].notify_one();
        }
        (tally.saved, result.err())
    }
}

fn agent_of(stage: Stage) -> Agent {
    match stage {
        Stage::FinalInsights => Agent::ConsolidatedAnalyst,
        Stage::InsightReconciliation => Agent::Synthesizer,
        Stage::OpportunityMatching => Agent::OpportunitySpecialist,
        Stage::CallBriefing => Agent::BriefArbiter,
    }
}
