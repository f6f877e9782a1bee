use serde::{Deserialize, Serialize};

use crate::{Id, named};

/// The built-in source that holds the user's offerings.
pub const CATALOGUE: Id = 1;

named! {
    pub enum SourceKind { Offerings, Collection, Files }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnowledgeSource {
    pub id: Id,
    pub name: String,
    pub kind: SourceKind,
    pub active: bool,
    /// How many characters of it the specialist reads.
    pub limit: usize,
    pub records: Vec<KnowledgeRecord>,
}

impl KnowledgeSource {
    pub fn new(name: String, kind: SourceKind) -> Self {
        Self { id: 0, name, kind, active: true, limit: 60_000, records: Vec::new() }
    }
}

/// An offering, a collection's record or a converted file. Only offerings use every field.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KnowledgeRecord {
    pub id: Id,
    /// The product name, record title or file name.
    pub title: String,
    /// The description, record body or file text.
    pub body: String,
    pub vendor: String,
    pub category: String,
    pub subcategory: String,
    pub use_cases: String,
    pub note: String,
    pub tags: String,
    pub active: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub added: usize,
    /// Records that were already there under the same name.
    pub updated: usize,
}
