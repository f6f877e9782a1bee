use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use sotto_agents::{Configs, Crew, Host, Models, default_config};
use sotto_protocol::*;
use tokio::sync::watch;
use tokio::time::Instant;

type Answer = dyn Fn(TextRequest) -> BoxFuture<'static, Result<String>> + Send + Sync;

#[derive(Default)]
pub struct Seen {
    pub detail: MeetingDetail,
    pub requests: Vec<(Timestamp, TextRequest)>,
    pub activity: CrewActivity,
}

/// A meeting in memory, with `answer` as its model.
#[derive(Clone)]
pub struct Bench {
    pub seen: Arc<Mutex<Seen>>,
    pub began: Instant,
    answer: Arc<Answer>,
}

impl Bench {
    pub fn new(
        meeting_type: MeetingType,
        answer: impl Fn(TextRequest) -> BoxFuture<'static, Result<String>> + Send + Sync + 'static,
    ) -> Self {
        let mut seen = Seen::default();
        seen.detail.background.meeting.plan.meeting_type = meeting_type;
        let speaker = |(id, name, side): (Id, &str, Side)| Speaker {
            id,
            name: name.into(),
            side,
            ..Speaker::default()
        };
        seen.detail.background.speakers =
            [(1, "You", Side::Team), (2, "Them", Side::External)].map(speaker).into();
        Self { seen: Arc::new(seen.into()), began: Instant::now(), answer: Arc::new(answer) }
    }

    pub async fn start(
        &self,
        agents: &[Agent],
        interval_seconds: Option<u32>,
        entries: Vec<Entry>,
    ) -> Arc<Crew<Self>> {
        let config = |agent: &Agent| AgentConfig {
            model_id: "endpoint:own:smol".into(),
            interval_seconds,
            ..default_config(*agent)
        };
        let crew = Arc::new(Crew::new(
            self.clone(),
            Configs::new(agents.iter().map(config).collect()),
            entries,
            0,
        ));
        crew.start().await.unwrap();
        crew
    }
}

impl Models for Bench {
    fn check(&self, _: &str, _: &str) -> Result<()> {
        Ok(())
    }

    async fn prompt_room(&self, _: &str, _: &str) -> Result<usize> {
        Ok(100_000)
    }

    async fn complete(&self, request: &TextRequest, _: &watch::Sender<String>) -> Result<String> {
        self.seen.lock().requests.push((self.now(), request.clone()));
        (self.answer)(request.clone()).await
    }
}

impl Host for Bench {
    fn now(&self) -> Timestamp {
        self.began.elapsed().as_millis() as Timestamp
    }

    async fn background(&self) -> Result<Background> {
        Ok(self.seen.lock().detail.background.clone())
    }

    async fn insights(&self) -> Result<Vec<Insight>> {
        Ok(self.seen.lock().detail.insights.clone())
    }

    async fn revise<T: Send>(
        &self,
        change: impl FnOnce(&mut Vec<Insight>) -> T + Send,
    ) -> Result<T> {
        let insights = &mut self.seen.lock().detail.insights;
        let result = change(insights);
        insights.iter_mut().zip(1..).for_each(|(insight, id)| insight.id = id);
        Ok(result)
    }

    async fn synthesis(&self) -> Result<(Signals, Option<Briefing>)> {
        Ok(Default::default())
    }

    async fn save_signals(&self, _: &Signals) -> Result<()> {
        Ok(())
    }

    async fn save_briefing(&self, _: &Briefing) -> Result<()> {
        Ok(())
    }

    async fn knowledge(&self) -> Result<Vec<KnowledgeSource>> {
        Ok(Vec::new())
    }

    fn report(&self, activity: CrewActivity) {
        self.seen.lock().activity = activity;
    }
}
