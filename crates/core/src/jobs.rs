//! Long work on a meeting: showing how far it is, and cancelling it.

use std::time::Duration;

use sotto_protocol::*;
use tokio_util::sync::CancellationToken;

use crate::Core;

const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// Shows a meeting as being worked on, until dropped.
pub(crate) struct Job {
    core: Core,
    pub meeting_id: Id,
    cancelled: CancellationToken,
}

impl Job {
    /// Runs one step, repeating its progress so that a listener knows that it is still alive.
    pub async fn step<T>(
        &self,
        stage: &str,
        step: usize,
        total: usize,
        work: impl Future<Output = T>,
    ) -> T {
        self.announce(stage, step, total);
        let repeat = async {
            loop {
                tokio::time::sleep(PROGRESS_EVERY).await;
                self.core.events.emit(Event::JobProgress {
                    meeting_id: self.meeting_id,
                    progress: self.core.progress(self.meeting_id),
                });
            }
        };
        tokio::select! {
            never = repeat => never,
            result = work => result,
        }
    }

    pub fn announce(&self, stage: &str, step: usize, total: usize) {
        let progress = Some(Progress { stage: stage.into(), step, total, percent: None });
        self.core.events.emit(Event::JobProgress { meeting_id: self.meeting_id, progress });
    }

    /// For blocking work to report the share that is done. It fails once the job is cancelled.
    pub fn gauge(&self) -> impl Fn(f64) -> Result<()> + Send + use<> {
        let (core, meeting_id, cancelled) =
            (self.core.clone(), self.meeting_id, self.cancelled.clone());
        move |share| {
            let percent = Some((100.0 * share).min(100.0) as u8);
            if let Some(shown) = core.progress(meeting_id).filter(|shown| shown.percent != percent)
            {
                core.events.emit(Event::JobProgress {
                    meeting_id,
                    progress: Some(Progress { percent, ..shown }),
                });
            }
            if cancelled.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
        }
    }

    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.gauge()(0.0)?;
        self.cancelled.run_until_cancelled(work).await.ok_or_else(Error::cancelled)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // Blocking work whose caller has gone stops at its next report.
        self.cancelled.cancel();
        self.core.jobs.lock().remove(&self.meeting_id);
        self.core.events.emit(Event::JobProgress { meeting_id: self.meeting_id, progress: None });
    }
}

impl Core {
    pub(crate) fn job(&self, meeting_id: Id) -> Job {
        let cancelled = CancellationToken::new();
        self.jobs.lock().insert(meeting_id, cancelled.clone());
        Job { core: self.clone(), meeting_id, cancelled }
    }

    fn progress(&self, meeting_id: Id) -> Option<Progress> {
        self.events.read(|now| {
            now.jobs.iter().find(|(id, _)| *id == meeting_id).map(|(_, progress)| progress.clone())
        })
    }

    /// Runs a long piece of work on a meeting, unless another is under way.
    pub(crate) async fn as_job<T>(
        &self,
        meeting_id: Id,
        stage: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.store.meeting(meeting_id).await?;
        let _claim = self.paths.claim_now(meeting_id)?;
        let result = self.job(meeting_id).step(stage, 1, 1, work).await;
        self.mirror(meeting_id).await;
        result
    }
}

impl Handle<CancelJob> for Core {
    async fn handle(&self, CancelJob { meeting_id }: CancelJob) -> Result<()> {
        self.jobs.lock().get(&meeting_id).inspect(|job| job.cancel());
        Ok(())
    }
}
