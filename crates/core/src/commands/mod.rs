//! Handlers for the commands that are not about a live call or an on-device model.

mod advice;
mod connections;
mod doctor;
mod edits;
mod enhance;
mod knowledge;
mod meetings;
mod settings;
mod speakers;
mod usage;

use sotto_protocol::{Error, Result};

/// Trims text that a user typed, and refuses it if its length is outside `lengths`.
pub(crate) fn typed(
    what: &str,
    text: &str,
    lengths: std::ops::RangeInclusive<usize>,
) -> Result<String> {
    match text.trim().chars().count() {
        length if lengths.contains(&length) => Ok(text.trim().to_owned()),
        0 => Err(Error::invalid(format!("{what} cannot be empty."))),
        _ => Err(Error::invalid(format!("{what} holds at most {} characters.", lengths.end()))),
    }
}
