//! Every measurement with its verdicts, and which models are recommended.

use sotto_protocol::*;

use super::verdicts::*;
use super::{Situation, timing_for};

/// The prompt text of an hour's conversation, with each line's label.
const HOUR_OF_TALK_BYTES: f64 = 70_000.0;

impl Situation {
    pub fn report(&self) -> FitReport {
        let mut report = FitReport {
            machine: self.machine.clone(),
            contention: self.contention(),
            capacity: self.capacity(),
            ..FitReport::default()
        };
        let Some(run) = &self.run else { return report };
        report.measured_at = Some(run.measured_at);
        report.text = run
            .text
            .iter()
            .map(|measured| {
                self.judged(run, measured, |timings| self.text_fit(&measured.model_id, timings))
            })
            .collect();
        report.speech = run
            .speech
            .iter()
            .map(|measured| {
                self.judged(run, measured, |timings| self.speech_fit(&measured.model_id, timings))
            })
            .collect();
        self.recommend_text(&mut report.text);
        self.recommend_speech(&mut report.speech);
        report.proposal = self.propose(&report);
        report
    }

    fn judged<T, Fit>(
        &self,
        run: &FitRun,
        measured: &Measurement<T>,
        fit: impl FnOnce(&T) -> Fit,
    ) -> Judged<Fit> {
        let ((validity, note), model) =
            (self.validity(run, measured), self.find(&measured.model_id));
        Judged {
            model_id: measured.model_id.clone(),
            name: model.map_or(&measured.model_id, |model| &model.name).clone(),
            usable_for: model.map(|model| model.capabilities.clone()).unwrap_or_default(),
            validity,
            note,
            result: measured.result.as_ref().map(fit).map_err(Error::clone),
        }
    }

    fn text_fit(&self, model_id: &str, timings: &TextTimings) -> TextFit {
        let role = |agent| {
            let effective_seconds = self.effective(timing_for(agent, timings).seconds);
            let limits = self
                .budget(agent, model_id)
                .map_or(BRIEFING_WAITS, |budget| (f64::from(budget) / 2.0, budget.into()));
            RoleFit {
                agent,
                effective_seconds,
                budget: limits.1 as u32,
                verdict: judge(effective_seconds, limits),
                recommended_budget: recommended_budget(agent, effective_seconds),
                fastest: false,
                largest: false,
            }
        };
        // Two drafts read the whole meeting, and they and the arbiter each write a reply.
        let Timing { seconds, prompt_bytes, reading_seconds, .. } = timings.long;
        let reading = reading_seconds * HOUR_OF_TALK_BYTES / prompt_bytes.max(1) as f64;
        TextFit {
            roles: Agent::text_agents().map(role).collect(),
            valid_replies: timings.short.valid && timings.long.valid,
            hour_briefing_seconds: self.effective(2.0 * reading + 3.0 * seconds),
        }
    }

    fn speech_fit(&self, model_id: &str, timings: &SpeechTimings) -> SpeechFit {
        let (effective, limits) = (
            self.effective(timings.wall_seconds),
            if model_id == LOCAL_CAPTIONS { CAPTION_SHARES } else { BATCH_SHARES },
        );
        SpeechFit {
            effective,
            limit: limits.1,
            verdict: judge(effective, limits),
            delay_seconds: timings.delay_seconds,
            recommended: false,
        }
    }

    /// A server's memory stands for its model's size.
    pub(super) fn size(&self, model_id: &str) -> Option<u64> {
        self.usable(model_id, |run| &run.text)?.0.server_bytes
    }

    fn recommend_text(&self, models: &mut [Judged<TextFit>]) {
        for (role, agent) in Agent::text_agents().enumerate() {
            let qualified: Vec<_> = models
                .iter()
                .enumerate()
                .filter_map(|(index, model)| {
                    let fit =
                        model.result.as_ref().ok().filter(|fit| {
                            fit.valid_replies && model.validity == Validity::Current
                        })?;
                    let fits = fit.roles[role].verdict == Verdict::Green
                        && self.with(agent, &model.model_id, |_| {}).capacity().status
                            == CapacityStatus::Ok;
                    fits.then(|| (fit.roles[role].effective_seconds, model.model_id.clone(), index))
                })
                .collect();
            let fastest = qualified
                .iter()
                .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
                .map(|best| best.2);
            let largest = qualified
                .iter()
                .filter_map(|(_, model_id, index)| Some((self.size(model_id)?, *index)))
                .max()
                .map(|best| best.1);
            for (index, model) in models.iter_mut().enumerate() {
                if let Ok(fit) = &mut model.result {
                    (fit.roles[role].fastest, fit.roles[role].largest) =
                        (fastest == Some(index), largest == Some(index));
                }
            }
        }
        let marks = |model: &Judged<TextFit>| {
            let roles = || model.result.iter().flat_map(|fit| &fit.roles);
            (
                roles().filter(|role| role.largest).count(),
                roles().filter(|role| role.fastest).count(),
                model.validity,
                model.result.is_ok(),
            )
        };
        models.sort_by_key(|model| std::cmp::Reverse(marks(model)));
    }

    fn recommend_speech(&self, parts: &mut [Judged<SpeechFit>]) {
        let is_green = |id: &str| {
            parts.iter().any(|part| {
                part.model_id == id
                    && part.validity == Validity::Current
                    && part.result.as_ref().is_ok_and(|fit| fit.verdict == Verdict::Green)
            })
        };
        let batch = self.fit_for_language.iter().map(String::as_str).find(|id| is_green(id));
        let captions =
            (batch == Some(PARAKEET) && is_green(LOCAL_CAPTIONS)).then_some(LOCAL_CAPTIONS);
        for part in parts {
            if let Ok(fit) = &mut part.result {
                fit.recommended = [batch, captions].contains(&Some(&part.model_id));
            }
        }
    }
}
