use std::path::PathBuf;

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use sotto_core::Core;
use sotto_protocol::*;

use crate::output::{self, plain, say};

pub async fn install(core: &Core, ids: Vec<String>, folder: Option<PathBuf>) -> Result<()> {
    let template = ProgressStyle::with_template(
        "{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left",
    );
    let bar = ProgressBar::new(0).with_style(template.expect("a fixed template"));
    let mut events = core.subscribe();
    let show_progress = async {
        loop {
            let Ok(Envelope { event: Event::ModelsChanged { models }, .. }) = events.recv().await
            else {
                continue;
            };
            for model in models {
                let (doing, done) = match model.state {
                    InstallState::Downloading { done } => ("Downloading", done),
                    InstallState::Converting => ("Preparing", model.download_bytes),
                    _ => continue,
                };
                let message = format!("{doing} {}", model.name);
                if bar.is_hidden() && bar.message() != message {
                    output::remark(&message);
                }
                bar.set_message(message);
                bar.set_length(model.download_bytes);
                bar.set_position(done);
            }
        }
    };
    let installed = tokio::select! {
        installed = core.handle(InstallModels { ids, folder }) => installed,
        never = show_progress => never,
    };
    bar.finish_and_clear();
    installed?;
    for model in core.handle(GetSnapshot {}).await?.models {
        match model.state {
            InstallState::Installed => say(format!("{} is ready", model.id)),
            InstallState::Failed { error } => output::warn(&format!(
                "{} is not installed, and calls work without it. {error}",
                model.name
            )),
            _ => {}
        }
    }
    Ok(())
}

/// Whether all is well. A repair is judged by the repair alone, which needs no microphone.
pub async fn doctor(core: &Core, repair: bool) -> Result<bool> {
    let repaired = if repair { core.handle(Repair {}).await } else { Ok(Vec::new()) };
    repaired.iter().flatten().for_each(|id| say(format!("Repaired meeting {id}")));
    let checks = core.handle(RunChecks {}).await?;
    for Check { name, result } in &checks {
        match result {
            Ok(found) => say(format!("{} {name}: {}", style("ok     ").green(), plain(found))),
            Err(error) => {
                say(format!("{} {name}: {}", style("problem").red(), plain(&error.to_string())))
            }
        }
    }
    let repaired = repaired.inspect_err(output::complain).is_ok();
    Ok(if repair { repaired } else { checks.iter().all(|check| check.result.is_ok()) })
}
