use serde::{Deserialize, Serialize};

use crate::{Evidence, Id, named};

named! {
    /// A request's place in the queue of a self-hosted server, most urgent first.
    pub enum Urgency { Ask, Objection, Signals, Analyst, Background }
}

named! {
    pub enum Role { User, Assistant }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

impl Message {
    pub fn user(content: impl Into<String>) -> Self {
        Self { role: Role::User, content: content.into() }
    }

    pub fn assistant(content: impl Into<String>) -> Self {
        Self { role: Role::Assistant, content: content.into() }
    }
}

/// What an agent asks of a text model, whoever provides it.
#[derive(Debug, Clone, PartialEq)]
pub struct TextRequest {
    pub model_id: String,
    /// The agent's slug or the feature's name, for usage records.
    pub source: &'static str,
    pub urgency: Urgency,
    pub system: String,
    pub messages: Vec<Message>,
    /// A JSON schema for the reply; none for prose.
    pub schema: Option<serde_json::Value>,
}

impl TextRequest {
    pub fn prompt_bytes(&self) -> usize {
        self.system.len() + self.messages.iter().map(|message| message.content.len()).sum::<usize>()
    }
}

/// A cautious number of bytes per token: English runs near four, Chinese near three.
pub const BYTES_PER_TOKEN: usize = 3;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChatReply {
    /// Markdown in which everything between quotation marks was really said.
    pub text: String,
    /// Where each quotation was said.
    pub quotes: Vec<(Id, Evidence)>,
}
