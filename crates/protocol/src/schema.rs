//! Pieces of JSON schema. Every string and list is bounded, because a small model that is held
//! to a schema will otherwise fill one until it runs out of tokens.

use serde_json::{Map, Value, json};

pub const ALIAS: usize = 8;
pub const PHRASE: usize = 100;
pub const SENTENCE: usize = 300;

pub fn text(longest: usize) -> Value {
    json!({"type": "string", "maxLength": longest})
}

pub fn optional(schema: Value) -> Value {
    json!({"anyOf": [schema, {"type": "null"}]})
}

pub fn one_of<'a>(choices: impl IntoIterator<Item = &'a str>) -> Value {
    json!({"type": "string", "enum": choices.into_iter().collect::<Vec<_>>()})
}

pub fn list(item: Value, most: usize) -> Value {
    json!({"type": "array", "items": item, "maxItems": most})
}

/// Models write the fields in this order, so evidence goes before what is drawn from it.
pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let fields: Map<_, _> =
        fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Vec<_> = fields.keys().collect();
    json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false})
}
