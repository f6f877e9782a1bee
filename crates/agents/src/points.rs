//! The item shape that signals and briefings share.

use serde_json::{Value, json};
use sotto_protocol::*;

use crate::evidence::Transcript;
use crate::reply::{list, text};
use crate::scene::Scene;
use crate::schema::{self, ALIAS, PHRASE, SENTENCE};
use crate::words::fold;

pub(crate) const FORMAT: &str = include_str!("../prompts/replies/point.txt");

pub(crate) fn fields() -> Vec<(&'static str, Value)> {
    let evidence = schema::object([
        ("type", schema::one_of(EvidenceSource::ALL.iter().map(|source| source.key()))),
        ("id", schema::text(ALIAS)),
        ("quote", schema::text(SENTENCE)),
    ]);
    let mut evidence = schema::list(evidence, 2);
    evidence["minItems"] = 1.into();
    vec![
        ("evidence_refs", evidence),
        ("title", schema::text(PHRASE)),
        ("summary", schema::text(2 * SENTENCE)),
        ("rationale", schema::text(SENTENCE)),
        ("owner", schema::optional(schema::text(PHRASE))),
        ("status", schema::one_of(PointStatus::ALL.iter().map(|status| status.key()))),
    ]
}

/// Two points with the same identity are the same point.
pub(crate) fn identity(heading: &str) -> String {
    crate::prompt::flat(&fold(heading))
        .trim_end_matches(|last: char| !last.is_alphanumeric())
        .to_owned()
}

/// A model's item, keeping only evidence that holds. None if it says nothing.
pub(crate) fn read(item: &Value, scene: &Scene, transcript: &Transcript) -> Option<Point> {
    let mut evidence_refs: Vec<Evidence> = Vec::new();
    for found in
        list(item, "evidence_refs").iter().filter_map(|cited| evidence(cited, scene, transcript))
    {
        if !evidence_refs.contains(&found) {
            evidence_refs.push(found);
        }
    }
    let owner = text(item, "owner");
    let by_name =
        || scene.background.speakers.iter().find(|speaker| fold(&speaker.name) == fold(owner));
    let owner_id = scene.speaker(owner).or_else(by_name).map(|speaker| speaker.id);
    let is_alias = owner.strip_prefix('S').is_some_and(|digits| digits.parse::<u32>().is_ok());
    let point = Point {
        title: transcript.honest(text(item, "title")),
        summary: transcript.honest(text(item, "summary")),
        rationale: transcript.honest(text(item, "rationale")),
        owner: if owner_id.is_some() || is_alias { String::new() } else { owner.to_owned() },
        owner_id,
        status: text(item, "status").parse().ok(),
        evidence_refs,
    };
    (!identity(point.heading()).is_empty()).then_some(point)
}

fn evidence(cited: &Value, scene: &Scene, transcript: &Transcript) -> Option<Evidence> {
    let alias = text(cited, "id");
    let other = |source, id, quote: &str| Evidence { source, id, quote: quote.to_owned() };
    // Small models mix up the type, so the id's own letter decides.
    (scene
        .insight(alias)
        .map(|insight| other(EvidenceSource::Insight, insight.id, &insight.source_context)))
    .or_else(|| transcript.find(text(cited, "quote"), scene.entry_id(alias)))
    .or_else(|| Some(other(EvidenceSource::Document, scene.document(alias)?.id, "")))
    .or_else(|| Some(other(EvidenceSource::Directive, scene.directive(alias)?.id, "")))
}

/// A point as a model would write it, for handing a draft on.
pub(crate) fn write(point: &Point, scene: &Scene) -> Value {
    let cited = |e: &Evidence| json!({"type": e.source, "id": scene.alias(e.source, e.id), "quote": e.quote});
    let speaker = point.owner_id.and_then(|id| scene.speaker_by_id(id));
    json!({
        "evidence_refs": point.evidence_refs.iter().map(cited).collect::<Vec<_>>(),
        "title": point.title, "summary": point.summary, "rationale": point.rationale,
        "owner": speaker.map_or_else(|| point.owner.clone(), |(alias, _)| alias), "status": point.status,
    })
}
