//! The crew against a scripted model and an in-memory record, on a paused clock.

mod analyst;
mod briefing;
mod questions;
mod scheduling;
mod signals;
mod synthesis;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use sotto_protocol::*;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::{Configs, Crew, Host, Models, default_config};

const ANALYST: Agent = Agent::ConsolidatedAnalyst;

/// Speaker 1 is Sam, of the team, and any other is Dana. Both are fictional.
pub(crate) fn entry(id: Id, speaker_id: Id, start: f64, text: &str) -> Entry {
    let (speaker, track) =
        if speaker_id == 1 { ("Sam", Track::Mic) } else { ("Dana", Track::System) };
    Entry {
        id,
        start,
        end: start + 1.0,
        speaker: speaker.into(),
        speaker_id,
        track,
        text: text.into(),
    }
}

#[derive(Default)]
struct Record {
    background: Background,
    insights: Vec<Insight>,
    signals: Signals,
    briefing: Option<Briefing>,
    knowledge: Vec<KnowledgeSource>,
    privacy_first: bool,
    room: Option<usize>,
    /// How long the model takes. Half of its reply arrives at once.
    latency: u64,
    /// By source. When they run out, the model finds nothing.
    replies: HashMap<&'static str, VecDeque<Result<String>>>,
    requests: Vec<(u64, TextRequest)>,
    reports: Vec<(u64, CrewActivity)>,
}

#[derive(Clone)]
struct Fake {
    record: Arc<Mutex<Record>>,
    began: Instant,
}

impl Models for Fake {
    fn check(&self, model_id: &str, _: &str) -> Result<()> {
        let refused = model_id == "cloud" && self.record.lock().privacy_first;
        if refused {
            Err(Error::new(ErrorCode::PrivacyFirst, "Privacy First refuses it."))
        } else {
            Ok(())
        }
    }

    async fn prompt_room(&self, model_id: &str, source: &str) -> Result<usize> {
        self.check(model_id, source).map(|()| self.record.lock().room.unwrap_or(300_000))
    }

    async fn complete(
        &self,
        request: &TextRequest,
        so_far: &watch::Sender<String>,
    ) -> Result<String> {
        let (reply, latency) = {
            let mut record = self.record.lock();
            record.requests.push((self.began.elapsed().as_secs(), request.clone()));
            let nothing = json!({"items": [], "operations": [], "signals": [], "matches": [], "top_outcomes": []});
            let reply = record.replies.get_mut(request.source).and_then(VecDeque::pop_front);
            (reply.unwrap_or(Ok(nothing.to_string())), record.latency)
        };
        assert_ne!(reply.as_deref(), Ok("panic"));
        so_far.send_replace(
            reply
                .iter()
                .map(|text| &text[..text.floor_char_boundary(text.len() * 2 / 3)])
                .collect(),
        );
        tokio::time::sleep(Duration::from_secs(latency)).await;
        reply
    }
}

impl Host for Fake {
    fn now(&self) -> Timestamp {
        self.began.elapsed().as_millis() as Timestamp
    }

    async fn background(&self) -> Result<Background> {
        Ok(self.record.lock().background.clone())
    }

    async fn insights(&self) -> Result<Vec<Insight>> {
        Ok(self.record.lock().insights.clone())
    }

    async fn revise<T: Send>(
        &self,
        change: impl FnOnce(&mut Vec<Insight>) -> T + Send,
    ) -> Result<T> {
        let insights = &mut self.record.lock().insights;
        let result = change(insights);
        // Not the same numbers as their aliases, so that confusing the two fails.
        insights.iter_mut().zip(101..).for_each(|(insight, id)| insight.id = id);
        Ok(result)
    }

    async fn synthesis(&self) -> Result<(Signals, Option<Briefing>)> {
        let record = self.record.lock();
        Ok((record.signals.clone(), record.briefing.clone()))
    }

    async fn save_signals(&self, signals: &Signals) -> Result<()> {
        self.record.lock().signals = signals.clone();
        Ok(())
    }

    async fn save_briefing(&self, briefing: &Briefing) -> Result<()> {
        self.record.lock().briefing = Some(briefing.clone());
        Ok(())
    }

    async fn knowledge(&self) -> Result<Vec<KnowledgeSource>> {
        Ok(self.record.lock().knowledge.clone())
    }

    fn report(&self, activity: CrewActivity) {
        self.record.lock().reports.push((self.now() as u64, activity));
    }
}

