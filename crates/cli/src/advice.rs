use std::time::Duration;

use indicatif::ProgressBar;
use sotto_core::Core;
use sotto_protocol::*;

use crate::output;

/// Waits for a model behind a spinner, which is drawn only on a terminal.
async fn patiently<T>(doing: &'static str, work: impl Future<Output = T>) -> T {
    let spinner = ProgressBar::new_spinner().with_message(doing);
    spinner.enable_steady_tick(Duration::from_millis(120));
    let result = work.await;
    spinner.finish_and_clear();
    result
}

pub async fn analyze(core: &Core, meeting_id: Id, json: bool) -> Result<()> {
    match patiently("Analysing", core.handle(Analyze { meeting_id })).await? {
        added if json => output::json(&added),
        added if added.is_empty() => output::remark("Nothing new was found."),
        added => added.iter().for_each(output::insight),
    }
    Ok(())
}

pub async fn brief(
    core: &Core,
    meeting_id: Id,
    language: Option<String>,
    json: bool,
) -> Result<()> {
    match patiently("Writing the briefing", core.handle(GenerateBriefing { meeting_id, language }))
        .await?
    {
        briefing if json => output::json(&briefing),
        briefing => crate::library::print_briefing(
            &briefing,
            &core.handle(GetMeeting { id: meeting_id }).await?.background,
        ),
    }
    Ok(())
}

pub async fn ask(core: &Core, meeting_id: Id, question: String, json: bool) -> Result<()> {
    match patiently("Asking", core.handle(Ask { meeting_id, question })).await? {
        card if json => output::json(&card),
        card => output::say(output::plain(&card.answer_summary)),
    }
    Ok(())
}
