//! What a meeting's document holds, whichever format it is then written in.

use sotto_protocol::*;

pub(super) enum Block {
    Title(String),
    Heading(String),
    /// A bold lead, which may be empty, and the rest.
    Paragraph(String, String),
    Item(String, String),
    Quote(String),
}

pub(super) fn started(meeting: &Meeting, format: &str) -> String {
    let time = jiff::Timestamp::from_millisecond(meeting.started_at).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}

pub(super) fn of(detail: &MeetingDetail) -> Vec<Block> {
    let Background { meeting, speakers, notes, .. } = &detail.background;
    let names: Vec<_> = speakers.iter().map(|speaker| speaker.name.as_str()).collect();
    let facts = format!(
        "{} · {} · {}",
        started(meeting, "%Y-%m-%d %H:%M"),
        clock(meeting.seconds),
        names.join(", ")
    );
    let mut blocks =
        vec![Block::Title(meeting.plan.title.clone()), Block::Paragraph(String::new(), facts)];
    let mut section = |heading: &str, body: Vec<Block>| {
        blocks.extend(
            (!body.is_empty()).then(|| Block::Heading(heading.into())).into_iter().chain(body),
        )
    };
    let unverified = |is: bool| if is { " (unverified)" } else { "" };
    let quote = |words: &str| (!words.is_empty()).then(|| Block::Quote(words.into()));

    for (kind, points) in detail
        .briefing
        .iter()
        .filter(|briefing| briefing.is_usable())
        .flat_map(|briefing| &briefing.sections)
    {
        let point = |point: &Point| {
            let owner = Some(point.owner_name(speakers))
                .filter(|name| !name.is_empty())
                .map(|name| format!(" ({name})"));
            let text = format!(
                "{}{}",
                if point.title.is_empty() { "" } else { &point.summary },
                unverified(!point.rests_on_a_quote())
            );
            let item =
                Block::Item(format!("{}{}", point.heading(), owner.unwrap_or_default()), text);
            std::iter::once(item)
                .chain(point.evidence_refs.iter().filter_map(|evidence| quote(&evidence.quote)))
                .collect::<Vec<_>>()
        };
        section(kind.heading(meeting.plan.meeting_type), points.iter().flat_map(point).collect());
    }
    section(
        "Notes",
        notes.iter().map(|note| Block::Item(clock(note.seconds), note.text.clone())).collect(),
    );
    let card = |card: &Insight| {
        let text = [&card.text, &card.response_now, &card.answer_summary, &card.offering_match]
            .map(String::as_str)
            .join(" ");
        std::iter::once(Block::Item(
            format!("{}:", card.label()),
            format!("{}{}", text.trim(), unverified(card.unverified)),
        ))
        .chain(quote(&card.source_context))
    };
    section(
        "Insights",
        detail
            .insights
            .iter()
            .filter(|card| !card.dismissed && !card.is_signal())
            .flat_map(card)
            .collect(),
    );
    section(
        "Transcript",
        detail
            .entries
            .iter()
            .map(|entry| {
                Block::Paragraph(
                    format!("[{}] {}:", clock(entry.start), entry.speaker),
                    entry.text.clone(),
                )
            })
            .collect(),
    );
    blocks
}
