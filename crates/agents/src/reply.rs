//! Getting usable JSON out of whatever a model sends.

use serde_json::{Deserializer, Value};
use sotto_protocol::{Error, ErrorCode, Message, Result, TextRequest};
use tokio::sync::{mpsc, watch};

use crate::Models;
use crate::words::shorten;

const CORRECTION: &str = include_str!("../prompts/replies/correction.txt");
/// How many opening brackets are tried as the start of the reply.
const MOST_STARTS: usize = 50;

/// A field as text. Null, absent and the word "null" are all empty.
pub(crate) fn text<'a>(item: &'a Value, field: &str) -> &'a str {
    item[field]
        .as_str()
        .map(str::trim)
        .filter(|text| !text.eq_ignore_ascii_case("null"))
        .unwrap_or_default()
}

pub(crate) fn list<'a>(reply: &'a Value, field: &str) -> &'a [Value] {
    reply[field].as_array().map_or(&[], Vec::as_slice)
}

/// The first JSON object in `reply` with a list under one of `keys`, whatever surrounds it.
/// When there is only one key, a bare list of objects will do.
fn extract(reply: &str, keys: &[&str]) -> Option<Value> {
    let mut starts = reply.match_indices(['{', '[']).take(MOST_STARTS);
    starts.find_map(|(start, _)| {
        match Deserializer::from_str(&reply[start..]).into_iter().next()?.ok()? {
            Value::Array(items)
                if keys.len() == 1
                    && !reply[..start].contains('{')
                    && items.iter().all(Value::is_object) =>
            {
                Some(serde_json::json!({keys[0]: items}))
            }
            value => keys.iter().any(|key| value[key].is_array()).then_some(value),
        }
    })
}

/// The items of the list under `key` that are complete in a reply that is still arriving.
fn finished_items(partial: &str, key: &str) -> Vec<Value> {
    let after_key = partial
        .split_once(&format!("\"{key}\""))
        .map(|(_, rest)| rest.trim_start_matches([':', ' ', '\n', '\t', '\r']));
    let (mut rest, mut items) =
        (after_key.and_then(|rest| rest.strip_prefix('[')).unwrap_or_default(), Vec::new());
    loop {
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        let Some(Ok(item @ Value::Object(_))) = values.next() else { return items };
        items.push(item);
        rest = rest[values.byte_offset()..].trim_start().trim_start_matches(',');
    }
}

/// Asks for JSON with a list under one of `keys`, and once more if the reply is not that.
/// The first list's items go to `stream` as soon as each is complete.
pub(crate) async fn structured(
    models: &impl Models,
    mut request: TextRequest,
    keys: &[&str],
    stream: Option<mpsc::UnboundedSender<Value>>,
) -> Result<Value> {
    for _ in 0..2 {
        let mut sent: Vec<Value> = Vec::new();
        let mut forward = |items: &[Value]| {
            let Some(stream) = &stream else { return };
            for item in items {
                if !sent.contains(item) {
                    let _ = stream.send(item.clone());
                    sent.push(item.clone());
                }
            }
        };
        let (so_far, mut arriving) = watch::channel(String::new());
        // A small model that is held to a list goes on repeating itself until the list is full.
        let repeating = async {
            while arriving.changed().await.is_ok() && keys.len() == 1 {
                let mut items = finished_items(&arriving.borrow_and_update(), keys[0]);
                forward(&items);
                if let Some(repeat) =
                    (0..items.len()).find(|index| items[..*index].contains(&items[*index]))
                {
                    items.truncate(repeat);
                    return serde_json::json!({keys[0]: items}).to_string();
                }
            }
            std::future::pending().await
        };
        let reply = tokio::select! {
            reply = models.complete(&request, &so_far) => reply,
            distinct = repeating => Ok(distinct),
        };
        // What was complete before a reply broke off is still good.
        forward(&finished_items(&so_far.borrow(), keys[0]));
        let reply = reply?;
        if let Some(value) = extract(&reply, keys) {
            forward(list(&value, keys[0]));
            return Ok(value);
        }
        let echoed = if reply.is_empty() { "…".into() } else { shorten(&reply, 400, "…") };
        request.messages.extend([Message::assistant(echoed), Message::user(CORRECTION.trim())]);
    }
    Err(Error::new(
        ErrorCode::ParseFailed,
        "The model twice replied with something other than the JSON asked for.",
    )
    .remedy("Pick a more capable model, or reset the agent's prompt."))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn json_is_found_inside_fences_and_prose() {
        let wanted = Some(json!({"items": [{"text": "a } b"}]}));
        for reply in [
            r#"{"items": [{"text": "a } b"}]}"#,
            "```json\n{\"items\": [{\"text\": \"a } b\"}]}\n```",
            r#"Looking at [L3] and {this}: {"items": [{"text": "a } b"}]} Hope that helps!"#,
            r#"Here: [{"text": "a } b"}]"#,
        ] {
            assert_eq!(extract(reply, &["items"]), wanted, "{reply}");
        }
        for reply in [
            "",
            "No findings.",
            "{}",
            r#"{"items": null}"#,
            r#"{"cards": []}"#,
            r#"{"items": [{"text": "cut"#,
        ] {
            assert_eq!(extract(reply, &["items"]), None, "{reply}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_reply_cut_anywhere_yields_exactly_its_whole_items(texts in prop::collection::vec("[a{}\",\\]\\\\é]{0,6}", 0..4), cut in 0..120_usize) {
            let items: Vec<_> = texts.iter().map(|text| json!({"text": text})).collect();
            let whole = json!({"items": items}).to_string();
            let partial = &whole[..whole.floor_char_boundary(cut)];
            let found = finished_items(partial, "items");
            let arrived = |count: usize| partial.len() + 2 >= json!({"items": items[..count]}).to_string().len();
            prop_assert_eq!(&found[..], &items[..(1..=items.len()).filter(|count| arrived(*count)).count()]);
        }
    }
}
