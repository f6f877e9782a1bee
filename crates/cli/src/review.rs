//! `sotto review`: a document as a review would read it.

use console::style;
use sotto_core::Core;
use sotto_protocol::*;

use crate::arguments::ReviewAction;
use crate::output::{self, plain, say};

pub async fn run(core: &Core, action: ReviewAction) -> Result<()> {
    match action {
        ReviewAction::Sections { file, json } => {
            match core.handle(ReadSections { path: file }).await? {
                sections if json => output::json(&sections),
                sections => sections.iter().for_each(|section| {
                    say(format!(
                        "{:>4}{}{}",
                        section.page,
                        "  ".repeat(section.level),
                        plain(&section.label())
                    ))
                }),
            }
        }
        ReviewAction::Ask { file, text, json } => {
            match core.handle(AskDocument { path: file, question: text.join(" ") }).await? {
                reply if json => output::json(&reply),
                DocumentAnswer { answer, excerpts } => {
                    say(plain(&answer));
                    excerpts.iter().for_each(|excerpt| {
                        say(style(format!("  {}", plain(&excerpt.source()))).dim())
                    });
                }
            }
        }
    }
    Ok(())
}
