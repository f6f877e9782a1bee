//! Checking the installation, and repairing the library.

use sotto_audio::describe_source;
use sotto_protocol::*;

use crate::{Core, blocking};

impl Handle<RunChecks> for Core {
    async fn handle(&self, _: RunChecks) -> Result<Vec<Check>> {
        let (core, settings) = (self.clone(), self.refresh().await?);
        let mut checks = blocking(move || {
            let check = |name: &str, result| Check { name: name.into(), result };
            let mut checks = Vec::from(Track::BOTH.map(|track| {
                check(
                    track.label(),
                    describe_source(track, &Source::from_setting(settings.device(track))),
                )
            }));
            checks.push(check(
                "ONNX Runtime",
                core.models.runtime().map(|_| core.paths.runtime.display().to_string()),
            ));
            for model in core.models.list().iter().filter(|model| {
                (model.standard && !model.optional) || model.state != InstallState::Missing
            }) {
                checks.push(check(
                    &model.name,
                    core.models.verify(&model.id).map(|()| "installed and whole".into()),
                ));
            }
            if core.models.engines(AUTOMATIC).is_ok() {
                checks.push(check("Recognition runs on", Ok(core.models.backend())));
            }
            let labels = core.models.speaker_models().map_or_else(
                |why| format!("by track only. {why}"),
                |(id, _)| format!("by voice, with {id}"),
            );
            checks.push(check("Speaker labels", Ok(labels)));
            Ok(checks)
        })
        .await?;
        if let Err(error) = self.check_database().await {
            checks.push(Check { name: "Library".into(), result: Err(error) });
            return Ok(checks);
        }
        for Endpoint { name, url } in self.store.endpoints().await? {
            let models = self.providers.list_models(&Provider::Endpoint(name.clone())).await;
            checks.push(Check {
                name: format!("Endpoint {name}"),
                result: models.map(|models| format!("{} at {url}", counted(models.len(), "model"))),
            });
        }

        let (meetings, mut unfinished) = (self.store.meetings().await?, 0);
        for meeting in meetings.iter().filter(|meeting| meeting.has_work_left()) {
            unfinished += usize::from(self.paths.claim(meeting.id)?.is_some());
        }
        let result = match unfinished {
            0 => Ok(format!(
                "{} in {}",
                counted(meetings.len(), "meeting"),
                self.paths.home.display()
            )),
            _ => Err(Error::new(
                ErrorCode::Storage,
                format!("Work is left on {}.", counted(unfinished, "meeting")),
            )
            .remedy("Run `sotto doctor --repair`.")),
        };
        checks.push(Check { name: "Library".into(), result });
        Ok(checks)
    }
}

impl Handle<Repair> for Core {
    async fn handle(&self, _: Repair) -> Result<Vec<Id>> {
        match self.repair().await {
            Err(error) if error.code == ErrorCode::Damaged => {
                self.check_database().await.and(Err(error))
            }
            repaired => repaired,
        }
    }
}
