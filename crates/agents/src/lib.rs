//! The agents and the rules for what they produce. Clock, models and storage come from a [`Host`].

mod anchors;
mod briefing;
mod config;
mod crew;
mod dedupe;
mod evidence;
mod fit;
mod highlights;
mod jobs;
mod operations;
mod points;
mod prompt;
mod questions;
mod reply;
mod scene;

mod signals;
#[cfg(test)]
mod tests;
mod words;

pub use anchors::follow_quotes;
pub use config::{Configs, default_config, for_storage, validate};
pub use crew::Crew;
pub use fit::{Available, BUDGETS, FIT_FORMAT, Situation, rehearse};
pub use highlights::{highlights, promote};
pub use questions::{chat, summarise};
use sotto_protocol::*;
use tokio::sync::watch;

/// The text models.
pub trait Models: Send + Sync {
    /// Fails if the model is unknown, or if Privacy First would refuse it now.
    fn check(&self, model_id: &str, source: &str) -> Result<()>;

    /// How many bytes of prompt the model can read.
    fn prompt_room(
        &self,
        model_id: &str,
        source: &str,
    ) -> impl Future<Output = Result<usize>> + Send;

    /// The whole reply. `so_far` follows it as it arrives.
    fn complete(
        &self,
        request: &TextRequest,
        so_far: &watch::Sender<String>,
    ) -> impl Future<Output = Result<String>> + Send;
}

/// One meeting's record. Whatever is saved through it is then shown.
pub trait Host: Models + 'static {
    fn now(&self) -> Timestamp;

    fn background(&self) -> impl Future<Output = Result<Background>> + Send;

    fn insights(&self) -> impl Future<Output = Result<Vec<Insight>>> + Send;

    /// Atomically edits the insights, oldest first. New ones are appended with id zero.
    fn revise<T: Send>(
        &self,
        change: impl FnOnce(&mut Vec<Insight>) -> T + Send,
    ) -> impl Future<Output = Result<T>> + Send;

    fn synthesis(&self) -> impl Future<Output = Result<(Signals, Option<Briefing>)>> + Send;

    fn save_signals(&self, signals: &Signals) -> impl Future<Output = Result<()>> + Send;

    fn save_briefing(&self, briefing: &Briefing) -> impl Future<Output = Result<()>> + Send;

    fn knowledge(&self) -> impl Future<Output = Result<Vec<KnowledgeSource>>> + Send;

    fn report(&self, activity: CrewActivity);
}
