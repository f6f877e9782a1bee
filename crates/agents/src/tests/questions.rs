use super::*;
use crate::{chat, summarise};

#[tokio::test(start_paused = true)]
async fn ask_finds_an_early_answer_in_a_long_call_and_saves_a_starred_card() {
    let rig = Rig::with(&[]).await;
    rig.say(2, "Our auditor is in Lisbon.");
    rig.talk_until(5000).await;
    rig.add(
        (0..200)
            .map(|number| card("observation", &format!("Card {number} {}", "word ".repeat(12)))),
    )
    .await;
    rig.add([card("asked", "An earlier question")]).await;
    let document = |name: &str| Document {
        name: name.into(),
        summary: "long ".repeat(800),
        ..Document::default()
    };
    rig.record().background.documents = vec![document("first.pdf"), document("last.pdf")];
    rig.record().latency = 2;
    rig.reply(
        "ask",
        format!(
            "They said \"auditor is in Lisbon\", not \"we moved to Porto\". {}",
            "x".repeat(5000)
        ),
    );
    let answer = rig.crew.ask("local", " Where is the auditor? ").await.unwrap();

    let request = rig.record().requests[0].1.clone();
    let material = &request.messages[0].content;
    assert!(
        material.len() < 18_100 && material.len() - material.find("Transcript:").unwrap() > 6_000
    );
    assert!(
        ["Lisbon.", "[…]", "second 4995,", "last.pdf", "Card 199 "]
            .iter()
            .all(|part| material.contains(part))
            && !material.contains("earlier question")
    );
    assert_eq!(
        (answer.starred, answer.answered, &*answer.item_type, &*answer.rationale, request.urgency),
        (true, true, "asked", "local · 2.0 s", Urgency::Ask)
    );
    assert!(
        answer
            .answer_summary
            .starts_with("They said “auditor is in Lisbon”, not we moved to Porto (unverified).")
    );
    assert!(
        answer.answer_summary.ends_with("[cut]") && answer.answer_summary.chars().count() == 4000
    );
}

#[tokio::test(start_paused = true)]
async fn a_bad_question_an_error_or_an_empty_answer_saves_nothing() {
    let rig = Rig::with(&[]).await;
    rig.fail("ask", ErrorCode::Timeout);
    rig.reply("ask", " ");
    for question in ["", &"x".repeat(2001), "Why?", "Why?"] {
        assert!(rig.crew.ask("local", question).await.is_err());
    }
    assert_eq!((rig.times("ask").len(), rig.insights().len()), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn chat_fills_its_budget_by_layer_and_newer_meetings_first() {
    let meeting = |id: Id, status| {
        let mut detail = MeetingDetail::default();
        detail.background.meeting = Meeting { id, started_at: id, ..Meeting::default() };
        detail.entries = (1..1500)
            .map(|line| {
                entry(line, 1, line as f64, &format!("Filler {line} of meeting {id}, and so on."))
            })
            .collect();
        detail.entries.push(entry(
            1500,
            2,
            1500.0,
            &format!("The auditor of year {id} is in Lisbon."),
        ));
        detail.insights = vec![
            card("observation", &format!("Card of {id}")),
            Insight { dismissed: true, ..card("observation", "Dismissed") },
        ];
        let sections = [(
            Section::TopOutcomes,
            vec![Point { title: format!("Outcome of {id}"), ..Point::default() }],
        )]
        .into();
        MeetingDetail {
            briefing: Some(Briefing { status, sections, ..Briefing::default() }),
            ..detail
        }
    };
    let rig = Rig::with(&[]).await;
    rig.reply("chat", "> The auditor of year 1 is in Lisbon");
    let mut messages: Vec<_> = (0..5)
        .flat_map(|turn| {
            [Message::user(format!("Turn {turn}")), Message::assistant("y".repeat(9000))]
        })
        .collect();
    messages.push(Message::user("Where is the auditor?"));
    let reply = chat(
        &rig.host,
        "local",
        vec![meeting(1, BriefingStatus::Partial), meeting(2, BriefingStatus::Error)],
        &messages,
    )
    .await
    .unwrap();

    let TextRequest { system, messages, .. } = rig.record().requests[0].1.clone();
    assert!(
        ["year 1 ", "year 2 ", "Outcome of 1", "Card of 1", "Filler 1 of meeting 2", "[…]"]
            .iter()
            .all(|part| system.contains(part))
    );
    assert!(
        ["Outcome of 2", "Dismissed", "Filler 900 of meeting 1"]
            .iter()
            .all(|part| !system.contains(part))
            && system.len() < 61_500
    );
    assert_eq!(
        (messages.len(), &*messages[0].content, messages[1].content.len()),
        (7, "Turn 2", 8000)
    );
    assert_eq!((reply.quotes[0].0, reply.quotes[0].1.id, rig.insights().len()), (1, 1500, 0));
}

#[tokio::test(start_paused = true)]
async fn a_long_document_is_summarised_or_else_marked_as_an_excerpt() {
    let (rig, long) = (Rig::with(&[]).await, "Terms apply. ".repeat(1000));
    let excerpt = summarise(&rig.host, "", "terms".into(), &long).await.unwrap();
    assert_eq!((excerpt.excerpt, excerpt.summary.len()), (true, 4000));
    rig.record().room = Some(8000);
    ["First half.", "Second half."].iter().for_each(|part| rig.reply("document_summary", part));
    let summary = summarise(&rig.host, "local", "terms".into(), &long).await.unwrap();
    assert_eq!((summary.excerpt, &*summary.summary), (false, "First half.\nSecond half."));
}
