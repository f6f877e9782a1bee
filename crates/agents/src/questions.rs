//! Prose on request: Ask during a call, chat afterwards, and summaries of documents.

use std::collections::BTreeSet;

use sotto_protocol::item_type::ASKED;
use sotto_protocol::*;
use tokio::sync::watch;

use crate::evidence::{Transcript, check_quotations};
use crate::prompt::{OMITTED, block, flat, newest_within, opening_within, pieces};
use crate::scene::Scene;
use crate::words::{content_tokens, shorten};
use crate::{Crew, Host, Models};

const GROUND_RULES: &str = include_str!("../prompts/ground_rules.txt");
const UNVERIFIED: &str = " (unverified)";
const CUT: &str = " [cut]";

async fn prose(models: &impl Models, request: TextRequest) -> Result<String> {
    let answer = models.complete(&request, &watch::Sender::default()).await?;
    if answer.trim().is_empty() {
        return Err(Error::new(ErrorCode::ApiError, "The model gave an empty answer.")
            .remedy("Ask again, or pick another model."));
    }
    Ok(answer)
}

fn request(
    model_id: &str,
    source: &'static str,
    system: String,
    messages: Vec<Message>,
) -> TextRequest {
    TextRequest {
        model_id: model_id.into(),
        source,
        urgency: Urgency::Ask,
        system,
        messages,
        schema: None,
    }
}

fn spoken(entry: &Entry) -> String {
    flat(&format!("[{}] {}: {}", clock(entry.start), entry.speaker, entry.text))
}

/// Adds entries to `chosen` in the order given, for as long as they fit in `budget`.
fn choose(
    chosen: &mut BTreeSet<usize>,
    entries: &[Entry],
    order: impl Iterator<Item = usize>,
    budget: &mut usize,
) {
    for index in order {
        if !chosen.contains(&index) {
            let Some(left) = budget.checked_sub(spoken(&entries[index]).len() + 1) else { return };
            *budget = left;
            chosen.insert(index);
        }
    }
}

/// The entries that share words with the question, best first. A rare word counts for more.
fn matching(entries: &[Entry], question: &str) -> impl Iterator<Item = usize> {
    let asked = content_tokens(question);
    let shared: Vec<Vec<String>> = entries
        .iter()
        .map(|entry| content_tokens(&entry.text).intersection(&asked).cloned().collect())
        .collect();
    let weights: Vec<_> = asked
        .iter()
        .map(|token| {
            (token, 1_000_000 / shared.iter().filter(|found| found.contains(token)).count().max(1))
        })
        .collect();
    let score = |found: &Vec<String>| {
        weights
            .iter()
            .filter(|(token, _)| found.contains(token))
            .map(|(_, weight)| weight)
            .sum::<usize>()
    };
    let mut ranked: Vec<_> =
        shared.iter().map(score).zip(0..).filter(|(score, _)| *score > 0).collect();
    ranked.sort_unstable();
    // What follows a match is often its answer.
    let count = entries.len();
    ranked
        .into_iter()
        .rev()
        .flat_map(|(_, index)| [index, index + 1])
        .filter(move |index| *index < count)
}

/// The chosen entries in spoken order, with a mark wherever some are left out.
fn excerpts(entries: &[Entry], chosen: &BTreeSet<usize>) -> Vec<String> {
    let mut lines: Vec<_> = (0..entries.len())
        .map(|index| chosen.contains(&index).then(|| spoken(&entries[index])))
        .collect();
    lines.dedup_by(|a, b| a.is_none() && b.is_none());
    lines.into_iter().map(|line| line.unwrap_or("[…]".into())).collect()
}

