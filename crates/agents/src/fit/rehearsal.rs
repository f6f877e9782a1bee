//! Times a text model on the stored prompts, filled as they are in a call.

use std::time::Duration;

use parking_lot::Mutex;
use sotto_protocol::*;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::dedupe::Tally;
use crate::{Configs, Crew, Host, Models};

const SCRIPT: &str = include_str!("../../../../sample/script.tsv");
const SECONDS_A_LINE: f64 = 6.0;
/// Far past any live budget, but a server that hangs must not hold up the other rows for long.
const PATIENCE: Duration = Duration::from_secs(420);
const SOURCE: &str = "local_fit";

/// A meeting that exists only in memory.
struct Stage<M> {
    models: M,
    /// Each request's size, and when its reply began.
    requests: Mutex<Vec<(usize, Option<Instant>)>>,
}

/// A model with room for any prompt, which is asked only to learn a prompt's whole size.
struct Boundless;

impl Models for Boundless {
    fn check(&self, _: &str, _: &str) -> Result<()> {
        Ok(())
    }

    async fn prompt_room(&self, _: &str, _: &str) -> Result<usize> {
        Ok(1 << 24)
    }

    async fn complete(&self, _: &TextRequest, _: &watch::Sender<String>) -> Result<String> {
        Err(Error::cancelled())
    }
}

/// A server remembers prompts. Each transcript opens with another `take`, so that only the
/// instructions before it can come from that memory, as in a call.
fn dialogue(seconds: f64, take: Timestamp) -> Vec<Entry> {
    let lines = SCRIPT.lines().filter(|line| !line.starts_with('#')).cycle();
    let entry = |(line, index): (&str, Id)| {
        let (track, speaker_id) =
            if line.starts_with("mic") { (Track::Mic, 1) } else { (Track::System, 2) };
        let (start, words) =
            (SECONDS_A_LINE * index as f64, line.rsplit('\t').next().unwrap_or_default());
        let text =
            if index == 0 { format!("{take} is our booking. {words}") } else { words.into() };
        Entry {
            id: index + 1,
            start,
            end: start + SECONDS_A_LINE,
            speaker: String::new(),
            speaker_id,
            track,
            text,
        }
    };
    lines.zip(0..(seconds / SECONDS_A_LINE) as Id).map(entry).collect()
}

/// One untimed warm-up, then the short and the long request. `take` must differ from test to test.
pub async fn rehearse<M: Models + Clone + 'static>(
    models: &M,
    configs: &Configs,
    model_id: &str,
    take: Timestamp,
    mut step: impl FnMut(&'static str),
) -> Result<(Timing, Timing)> {
    let mut configs = configs.clone();
    configs.assign(model_id, &Default::default());
    let mut timings = Vec::new();
    for (name, agent, seconds) in [
        ("warming up", Agent::ObjectionHandler, SECONDS_A_LINE),
        ("a short request", Agent::ObjectionHandler, 90.0),
        ("a long request", Agent::ConsolidatedAnalyst, 300.0),
    ] {
        step(name);
        let dry_run = Crew::new(
            Stage { models: Boundless, requests: Mutex::default() },
            configs.clone(),
            dialogue(seconds, take),
            0,
        );
        let _ = dry_run.job(agent).await?.run(&mut Tally::default()).await;
        let whole_prompt_bytes =
            dry_run.host.requests.lock().first().map_or(0, |request| request.0);
        let stage = Stage { models: models.clone(), requests: Mutex::default() };
        let crew = Crew::new(
            stage,
            configs.clone(),
            dialogue(seconds, take + timings.len() as Timestamp),
            0,
        );
        let (job, began) =
            (crate::jobs::Job { source: SOURCE, ..crew.job(agent).await? }, Instant::now());
        let hung = |_| {
            Error::new(
                ErrorCode::Timeout,
                format!("The model did not finish within {} s.", PATIENCE.as_secs()),
            )
            .remedy("Check its server, or try a lighter model.")
        };
        let ran =
            tokio::time::timeout(PATIENCE, job.run(&mut Tally::default())).await.map_err(hung)?;
        if let Some(error) = ran
            .as_ref()
            .err()
            .filter(|error| !matches!(error.code, ErrorCode::ParseFailed | ErrorCode::Truncated))
        {
            return Err(error.clone());
        }
        let requests = crew.host.requests.lock();
        let (prompt_bytes, first_word) = requests.first().copied().unwrap_or_default();
        let rounded = |time: Duration| time.as_millis() as f64 / 1000.0;
        timings.push(Timing {
            seconds: rounded(began.elapsed()),
            prompt_bytes,
            whole_prompt_bytes,
            reading_seconds: rounded(first_word.unwrap_or_else(Instant::now) - began),
            valid: ran.is_ok() && requests.len() == 1,
        });
    }
    Ok((timings.remove(1), timings.remove(1)))
}

impl<M: Models> Models for Stage<M> {
    fn check(&self, model_id: &str, source: &str) -> Result<()> {
        self.models.check(model_id, source)
    }

    async fn prompt_room(&self, model_id: &str, source: &str) -> Result<usize> {
        self.models.prompt_room(model_id, source).await
    }

    async fn complete(
        &self,
        request: &TextRequest,
        so_far: &watch::Sender<String>,
    ) -> Result<String> {
        self.requests.lock().push((request.prompt_bytes(), None));
        let mut arriving = so_far.subscribe();
        let note_first_word = async {
            let _ = arriving.changed().await;
            self.requests
                .lock()
                .last_mut()
                .into_iter()
                .for_each(|request| request.1 = Some(Instant::now()));
            std::future::pending().await
        };
        tokio::select! {
            reply = self.models.complete(request, so_far) => reply,
            never = note_first_word => never,
        }
    }
}

impl<M: Models + 'static> Host for Stage<M> {
    fn now(&self) -> Timestamp {
        0
    }

    async fn background(&self) -> Result<Background> {
        let speaker = |(id, name, side): (Id, &str, Side)| Speaker {
            id,
            name: name.into(),
            side,
            ..Speaker::default()
        };
        let mut background = Background {
            speakers: [(1, "You", Side::Team), (2, "Them", Side::External)].map(speaker).into(),
            ..Background::default()
        };
        background.meeting.plan.meeting_type = MeetingType::ClientSales;
        Ok(background)
    }

    async fn insights(&self) -> Result<Vec<Insight>> {
        Ok(Vec::new())
    }

    async fn revise<T: Send>(
        &self,
        change: impl FnOnce(&mut Vec<Insight>) -> T + Send,
    ) -> Result<T> {
        Ok(change(&mut Vec::new()))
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

    fn report(&self, _: CrewActivity) {}
}
