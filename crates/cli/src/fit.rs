//! `sotto fit`: the Local Fit test, as tables.

use console::style;
use sotto_core::Core;
use sotto_protocol::*;

use crate::arguments::Fit;
use crate::output::{self, heading, plain, say};

pub async fn run(
    core: &Core,
    Fit { last, clip, load, find, download, apply, json }: Fit,
) -> Result<()> {
    if find {
        for FoundServer { endpoint, models, .. } in core.handle(FindServers {}).await? {
            output::remark(format!(
                "Found {} at {}, with {}.",
                endpoint.name,
                endpoint.url,
                counted(models.len(), "model")
            ));
            core.handle(SaveEndpoint { endpoint, confirmed: false }).await?;
        }
    }
    if let Some(name) = download {
        output::following(core, core.handle(DownloadTextModel { name })).await?;
    }
    let report = match last {
        true => core.handle(GetFit { contention: load }).await?,
        false => {
            output::following(
                core,
                core.handle(MeasureFit {
                    clip: clip.map_or(Clip::BuiltIn, Clip::File),
                    contention: load,
                }),
            )
            .await?
        }
    };
    if json {
        output::json(&report)
    } else {
        print(&report)
    }
    match report.proposal {
        Some(proposal) if apply => {
            core.handle(ApplyFit { proposal }).await.inspect(|()| output::remark("Applied."))
        }
        None if apply => {
            Err(Error::new(ErrorCode::SetupRequired, "There is no current measurement to apply.")
                .remedy("Run `sotto setup`, then `sotto fit`."))
        }
        Some(proposal) if !json && !proposal.changes.is_empty() => {
            output::remark("\n`sotto fit --last --apply` makes these changes.");
            Ok(())
        }
        _ => Ok(()),
    }
}

fn row(name: &str, figure: String, verdict: Verdict, remark: String) {
    let word = style(format!("{:<9}", verdict.label()));
    let word = match verdict {
        Verdict::Green => word.green(),
        Verdict::Yellow => word.yellow(),
        Verdict::Red => word.red(),
    };
    say(format!("  {:<26}{figure:<22}{word} {remark}", plain(name)).trim_end());
}

fn print(
    FitReport { machine, contention, text, speech, capacity, proposal, incompatible, .. }: &FitReport,
) {
    let Hardware { processor, cores, .. } = &machine.hardware;
    say(format!(
        "{processor}, {}, {} of memory, {} free on disk. Assumed load: {contention:.1}.",
        counted(*cores, "core"),
        byte_size(machine.memory_bytes),
        byte_size(machine.free_disk_bytes)
    ));
    if *incompatible {
        output::warn(&"The stored test is from another version of Sotto, and is not used.");
    }
    if !speech.is_empty() {
        heading("Speech");
    }
    for Judged { name, note, result, .. } in speech {
        match result {
            Ok(fit) => {
                let delay = fit
                    .delay_seconds
                    .map(|seconds| format!("Words wait up to about {seconds:.1} s. "));
                row(
                    name,
                    format!("{:.3} of real time", fit.effective),
                    fit.verdict,
                    format!(
                        "{}{}{note}",
                        if fit.recommended { "Recommended. " } else { "" },
                        delay.unwrap_or_default()
                    ),
                );
            }
            Err(error) => say(plain(&format!("  {name}: failed. {error}"))),
        }
    }
    for Judged { model_id, note, result, .. } in text {
        heading(format!("{model_id} {note}").trim_end());
        let Ok(fit) =
            result.as_ref().inspect_err(|error| say(plain(&format!("  Failed. {error}"))))
        else {
            continue;
        };
        for role in &fit.roles {
            let budget = role
                .recommended_budget
                .filter(|budget| *budget != role.budget)
                .map(|budget| format!("A budget of {budget} s suits it."));
            row(
                role.agent.name(),
                format!("{:.1} s of {} s", role.effective_seconds, role.budget),
                role.verdict,
                format!(
                    "{}{}",
                    if role.fastest || role.largest { "Recommended. " } else { "" },
                    budget.unwrap_or_default()
                ),
            );
        }
        say(format!(
            "  The briefing of an hour's meeting takes about {}.{}",
            clock(fit.hour_briefing_seconds),
            if fit.valid_replies { "" } else { " Its replies were not valid." }
        ));
    }
    heading("A whole call");
    say(format!(
        "  {} {:.2} of {:.2} cores, {} of {}.",
        capacity.summary(),
        capacity.cores,
        capacity.core_budget,
        byte_size(capacity.bytes),
        byte_size(capacity.byte_limit)
    ));
    let unknown = capacity.not_modelled.iter().map(Error::to_string);
    capacity
        .reasons
        .iter()
        .chain(&capacity.annotations)
        .cloned()
        .chain(unknown)
        .for_each(|line| say(plain(&format!("  {line}"))));
    if let Some(Proposal { explanation, changes, .. }) = proposal {
        heading("Proposal");
        std::iter::once(explanation)
            .chain(changes)
            .for_each(|line| say(plain(&format!("  {line}"))));
    }
}
