use serde_json::Value;
use sotto_protocol::item_type::OPPORTUNITY;
use sotto_protocol::*;

use super::{Job, Memory, Ran};
use crate::Host;
use crate::dedupe::Tally;
use crate::prompt::{OMITTED, Prompt, block, flat};
use crate::reply::text;
use crate::schema::{self, ALIAS, SENTENCE};
use crate::words::{fold, shorten};

const FORMAT: &str = include_str!("../../prompts/replies/matches.txt");
const QUALITIES: [&str; 3] = ["direct", "partial", "bundle"];
const MOST_OPPORTUNITIES: usize = 40;

impl<H: Host> Job<'_, H> {
    pub(super) async fn match_offerings(&self, tally: &mut Tally) -> Result<Ran> {
        let scene = &self.scene;
        let unmatched = |card: &Insight| card.is(OPPORTUNITY) && card.offering_match.is_empty();
        let opportunities = scene.latest_cards(MOST_OPPORTUNITIES, unmatched);
        let sources = self.host.knowledge().await?;
        let sources = chosen(&sources, &self.config.knowledge_sources);
        let lines: Vec<_> = sources.iter().flat_map(|source| describe(source)).collect();
        if opportunities.is_empty() || lines.is_empty() {
            return Ok(Ran::Skipped(Outcome::SkippedNoTranscript));
        }
        let memory = Memory {
            entry: 0,
            state: opportunities.concat() + &lines.concat() + &scene.directives(),
        };
        if memory == self.memory {
            return Ok(Ran::Skipped(Outcome::SkippedUnchanged));
        }
        let mut prompt =
            Prompt::new(scene, &self.config.prompt, FORMAT, "Give the matches as JSON.");
        prompt.context += &scene.directives();
        (prompt.heading, prompt.lines, prompt.recent) =
            ("Knowledge", lines, block("Opportunities", opportunities));
        let matches = self
            .gather(self.requests(prompt, Prompt::split, reply_schema()).await?, "matches")
            .await?;

        // A file's products have no titles to check against, so any match on one is let through.
        let is_real = |offering: &str| {
            let named = |record: &KnowledgeRecord| {
                record.active && fold(offering).contains(&fold(&record.title))
            };
            sources
                .iter()
                .any(|source| source.kind == SourceKind::Files || source.records.iter().any(named))
        };
        *tally = self
            .edit(|editor| {
                for found in &matches {
                    let (offering, quality) = (
                        text(found, "offering_match"),
                        text(found, "match_quality").to_lowercase(),
                    );
                    let usable = !offering.is_empty()
                        && QUALITIES.contains(&quality.as_str())
                        && is_real(offering);
                    match editor
                        .target(found, "id")
                        .filter(|index| usable && unmatched(&editor.insights[*index]))
                    {
                        Some(index) => {
                            let offering = editor.transcript.honest(offering);
                            editor.change(index, found, |card| {
                                card.offering_match = format!("{offering} ({quality} match)")
                            });
                        }
                        None => editor.tally.dropped += 1,
                    }
                }
            })
            .await?;
        Ok(Ran::Finished(memory))
    }
}

fn chosen<'a>(sources: &'a [KnowledgeSource], ids: &[Id]) -> Vec<&'a KnowledgeSource> {
    let active = |ids: &[Id]| {
        sources
            .iter()
            .filter(|source| source.active && ids.contains(&source.id))
            .collect::<Vec<_>>()
    };
    Some(active(ids)).filter(|chosen| !chosen.is_empty()).unwrap_or_else(|| active(&[CATALOGUE]))
}

/// A source's active records as lines, up to its limit.
fn describe(source: &KnowledgeSource) -> Vec<String> {
    let record = |record: &KnowledgeRecord| {
        if source.kind == SourceKind::Files {
            return format!("From {}:\n{}\n", record.title, record.body);
        }
        let KnowledgeRecord {
            title,
            body,
            vendor,
            category,
            subcategory,
            use_cases,
            note,
            tags,
            ..
        } = record;
        let facts = [
            ("vendor", vendor),
            ("category", category),
            ("subcategory", subcategory),
            ("use cases", use_cases),
            ("note", note),
            ("tags", tags),
        ];
        let facts: String = facts
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("; {name}: {value}"))
            .collect();
        flat(&format!("- {title}: {body}{facts}")) + "\n"
    };
    let whole: String = source.records.iter().filter(|record| record.active).map(record).collect();
    let kept = shorten(&whole, source.limit, "");
    let cut = kept.len() < whole.len();
    let kept = kept.rsplit_once('\n').map_or(&kept[..], |(whole_lines, _)| whole_lines);
    kept.lines()
        .filter(|line| !line.trim().is_empty())
        .chain(cut.then_some(OMITTED))
        .map(str::to_owned)
        .collect()
}

fn reply_schema() -> Value {
    let fields = [
        ("id", schema::text(ALIAS)),
        ("offering_match", schema::text(2 * SENTENCE)),
        ("match_quality", schema::one_of(QUALITIES)),
    ];
    schema::object([("matches", schema::list(schema::object(fields), MOST_OPPORTUNITIES))])
}