impl<H: Host> Crew<H> {
    /// Answers a question about this meeting, and saves the answer as a starred card.
    pub async fn ask(&self, model_id: &str, question: &str) -> Result<Insight> {
        const SOURCE: &str = "ask";
        const CONTEXT: usize = 18_000;
        let question = question.trim();
        if !(1..=2000).contains(&question.chars().count()) {
            return Err(Error::invalid("A question is between 1 and 2,000 characters long."));
        }
        let (scene, (signals, _)) = (self.scene().await?, self.host.synthesis().await?);
        let system = format!("{}\n{GROUND_RULES}", include_str!("../prompts/ask.txt"));
        let room = self.host.prompt_room(model_id, SOURCE).await?;
        let material = ask_material(
            &scene,
            &signals,
            question,
            room.saturating_sub(system.len() + question.len()).min(CONTEXT),
        );
        let message = Message::user(format!("{material}Question: {question}"));
        let answer = prose(&self.host, request(model_id, SOURCE, system, vec![message])).await?;

        let (transcript, now) = (Transcript::new(&scene.entries), self.host.now());
        let answer =
            check_quotations(&answer, UNVERIFIED, |quotation| transcript.really_said(quotation));
        let card = Insight {
            item_type: ASKED.into(),
            text: question.into(),
            answer_summary: shorten(&answer, 4000, CUT),
            rationale: format!(
                "{} · {:.1} s",
                model_id.rsplit('/').next().unwrap_or(model_id),
                (now - scene.now) as f64 / 1000.0
            ),
            agent_source: SOURCE.into(),
            starred: true,
            answered: true,
            created_at: now,
            ..Insight::default()
        };
        let index = self.host.revise(|insights| (insights.len(), insights.push(card)).0).await?;
        Ok(self.host.insights().await?.swap_remove(index))
    }
}

fn ask_material(scene: &Scene, signals: &Signals, question: &str, budget: usize) -> String {
    let documents = &scene.background.documents;
    let each = budget * 2 / 9 / documents.len().max(1);
    let documents = documents.iter().map(|document| {
        flat(&format!("- {}: {}", document.name, shorten(&document.summary, each, "…")))
    });
    let current = signals
        .current
        .iter()
        .map(|signal| flat(&format!("- {}: {}", signal.point.title, signal.point.summary)));
    let cards = newest_within(scene.latest_cards(usize::MAX, Insight::is_finding), budget / 3);
    let notes = [
        block("Documents", documents),
        scene.meeting_context(),
        scene.notes(),
        scene.directives(),
        scene.roster(),
        block("Current signals", current),
        block("Cards", cards),
    ];
    let notes = opening_within(&notes.concat(), budget * 2 / 3);

    let (entries, mut chosen) = (&scene.entries, BTreeSet::new());
    let for_transcript = budget.saturating_sub(notes.len()) * 19 / 20;
    let mut left = for_transcript / 2;
    choose(&mut chosen, entries, matching(entries, question), &mut left);
    left += for_transcript / 2;
    choose(&mut chosen, entries, (0..entries.len()).rev(), &mut left);
    notes + &block("Transcript", excerpts(entries, &chosen))
}

/// Answers the last of `messages` from whole meetings. It saves nothing.
pub async fn chat(
    models: &impl Models,
    model_id: &str,
    mut meetings: Vec<MeetingDetail>,
    messages: &[Message],
) -> Result<ChatReply> {
    const SOURCE: &str = "chat";
    const CONTEXT: usize = 60_000;
    let question =
        messages.last().filter(|last| last.role == Role::User && !last.content.trim().is_empty());
    let question =
        &question.ok_or_else(|| Error::invalid("There is no question to answer."))?.content;
    let room = models.prompt_room(model_id, SOURCE).await?;
    let recent = &messages[messages.len().saturating_sub(8)..];
    let longest = (room / 3 / recent.len()).min(8000);
    let shortened = |message: &Message| Message {
        content: shorten(&message.content, longest, CUT),
        ..*message
    };
    let history: Vec<_> =
        recent.iter().skip_while(|message| message.role != Role::User).map(shortened).collect();

    meetings.sort_by_key(|meeting| std::cmp::Reverse(meeting.background.meeting.started_at));
    let mut request = request(
        model_id,
        SOURCE,
        format!("{}\n{GROUND_RULES}\n", include_str!("../prompts/chat.txt")),
        history,
    );
    request.system += &chat_material(
        &meetings,
        question,
        room.saturating_sub(request.prompt_bytes()).min(CONTEXT),
    );
    let answer = prose(models, request).await?;

    let transcripts: Vec<_> = meetings
        .iter()
        .map(|meeting| (meeting.background.meeting.id, Transcript::new(&meeting.entries)))
        .collect();
    let mut quotes = Vec::new();
    let text = check_quotations(&answer, UNVERIFIED, |quotation| {
        let places = transcripts
            .iter()
            .filter_map(|(id, transcript)| Some((*id, transcript.find_quotation(quotation)?)));
        let (id, (_, found)) = places.min_by_key(|(_, (slips, _))| *slips)?;
        quotes.push((id, found.clone()));
        Some(found.quote)
    });
    Ok(ChatReply { text, quotes })
}