/// A sales call in progress.
struct Rig {
    host: Fake,
    crew: Arc<Crew<Fake>>,
    lines: Mutex<Id>,
}

impl Rig {
    /// Only these agents have a model.
    async fn with(agents: &[Agent]) -> Self {
        Self::configured(agents, |_| {}).await
    }

    async fn configured(agents: &[Agent], change: impl Fn(&mut AgentConfig)) -> Self {
        let mut record = Record::default();
        record.background.meeting.plan.meeting_type = MeetingType::ClientSales;
        let speaker = |(id, name, side): (Id, &str, Side)| Speaker {
            id,
            name: name.into(),
            side,
            ..Speaker::default()
        };
        record.background.speakers =
            [(1, "Sam", Side::Team), (2, "Dana", Side::External)].map(speaker).into();
        let mut configs: Vec<_> = agents
            .iter()
            .map(|agent| AgentConfig { model_id: "local".into(), ..default_config(*agent) })
            .collect();
        configs.iter_mut().for_each(change);
        let host = Fake { record: Arc::new(Mutex::new(record)), began: Instant::now() };
        let crew = Arc::new(Crew::new(host.clone(), Configs::new(configs), Vec::new(), 0));
        crew.start().await.unwrap();
        Self { host, crew, lines: Mutex::new(0) }
    }

    fn record(&self) -> parking_lot::MutexGuard<'_, Record> {
        self.host.record.lock()
    }

    fn say(&self, speaker_id: Id, text: &str) {
        *self.lines.lock() += 1;
        let said =
            entry(*self.lines.lock(), speaker_id, self.host.began.elapsed().as_secs_f64(), text);
        self.crew.hear(said, if speaker_id == 1 { Side::Team } else { Side::External });
    }

    /// Lets the call run until just after this many seconds from its start.
    async fn until(&self, second: u64) {
        tokio::time::sleep_until(self.host.began + Duration::from_millis(1000 * second + 100))
            .await;
    }

    /// Talks every five seconds until then.
    async fn talk_until(&self, second: u64) {
        for now in (self.host.began.elapsed().as_secs()..second).step_by(5) {
            self.say(
                1,
                &format!("This is the remark of second {now}, with some more words after it."),
            );
            self.until((now + 5).min(second)).await;
        }
    }

    fn reply(&self, source: impl Source, reply: impl ToString) {
        self.record().replies.entry(source.name()).or_default().push_back(Ok(reply.to_string()));
    }

    fn fail(&self, source: impl Source, code: ErrorCode) {
        self.record()
            .replies
            .entry(source.name())
            .or_default()
            .push_back(Err(Error::new(code, "It broke.")));
    }

    /// When each request was sent.
    fn times(&self, source: impl Source) -> Vec<u64> {
        self.record()
            .requests
            .iter()
            .filter(|(_, request)| request.source == source.name())
            .map(|(time, _)| *time)
            .collect()
    }

    fn prompts(&self, source: impl Source) -> Vec<String> {
        let whole = |request: &TextRequest| {
            request
                .messages
                .iter()
                .fold(request.system.clone(), |all, message| all + &message.content)
        };
        self.record()
            .requests
            .iter()
            .filter(|(_, request)| request.source == source.name())
            .map(|(_, request)| whole(request))
            .collect()
    }

    fn last_prompt(&self, source: impl Source) -> String {
        self.prompts(source).pop().unwrap()
    }

    fn insights(&self) -> Vec<Insight> {
        self.record().insights.clone()
    }

    async fn add(&self, insights: impl IntoIterator<Item = Insight> + Send) {
        self.host.revise(|all| all.extend(insights)).await.unwrap();
    }

    fn activity(&self, agent: Agent) -> AgentActivity {
        self.record().reports.last().unwrap().1[&agent].clone()
    }
}

/// An agent, or a feature by name.
trait Source {
    fn name(&self) -> &'static str;
}

impl Source for Agent {
    fn name(&self) -> &'static str {
        self.key()
    }
}

impl Source for &'static str {
    fn name(&self) -> &'static str {
        self
    }
}

fn card(item_type: &str, text: &str) -> Insight {
    Insight { item_type: item_type.into(), text: text.into(), ..Insight::default() }
}

fn findings(items: &[(&str, &str)]) -> Value {
    json!({"items": items.iter().map(|(item_type, text)| json!({"item_type": item_type, "text": text})).collect::<Vec<_>>()})
}
