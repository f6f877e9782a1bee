//! What the models are asked, and what is made of their replies. They see room data only.

use serde_json::{Value, json};
use sotto_protocol::schema::{self, PHRASE, SENTENCE};
use sotto_protocol::*;

use crate::intent::Scope;
use crate::ledger::Extract;
use crate::retrieval::{Fact, Index};
use crate::room::{Cue, Room, Spoken};
use crate::words::{all_words, at_most};

macro_rules! prompt {
    ($name:literal) => {
        include_str!(concat!("../prompts/", $name, ".txt"))
    };
}

const SILENT: &str = "The document does not cover that.";

/// The moderator's lens, the risks to look for, and the checklist.
fn wording(template: Template) -> [&'static str; 3] {
    match template {
        Template::General => {
            ["a neutral chair", "gaps and ambiguity", "purpose, owners and next steps"]
        }
        Template::Contract => [
            "commercial counsel",
            "liability and lock-in",
            "parties, payment, intellectual property and exit",
        ],
        Template::Prd => {
            ["a product lead", "scope creep and dependencies", "users, metrics and acceptance"]
        }
        Template::Policy => [
            "the policy's owner",
            "loopholes and enforceability",
            "reach, exceptions and the review date",
        ],
        Template::InvestmentMemo => [
            "a sceptical investor",
            "assumptions and downside",
            "market, team, financials and terms",
        ],
        Template::Compliance => {
            ["an auditor", "gaps in controls", "obligations, controls and evidence"]
        }
    }
}

/// Without a model, which the caller fills in.
fn request(
    source: &'static str,
    urgency: Urgency,
    job: &str,
    material: String,
    schema: Option<Value>,
) -> TextRequest {
    TextRequest {
        model_id: String::new(),
        source,
        urgency,
        system: format!("{job}\n{}", prompt!("ground_rules")),
        messages: vec![Message::user(material)],
        schema,
    }
}

fn line(view: &RoomView, message: &RoomMessage) -> String {
    format!(
        "{}: {}\n",
        message.from.map_or("Moderator", |from| view.name(from)),
        at_most(&message.text, 400)
    )
}

fn recent(view: &RoomView, before: usize) -> String {
    view.messages[before.saturating_sub(6)..before]
        .iter()
        .map(|message| line(view, message))
        .collect()
}

fn scope(view: &RoomView) -> String {
    view.sections
        .iter()
        .map(|section| format!("{} ({})\n", view.label(section.id), section.state))
        .collect()
}

fn cited(excerpt: &Excerpt) -> String {
    format!("[{}]\n{}\n\n", excerpt.source(), excerpt.text)
}

