//! Local Fit: finding a model, measuring, and applying what fits. The rules are the agents'.

mod machine;
mod measure;
mod situation;
mod speech;
mod text_models;

use sotto_agents::{BUDGETS, Configs};
use sotto_protocol::*;
use tokio_util::sync::CancellationToken;

use crate::Core;

const RECORD: &str = "local_fit";

impl Core {
    /// Runs the one long task that the wizard has at a time, until it ends or is cancelled.
    async fn as_fit_task<T>(
        &self,
        work: impl AsyncFnOnce(CancellationToken) -> Result<T>,
    ) -> Result<T> {
        struct Running<'a>(&'a Core);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                self.0.fit_task.lock().take().inspect(|task| task.cancel());
                self.0.events.emit(Event::FitProgress { progress: None });
            }
        }
        let token = CancellationToken::new();
        match &mut *self.fit_task.lock() {
            Some(_) => {
                return Err(Error::new(ErrorCode::Busy, "Local Fit is already at work.")
                    .remedy("Wait for it, or cancel it."));
            }
            free => *free = Some(token.clone()),
        }
        let _running = Running(self);
        token
            .run_until_cancelled(work(token.clone()))
            .await
            .unwrap_or_else(|| Err(Error::cancelled()))
    }

    fn show_fit_progress(&self, stage: String, step: usize, total: usize) {
        let progress = Some(Progress { stage, step, total, percent: None });
        if self.events.read(|now| now.fit != progress) {
            self.events.emit(Event::FitProgress { progress });
        }
    }

    async fn save_configs(&self, change: impl FnOnce(&mut Configs)) -> Result<()> {
        let before = Configs::new(self.store.agents().await?);
        let mut after = before.clone();
        change(&mut after);
        for config in after.into_list().into_iter().filter(|config| *config != before[config.agent])
        {
            self.handle(SaveAgent { config: Box::new(config) }).await?;
        }
        Ok(())
    }
}

fn check_budgets(budgets: &std::collections::BTreeMap<Agent, u32>) -> Result<()> {
    match budgets
        .iter()
        .find(|(agent, seconds)| !Agent::LIVE.contains(agent) || !BUDGETS.contains(seconds))
    {
        Some((agent, seconds)) => {
            Err(Error::invalid(format!("{} cannot have a budget of {seconds} s.", agent.name()))
                .remedy("Live agents take whole seconds from 5 to 180."))
        }
        None => Ok(()),
    }
}

impl Handle<GetFit> for Core {
    async fn handle(&self, GetFit { contention }: GetFit) -> Result<FitReport> {
        let (mut situation, stored) = self.situation(MeetingPlan::default(), None).await?;
        if let Some(contention) = contention.filter(|contention| contention.is_finite()) {
            situation.contention = contention.clamp(1.0, 3.0);
            // Calls are admitted under the load that the user last assumed.
            if let Some(run) = situation.run.as_mut().filter(|run| run.contention != contention) {
                run.contention = situation.contention;
                self.store.set_record(RECORD, run).await?;
            }
        }
        Ok(FitReport { incompatible: stored && situation.run.is_none(), ..situation.report() })
    }
}

impl Handle<CancelFit> for Core {
    async fn handle(&self, _: CancelFit) -> Result<()> {
        self.fit_task.lock().iter().for_each(CancellationToken::cancel);
        Ok(())
    }
}

impl Handle<SetBudgets> for Core {
    async fn handle(&self, SetBudgets { model_id, budgets }: SetBudgets) -> Result<()> {
        check_budgets(&budgets)?;
        self.save_configs(|configs| {
            budgets.into_iter().for_each(|(agent, seconds)| {
                configs[agent].model_intervals.insert(model_id.clone(), seconds);
            })
        })
        .await
    }
}

impl Handle<ApplyFit> for Core {
    async fn handle(&self, ApplyFit { proposal }: ApplyFit) -> Result<()> {
        let Proposal { text_model, budgets, transcription_model, captions, .. } = proposal;
        check_budgets(&budgets)?;
        // The preview names these two only when the agents' model changes, so only then do they follow.
        let (now, configs) =
            (self.store.settings().await?, Configs::new(self.store.agents().await?));
        let follows = |chosen: &str| {
            text_model.clone().filter(|model_id| chosen.is_empty() || !configs.all_use(model_id))
        };
        let settings = [
            ("ask_model", &follows(&now.ask_model)),
            ("summary_model", &follows(&now.summary_model)),
            ("transcription_model", &transcription_model),
        ];
        for (key, value) in settings.map(|(key, value)| (key, value.clone())) {
            if let Some(value) = value {
                self.handle(SetSetting { key: key.into(), value }).await?;
            }
        }
        self.save_configs(|configs| {
            text_model.inspect(|model_id| configs.assign(model_id, &budgets));
            captions.inspect(|on| configs[Agent::AudioGateway].enabled = *on);
        })
        .await
    }
}
