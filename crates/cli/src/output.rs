//! Printing to a terminal.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use sotto_core::Core;
use sotto_protocol::{Entry, Error, ErrorCode, Event, Insight, Result, clock};

/// Text from people and models must not be able to steer the terminal.
pub fn plain(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), " ")
}

static FIRST_FAILURE: OnceLock<Error> = OnceLock::new();

/// Prints a line of the result. A failure must not end a call, so it waits for [`all_was_said`].
pub fn say(line: impl Display) {
    match writeln!(std::io::stdout(), "{line}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            let message = format!("The output could not be written: {cause}.");
            FIRST_FAILURE.get_or_init(|| Error::new(ErrorCode::Storage, message));
        }
        _ => {}
    }
}

/// A closed pipe, as from `head`, is not a failure.
pub fn all_was_said() -> Result<()> {
    FIRST_FAILURE.get().cloned().map_or(Ok(()), Err)
}

pub fn json(value: &impl serde::Serialize) {
    say(serde_json::to_string(value).expect("protocol types are plain data"));
}

/// Prints a line beside the result. A log on a full disk must not end the call, as `eprintln` would.
pub fn remark(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub fn complain(problem: &impl Display) {
    remark(format!(
        "{} {}",
        style("error:").for_stderr().red().bold(),
        plain(&problem.to_string())
    ));
}

pub fn warn(problem: &impl Display) {
    remark(format!(
        "{} {}",
        style("note:").for_stderr().yellow().bold(),
        plain(&problem.to_string())
    ));
}

pub fn heading(text: &str) {
    say(format!("\n{}", style(plain(text)).bold()));
}

pub fn entry(entry: &Entry) {
    say(format!(
        "{} {} {}",
        style(format!("[{}]", clock(entry.start))).dim(),
        style(format!("{}:", plain(&entry.speaker))).bold(),
        plain(&entry.text)
    ));
}

pub fn insight(insight: &Insight) {
    let unverified = if insight.unverified { " (unverified)" } else { "" };
    say(format!(
        "{} {}{unverified}",
        style(format!("* {}:", plain(&insight.label()))).cyan(),
        plain(&insight.text)
    ));
    let quote = Some(&insight.source_context)
        .filter(|quote| !quote.is_empty())
        .map(|quote| format!("“{quote}”"))
        .unwrap_or_default();
    for (label, detail) in [
        ("", &quote),
        ("Say: ", &insight.response_now),
        ("Answer: ", &insight.answer_summary),
        ("Offer: ", &insight.offering_match),
    ] {
        if !detail.is_empty() {
            say(format!("    {label}{}", plain(detail)));
        }
    }
}

/// Waits for work behind a progress bar, which is drawn only on a terminal. Ctrl-C gives it up.
pub async fn following<T>(core: &Core, work: impl Future<Output = Result<T>>) -> Result<T> {
    let bar = ProgressBar::new(100)
        .with_style(ProgressStyle::with_template("{msg} {wide_bar}").expect("a fixed template"));
    let mut events = core.subscribe();
    let show = async {
        loop {
            if let Ok(
                Event::FitProgress { progress: Some(now) }
                | Event::JobProgress { progress: Some(now), .. },
            ) = events.recv().await.map(|sent| sent.event)
            {
                bar.set_message(plain(&now.stage));
                bar.set_position(
                    now.percent.map_or((100 * now.step / now.total.max(1)) as u64, u64::from),
                );
            }
        }
    };
    let result = tokio::select! {
        result = work => result,
        never = show => never,
        _ = tokio::signal::ctrl_c() => Err(Error::cancelled()),
    };
    bar.finish_and_clear();
    result
}
