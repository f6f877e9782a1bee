//! The test itself. It is stored only when it has run to its end.

use std::time::Instant;

use sotto_agents::{Available, FIT_FORMAT, Situation, rehearse};
use sotto_protocol::*;
use tokio_util::sync::CancellationToken;

use super::{RECORD, machine, speech};
use crate::host::Errand;
use crate::{Core, blocking};

const STEPS_PER_TEXT_MODEL: usize = 3;

impl Handle<MeasureFit> for Core {
    async fn handle(&self, MeasureFit { clip, contention }: MeasureFit) -> Result<FitReport> {
        if self.events.read(|now| now.call.is_some()) {
            return Err(Error::new(ErrorCode::Busy, "The test cannot run during a call.")
                .remedy("End the call first."));
        } else if self.models.some_are_arriving() {
            // Without them, the agents would be given the processor time that speech needs.
            return Err(Error::new(
                ErrorCode::Busy,
                "The speech models are still being installed.",
            )
            .remedy("Run the test when they are ready."));
        }
        self.as_fit_task(|cancelled| self.measure(clip, cancelled)).await?;
        self.handle(GetFit { contention }).await
    }
}

impl Core {
    async fn measure(&self, clip: Clip, cancelled: CancellationToken) -> Result<()> {
        *self.fit_test.lock() = Some(cancelled.clone());
        self.show_fit_progress(
            if clip == Clip::Spoken { "Listening: talk for ten seconds" } else { "Getting ready" }
                .into(),
            0,
            1,
        );
        let (core, parts) = (self.clone(), self.speech_parts());
        let utterance = match parts.is_empty() {
            true => Default::default(),
            false => blocking(move || speech::load_clip(&core, &clip)).await?,
        };
        let (core, clip) = (self.clone(), utterance.clone());
        if let Some(value) = blocking(move || Ok(speech::fastest_accelerator(&core, &clip))).await?
        {
            self.handle(SetSetting { key: "accelerator".into(), value: value.into() }).await?;
        }
        let (text_models, (situation, _)) = (
            self.text_models_to_measure().await?,
            self.situation(MeetingPlan::default(), None).await?,
        );
        let total = parts.len() + STEPS_PER_TEXT_MODEL * text_models.len();
        let mut run = FitRun {
            format: FIT_FORMAT,
            contention: situation.contention,
            measured_at: crate::now(),
            hardware: situation.machine.hardware.clone(),
            ..FitRun::default()
        };
        for (step, Available { model_id, name, url, .. }) in parts.into_iter().enumerate() {
            self.show_fit_progress(format!("Timing {name}"), step, total);
            let (core, part, utterance, cancelled) =
                (self.clone(), model_id.clone(), utterance.clone(), cancelled.clone());
            let result = blocking(move || speech::time(&core, &part, &utterance, &cancelled)).await;
            run.speech.push(Measurement { model_id, url, result });
        }
        for (index, model) in text_models.into_iter().enumerate() {
            let result = self
                .time_text_model(
                    &model,
                    &situation,
                    run.speech.len() + STEPS_PER_TEXT_MODEL * index,
                    total,
                )
                .await;
            run.text.push(Measurement { model_id: model.model_id, url: model.url, result });
        }
        Ok(self.store.set_record(RECORD, &run).await?)
    }

    /// Those that servers list, and those in use, so that a dead server shows as a failed row.
    async fn text_models_to_measure(&self) -> Result<Vec<Available>> {
        let mut listed = self.model_choices(false).await?;
        listed.retain(|model| model.capabilities.contains(&Capability::Text));
        let own = |model: ModelChoice| {
            let (url, _) = self.providers.connection_url(&Provider::Endpoint(model.group)).ok()?;
            (model.location != Location::Cloud).then_some(Available {
                model_id: model.id,
                name: model.name,
                url,
                location: model.location,
                capabilities: model.capabilities,
            })
        };
        Ok(listed.into_iter().filter_map(own).collect())
    }

    async fn time_text_model(
        &self,
        model: &Available,
        situation: &Situation,
        mut step: usize,
        total: usize,
    ) -> Result<TextTimings> {
        let (errand, mut before) =
            (Errand { core: self.clone(), meetings: Vec::new() }, (Vec::new(), Instant::now()));
        let next_step = |what| {
            self.show_fit_progress(format!("{}: {what}", model.name), step, total);
            (step, before) = (step + 1, (machine::servers(), Instant::now()));
        };
        let (short, long) =
            rehearse(&errand, &situation.configs, &model.model_id, crate::now(), next_step).await?;
        let server =
            machine::busiest_server(&before.0).filter(|_| model.location == Location::Device);
        Ok(TextTimings {
            short,
            long,
            server_cores: server.map(|used| used.cpu_seconds / before.1.elapsed().as_secs_f64()),
            server_bytes: server.map(|used| used.bytes),
            context_tokens: self.providers.context(&model.model_id).await.ok(),
        })
    }
}