/// The JSON object in a reply, or null.
pub fn json_of(reply: &str) -> Value {
    let object =
        reply.find('{').zip(reply.rfind('}')).and_then(|(start, end)| reply.get(start..=end));
    object.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

pub fn moderator(room: &Room, cue: &Cue, excerpts: &[Excerpt]) -> TextRequest {
    let (view, fixed) = (room.view(), room.fixed_text(cue));
    let occasion = match cue {
        Cue::Reply { request } => format!("Reply briefly to this message: {request}"),
        Cue::Kickoff => format!("Open the review with what the excerpts cover, and say: {fixed}"),
        _ => format!("Say in your own words, keeping every number and name: {fixed}"),
    };
    let material = format!(
        "Excerpts:\n{}\nChat:\n{}\n{occasion}",
        excerpts.iter().map(cited).collect::<String>(),
        recent(view, view.messages.len())
    );
    request(
        "review_moderator",
        Urgency::Objection,
        &prompt!("moderator").replace("{lens}", wording(room.template)[0]),
        material,
        None,
    )
}

pub fn interpret(view: &RoomView, message: usize) -> TextRequest {
    let shape = schema::object([
        ("intent", schema::one_of(["approve", "object", "move", "discuss"])),
        ("sections", schema::list(schema::text(PHRASE), 5)),
        ("confidence", json!({"type": "number"})),
    ]);
    request(
        "review_interpreter",
        Urgency::Signals,
        prompt!("interpret"),
        format!("Sections:\n{}\nMessage:\n{}", scope(view), view.messages[message].text),
        Some(shape),
    )
}

pub fn rewrite(view: &RoomView, message: usize, question: &str) -> TextRequest {
    request(
        "review_answers",
        Urgency::Ask,
        prompt!("rewrite"),
        format!("Talk:\n{}\nLast question: {question}", recent(view, message)),
        None,
    )
}

/// `excerpts` come best first. The prompt has the best last, next to the question.
pub fn answer(question: &str, excerpts: &[Excerpt], facts: &[Fact]) -> TextRequest {
    let facts: String = facts
        .iter()
        .map(|Fact { subject, predicate, object }| format!("{subject} {predicate} {object}.\n"))
        .collect();
    request(
        "review_answers",
        Urgency::Ask,
        prompt!("answer"),
        format!(
            "Facts:\n{facts}\nExcerpts:\n{}Question: {question}",
            excerpts.iter().rev().map(cited).collect::<String>()
        ),
        None,
    )
}

pub fn read_answer(question: &str, excerpts: Vec<Excerpt>, reply: Option<String>) -> Spoken {
    let Some(best) = excerpts
        .first()
        .filter(|_| reply.as_ref().is_none_or(|reply| !reply.contains("NOT COVERED")))
    else {
        return Spoken { fallback: Some(SILENT.into()), ..Spoken::default() };
    };
    let fallback =
        Some(format!("{}: “{}”", best.source(), at_most(Index::read_out(best, question), 110)));
    Spoken {
        generated: reply.map(|reply| without_false_quotes(&reply, &excerpts)),
        fallback,
        citations: excerpts,
    }
}

/// Words that are not in the excerpts lose their quotation marks.
pub fn without_false_quotes(reply: &str, excerpts: &[Excerpt]) -> String {
    let stands = |words: &str| {
        excerpts.iter().any(|excerpt| {
            excerpt.text.to_lowercase().contains(words.to_lowercase().trim_matches([' ', '.', ',']))
        })
    };
    let part = |(index, words): (usize, &str)| {
        if index % 2 == 1 && stands(words) { format!("“{words}”") } else { words.into() }
    };
    reply.split(['"', '“', '”']).enumerate().map(part).collect()
}

pub fn summary(
    view: &RoomView,
    index: &Index,
    section: SectionId,
    messages: &[usize],
) -> TextRequest {
    let talk: String = messages.iter().map(|id| line(view, &view.messages[*id])).collect();
    request(
        "review_summaries",
        Urgency::Background,
        prompt!("summary"),
        format!("{}Talk:\n{talk}", cited(&index.excerpt_of(section, &talk))),
        None,
    )
}

/// One request for each window of the talk. `room_bytes` is how much prompt the model can read.
pub fn ledger(
    room: &Room,
    messages: std::ops::Range<usize>,
    room_bytes: usize,
) -> Vec<TextRequest> {
    let (view, [lens, risks, checklist]) = (room.view(), wording(room.template));
    let job = prompt!("ledger")
        .replace("{lens}", lens)
        .replace("{risks}", risks)
        .replace("{checklist}", checklist);
    let cards: String = view
        .ledger
        .cards
        .iter()
        .rev()
        .map(|card| format!("{} ({}): {}\n", card.id, card.kind, card.text))
        .collect();
    let within = |text: &str, bytes: usize| text[..text.floor_char_boundary(bytes)].to_owned();
    let opening = format!(
        "Sections:\n{}\nCards:\n{}\nSummary so far: {}\n\nTalk:\n",
        within(&scope(view), room_bytes / 6),
        within(&cards, room_bytes / 4),
        view.ledger.summary
    );
    let mut windows = Vec::<String>::new();
    for line in view.messages[messages]
        .iter()
        .filter(|message| message.is_human())
        .map(|message| line(view, message))
    {
        match windows
            .last_mut()
            .filter(|window| job.len() + window.len() + line.len() + 300 < room_bytes)
        {
            Some(window) => *window += &line,
            None => windows.push(opening.clone() + &line),
        }
    }
    let items = |own: &[(&'static str, Value)]| {
        let common = [
            ("id", schema::optional(json!({"type": "integer"}))),
            ("text", schema::text(SENTENCE)),
            ("section", schema::optional(schema::text(PHRASE))),
        ];
        schema::list(schema::object([&common, own].concat()), 10)
    };
    let maybe = || schema::optional(schema::text(PHRASE));
    let shape = schema::object([
        ("summary", schema::text(2 * SENTENCE)),
        ("decisions", items(&[("who", maybe())])),
        ("risks", items(&[("severity", schema::one_of(["low", "medium", "high"]))])),
        ("actions", items(&[("owner", maybe()), ("due", maybe())])),
    ]);
    windows
        .into_iter()
        .map(|window| request("review_ledger", Urgency::Analyst, &job, window, Some(shape.clone())))
        .collect()
}

fn field(item: &Value, name: &str, words: usize) -> String {
    let text =
        item[name].as_number().map(ToString::to_string).or(item[name].as_str().map(str::to_owned));
    at_most(&text.filter(|text| !text.eq_ignore_ascii_case("null")).unwrap_or_default(), words)
}

pub fn read_ledger(view: &RoomView, index: &Index, reply: &Value) -> Option<Extract> {
    let lists = [
        (CardKind::Decision, "decisions", "who"),
        (CardKind::Risk, "risks", ""),
        (CardKind::Action, "actions", "owner"),
    ];
    let sections = view.scope();
    let scope = Scope { headings: &view.headings, sections: &sections, focus: view.focus };
    let card = |kind, person, item: &Value| {
        let (text, section) = (field(item, "text", 80), scope.resolve(&field(item, "section", 20)));
        let severity = (kind == CardKind::Risk)
            .then(|| field(item, "severity", 1).parse().unwrap_or(Severity::Medium));
        LedgerCard {
            id: field(item, "id", 1).parse().unwrap_or(0),
            kind,
            section,
            evidence: index.evidence(&text, section),
            text,
            who: field(item, person, 20),
            due: field(item, "due", 10),
            severity,
            ..LedgerCard::default()
        }
    };
    let cards = lists.iter().flat_map(|&(kind, list, person)| {
        reply[list]
            .as_array()
            .into_iter()
            .flatten()
            .take(50)
            .map(move |item| card(kind, person, item))
    });
    let cards = cards.filter(|card| !all_words(&card.text).is_empty()).collect();
    lists
        .iter()
        .any(|(_, list, _)| reply[list].is_array())
        .then(|| Extract { summary: field(reply, "summary", 100), cards })
}

pub fn facts(chunk: &str) -> TextRequest {
    let fact =
        schema::object(["subject", "predicate", "object"].map(|part| (part, schema::text(PHRASE))));
    request(
        "review_graph",
        Urgency::Background,
        prompt!("facts"),
        chunk.into(),
        Some(schema::object([("facts", schema::list(fact, 6))])),
    )
}

pub fn read_facts(reply: &Value) -> Vec<Fact> {
    let fact = |item| Fact {
        subject: field(item, "subject", 12),
        predicate: field(item, "predicate", 12),
        object: field(item, "object", 20),
    };
    reply["facts"].as_array().into_iter().flatten().take(6).map(fact).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{Paragraph, Source};

    #[test]
    fn an_answer_has_its_best_excerpt_last_and_quotes_only_the_document() {
        let excerpts = [("Fees are due in thirty days.", 2), ("Late fees accrue.", 3)]
            .map(|(text, page)| Excerpt { text: text.into(), page, section: "4 Fees".into() });
        assert!(
            answer("When?", &excerpts, &[]).messages[0]
                .content
                .ends_with("thirty days.\n\nQuestion: When?")
        );
        let read =
            |reply: Option<&str>| read_answer("When?", excerpts.to_vec(), reply.map(str::to_owned));
        assert_eq!(
            read(Some("In \"thirty days\", or \"never\".")).generated.unwrap(),
            "In “thirty days”, or never."
        );
        assert_eq!(read(None).fallback.unwrap(), "4 Fees, page 2: “Fees are due in thirty days.”");
        assert!(
            read(Some("NOT COVERED")).citations.is_empty()
                && read_answer("When?", Vec::new(), Some("A guess".into())).generated.is_none()
        );
    }

    #[test]
    fn long_talk_is_read_whole_in_windows_and_cards_get_evidence_from_the_document() {
        let source = Source::from_paragraphs(
            "terms",
            &[Paragraph { level: None, text: "Liability is capped at one month of fees.".into() }],
        )
        .unwrap()
        .0;
        let mut room = Room::new(&source, "Host");
        room.act(HostAction::Start {
            setup: ReviewSetup { scope: vec![0], template: Template::Contract, minutes: 5 },
            listen: false,
        })
        .unwrap();
        (0..200).for_each(|number| {
            room.take(
                HOST,
                GuestFrame::Say {
                    client_id: number.to_string(),
                    text: format!("Remark <{number}>, which runs on for a while"),
                },
            )
            .unwrap()
        });
        let requests = ledger(&room, 0..200, 4000);
        assert!(
            requests.len() > 2
                && requests
                    .iter()
                    .all(|request| request.prompt_bytes() <= 4000
                        && request.system.contains("lock-in"))
        );
        assert_eq!(
            requests
                .iter()
                .map(|request| request.messages[0].content.matches("Remark <").count())
                .sum::<usize>(),
            200
        );

        let reply = json_of(
            r#"```{"risks": [{"id": null, "text": "Liability capped too low", "section": 1, "severity": "HIGH", "evidence": "made up"}]}```"#,
        );
        let index = Index::new(source);
        let card = read_ledger(room.view(), &index, &reply).unwrap().cards.remove(0);
        assert_eq!(
            (card.section, card.severity, &*card.evidence.unwrap().text),
            (Some(0), Some(Severity::High), "Liability is capped at one month of fees.")
        );
        assert!(read_ledger(room.view(), &index, &json_of("Sorry")).is_none());
    }
}
