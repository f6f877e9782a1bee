//! A review's text models, and whether each is worth asking.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sotto_agents::Models;
use sotto_protocol::*;

use super::Review;
use crate::host::Errand;

const PROBE_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
enum Availability {
    /// It is tried.
    #[default]
    Unknown,
    Available,
    Unavailable(Error),
}

pub(super) struct ReviewModels {
    errand: Errand,
    availability: Mutex<BTreeMap<String, Availability>>,
    /// The latest failure of each kind of work, until that work succeeds.
    failures: Mutex<BTreeMap<&'static str, Error>>,
    /// Cloned for as long as a request runs.
    running: Arc<()>,
}

impl ReviewModels {
    pub fn new(errand: Errand) -> Self {
        Self {
            errand,
            availability: Mutex::default(),
            failures: Mutex::default(),
            running: Arc::default(),
        }
    }

    /// The model for a kind of work, or why there is none to ask.
    pub fn choose(&self, source: &str) -> Result<String> {
        let summaries = source == "review_summaries";
        let id = self.errand.core.events.read(|now| {
            if summaries { &now.settings.review_summary_model } else { &now.settings.review_model }
                .clone()
        });
        if id.is_empty() {
            let message = if summaries {
                "No model is selected for section summaries."
            } else {
                "No review model is selected."
            };
            return Err(Error::new(ErrorCode::SetupRequired, message).remedy(if summaries { "" } else { "The moderator uses fixed lines, answers are excerpts, and cards come from votes and from you." }));
        }
        self.errand.check(&id, source)?;
        match self.availability.lock().get(&id).cloned().unwrap_or_default() {
            Availability::Unavailable(why) => Err(why),
            Availability::Unknown | Availability::Available => Ok(id),
        }
    }

    pub fn is_idle(&self) -> bool {
        Arc::strong_count(&self.running) == 1
    }

    pub async fn prompt_room(&self, source: &'static str) -> Result<usize> {
        let id = self.choose(source)?;
        self.attend(source, &id, self.errand.prompt_room(&id, source)).await
    }

    pub async fn ask(&self, request: TextRequest) -> Result<String> {
        let request = TextRequest { model_id: self.choose(request.source)?, ..request };
        self.attend(
            request.source,
            &request.model_id,
            self.errand.complete(&request, &Default::default()),
        )
        .await
    }

    async fn attend<T>(
        &self,
        source: &'static str,
        id: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (_running, seconds) =
            (self.running.clone(), if source == "review_ledger" { 120 } else { 30 });
        let late = |_| {
            Err(Error::new(ErrorCode::Timeout, format!("{id} took more than {seconds} s."))
                .remedy("The review goes on without that reply."))
        };
        let result =
            tokio::time::timeout(Duration::from_secs(seconds), work).await.unwrap_or_else(late);
        match result.as_ref().err() {
            Some(error) if error.code == ErrorCode::ApiError => drop(
                self.availability
                    .lock()
                    .insert(id.into(), Availability::Unavailable(error.clone())),
            ),
            failure => self.note(source, failure.cloned()),
        }
        result
    }

    pub fn note(&self, work: &'static str, failure: Option<Error>) {
        let mut failures = self.failures.lock();
        failures.remove(work);
        failures.extend(failure.map(|error| (work, error)));
    }

    pub fn notices(&self) -> Vec<Error> {
        let unusable =
            ["review_moderator", "review_summaries"].map(|source| self.choose(source).err());
        let mut notices: Vec<_> =
            unusable.into_iter().flatten().chain(self.failures.lock().values().cloned()).collect();
        notices.dedup();
        notices
    }
}

impl Review {
    pub(super) async fn watch_models(self: Arc<Self>) {
        loop {
            tokio::time::sleep(PROBE_EVERY).await;
            let known = self.models.availability.lock().clone();
            let Settings { review_model, review_summary_model, .. } = self.core.snapshot().settings;
            let is_wanted = |id: &String| {
                [&review_model, &review_summary_model].contains(&id)
                    && self.models.errand.check(id, "").is_ok()
            };
            for (id, _) in known.into_iter().filter(|(id, state)| {
                matches!(state, Availability::Unavailable(_)) && is_wanted(id)
            }) {
                let state = self
                    .core
                    .providers
                    .probe(&id)
                    .await
                    .map_or_else(Availability::Unavailable, |()| Availability::Available);
                self.models.availability.lock().insert(id, state);
            }
        }
    }
}