/// Fills the budget layer by layer: matching passages, briefings, cards, whole transcripts.
fn chat_material(meetings: &[MeetingDetail], question: &str, budget: usize) -> String {
    let mut chosen = vec![BTreeSet::new(); meetings.len()];
    let mut notes: Vec<_> = meetings
        .iter()
        .zip(1..)
        .map(|(detail, number)| {
            flat(&format!(
                "# Meeting {number} (1 is the latest): {}",
                detail.background.meeting.plan.title
            )) + "\n\n"
        })
        .collect();
    let mut left = (budget * 19 / 20)
        .saturating_sub(notes.iter().map(|title| title.len() + 3 * OMITTED.len()).sum());
    let each = left / 3 / meetings.len().max(1);
    for (detail, chosen) in meetings.iter().zip(&mut chosen) {
        let mut share = each;
        choose(chosen, &detail.entries, matching(&detail.entries, question), &mut share);
        left -= each - share;
    }
    let briefing = |detail: &MeetingDetail| {
        let sections = detail
            .briefing
            .iter()
            .filter(|briefing| briefing.is_usable())
            .flat_map(|briefing| &briefing.sections);
        let points =
            sections.flat_map(|(section, points)| points.iter().map(move |point| (section, point)));
        block(
            "Briefing",
            points.map(|(section, point)| {
                flat(&format!(
                    "- {section}: {}. {} {}",
                    point.title,
                    point.summary,
                    point.owner_name(&detail.background.speakers)
                ))
            }),
        )
    };
    let cards = |detail: &MeetingDetail| {
        let cards = detail.insights.iter().filter(|card| !card.dismissed);
        block(
            "Cards",
            cards.map(|card| {
                flat(&format!("- {}: {} {}", card.item_type, card.text, card.answer_summary))
            }),
        )
    };
    let own_notes = |detail: &MeetingDetail| {
        block("The user's notes", detail.background.notes.iter().map(|note| flat(&note.text)))
    };
    for layer in [&briefing as &dyn Fn(&MeetingDetail) -> String, &own_notes, &cards] {
        for (detail, notes) in meetings.iter().zip(&mut notes) {
            let part = opening_within(&layer(detail), left);
            left = left.saturating_sub(part.len());
            *notes += &part;
        }
    }
    let sections = meetings.iter().zip(chosen).zip(notes).map(|((detail, mut chosen), notes)| {
        choose(&mut chosen, &detail.entries, 0..detail.entries.len(), &mut left);
        notes + &block("Transcript", excerpts(&detail.entries, &chosen))
    });
    sections.collect()
}

/// A document as agents will read it. With no model, its opening stands in as an excerpt.
pub async fn summarise(
    models: &impl Models,
    model_id: &str,
    name: String,
    text: &str,
) -> Result<Document> {
    const SOURCE: &str = "document_summary";
    const LONGEST: usize = 4000;
    const MOST_PARTS: usize = 8;
    let short_enough = text.chars().nth(LONGEST).is_none();
    if short_enough || model_id.is_empty() {
        return Ok(Document {
            id: 0,
            name,
            summary: shorten(text, LONGEST, " [excerpt ends]"),
            excerpt: !short_enough,
        });
    }
    let system = include_str!("../prompts/summarise.txt");
    let room = models.prompt_room(model_id, SOURCE).await?.saturating_sub(system.len()).max(1000);
    let parts: Vec<_> = pieces(text, room).collect();
    let mut summaries = Vec::new();
    for part in parts.iter().take(MOST_PARTS) {
        let request = TextRequest {
            urgency: Urgency::Background,
            ..request(model_id, SOURCE, system.into(), vec![Message::user(*part)])
        };
        summaries.push(shorten(
            &prose(models, request).await?,
            (LONGEST - 2 * OMITTED.len()) / parts.len().min(MOST_PARTS),
            CUT,
        ));
    }
    summaries.extend((parts.len() > MOST_PARTS).then(|| OMITTED.to_owned()));
    Ok(Document { id: 0, name, summary: summaries.join("\n"), excerpt: false })
}
