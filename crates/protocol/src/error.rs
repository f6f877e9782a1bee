use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

crate::named! {
    /// What kind of thing went wrong, for callers that act on it.
    pub enum ErrorCode {
        /// The request itself is wrong; repeating it cannot help.
        Invalid,
        NotFound,
        /// Nothing was done; the same request goes through once the user confirms it.
        Unconfirmed,
/// The user stopped it.
Cancelled,
        /// Something else holds what is needed, such as a call in progress.
        Busy,
        /// A model must be chosen or installed first.
        SetupRequired,
        PrivacyFirst,
        /// The reply hit the output cap.
        Truncated,
        Timeout,
        /// The provider rejected the key, the model or the request.
        Refusal,
        /// The prompt is longer than the model's context.
        TooLong,
        ApiError,
        /// The reply did not have the shape that was asked for.
        ParseFailed,
        Audio,
        /// An on-device model or its runtime could not be used.
        Model,
        /// A file is not of a kind that can be used for this.
Unreadable, Storage,
/// The library's database is corrupt.
Damaged, Internal,
    }
}

/// A failure in words a user can act on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    /// What to do about it; empty when the message says enough.
    pub remedy: String,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), remedy: String::new() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorCode::Cancelled, "It was cancelled, and nothing has changed.")
    }

    pub fn not_found(what: impl Display) -> Self {
        Self::new(ErrorCode::NotFound, format!("There is no {what}."))
    }

    #[must_use]
    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = remedy.into();
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if !self.remedy.is_empty() {
            write!(f, " {}", self.remedy)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Turns a library's error into ours, saying what was being attempted.
pub trait Context<T> {
    fn context(self, code: ErrorCode, attempt: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, code: ErrorCode, attempt: impl Display) -> Result<T> {
        self.map_err(|cause| {
            let cause = cause.to_string();
            Error::new(code, format!("{attempt}: {}.", cause.trim_end().trim_end_matches('.')))
        })
    }
}
