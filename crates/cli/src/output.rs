//! Printing to a terminal.

use std::fmt::Display;
use std::io::Write;

use console::style;
use sotto_protocol::{Entry, Insight, clock};

/// Text from people and models must not be able to steer the terminal.
pub fn plain(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), " ")
}

/// Prints a line of the result. A closed pipe, as from `head`, is not an error.
pub fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

pub fn json(value: &impl serde::Serialize) {
    say(serde_json::to_string(value).expect("protocol types are plain data"));
}

pub fn complain(problem: &impl Display) {
    eprintln!("{} {}", style("error:").for_stderr().red().bold(), plain(&problem.to_string()));
}

pub fn warn(problem: &impl Display) {
    eprintln!("{} {}", style("note:").for_stderr().yellow().bold(), plain(&problem.to_string()));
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
