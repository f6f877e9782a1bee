//! The Principal Agent and the Opportunity Specialist.

use Agent::{OpportunitySpecialist, Synthesizer};

use super::*;

async fn reconcile(rig: &Rig, operations: Value) -> Vec<Insight> {
    rig.say(2, "The board signs it in March.");
    rig.reply(Synthesizer, json!({"operations": operations}));
    assert_eq!(rig.crew.run_stage(Stage::InsightReconciliation, None).await.error, None);
    rig.insights()
}

#[tokio::test(start_paused = true)]
async fn every_operation_has_its_effect_and_is_stamped() {
    let rig = Rig::with(&[Synthesizer]).await;
    rig.add([
        card("question", "Who signs?"),
        card("observation", "Two depots"),
        Insight { lens_label: "Observation".into(), ..card("observation", "They may send data") },
        Insight {
            rationale: "Stays".into(),
            unverified: true,
            ..card("observation", "Signing in May")
        },
        card("observation", "Budget is tight"),
        Insight { starred: true, ..card("observation", "Little money") },
    ])
    .await;
    let cards = reconcile(&rig, json!([
        {"op": "answer", "id": "I1", "answer_summary": "The board.", "needs_followup": true, "followup": "Who sits on that board?"},
        {"op": "answer", "id": "I1", "answer_summary": "Somebody else."},
        {"op": "enrich", "id": "I2", "additional_context": "Opened in spring.", "reason": "New fact"},
        {"op": "enrich", "id": "I2", "additional_context": "Opened in spring."},
        {"op": "elevate", "id": "I3", "new_type": "action_item"},
        {"op": "adjust", "id": "I4", "new_text": "Signing in March", "new_rationale": "", "new_source_context": "signs it in March"},
        {"op": "merge", "keep_id": "I5", "remove_id": "I6", "merged_text": "Money is short"},
        {"op": "create", "item_type": "observation", "text": "Every decision needs approval from above", "source_context": "The board signs it"},
    ]))
    .await;
    assert_eq!(
        (cards[0].answered, &*cards[0].answer_summary, &*cards[6].text),
        (true, "The board.", "Who sits on that board?")
    );
    assert_eq!(cards[1].enrichment_notes, "Opened in spring.\nNew fact");
    assert_eq!((&*cards[2].item_type, &*cards[2].lens_label), ("action_item", ""));
    assert_eq!(
        (&*cards[3].text, &*cards[3].rationale, cards[3].entry_id, cards[3].unverified),
        ("Signing in March", "Stays", Some(1), false)
    );
    assert_eq!(
        (&*cards[4].text, cards[4].starred, cards[5].dismissed),
        ("Money is short", true, true)
    );
    assert_eq!((&*cards[7].agent_source, cards[7].entry_id), ("synthesizer", Some(1)));
    assert!(cards[..6].iter().all(|card| card.revision_count == 1 && card.updated_at.is_some()));
}

#[tokio::test(start_paused = true)]
async fn operations_that_cannot_apply_change_nothing() {
    let rig = Rig::with(&[Synthesizer]).await;
    rig.add([
        card("observation", "Two depots"),
        card("asked", "Mine"),
        card("signal", "Cue"),
        Insight { dismissed: true, ..card("question", "Gone") },
    ])
    .await;
    let before = rig.insights();
    let mut operations = vec![
        json!({"op": "explode", "id": "I1"}),
        json!({"op": "dismiss", "id": "I1"}),
        json!({"op": "merge", "keep_id": "I1", "remove_id": "I1", "merged_text": "Self"}),
        json!({"op": "elevate", "id": "I1", "new_type": "signal"}),
        json!({"op": "adjust", "id": "I1", "new_text": "Two depots", "new_source_context": "never said at all", "reason": "No change"}),
    ];
    operations.extend(
        ["I2", "I3", "I4", "I99", "I0", "101", ""]
            .map(|id| json!({"op": "enrich", "id": id, "additional_context": "x"})),
    );
    assert_eq!(reconcile(&rig, operations.into()).await, before);
    assert!(
        ["Mine", "Cue", "Gone"].iter().all(|text| !rig.last_prompt(Synthesizer).contains(text))
    );
}

#[tokio::test(start_paused = true)]
async fn no_operation_ticks_off_an_action() {
    let rig = Rig::with(&[Synthesizer]).await;
    let answered = Insight { answered: true, ..card("question", "Who sends it?") };
    rig.add([card("action_item", "Send the offer"), answered]).await;
    let operations = json!([
        {"op": "answer", "id": "I1", "answer_summary": "On Friday."},
        {"op": "elevate", "id": "I2", "new_type": "action_item"},
    ]);
    let cards = reconcile(&rig, operations).await;
    assert!(cards.iter().all(|card| card.is("action_item") && !card.answered));
}

#[tokio::test(start_paused = true)]
async fn enhancing_dismisses_only_cards_of_its_batch() {
    let rig = Rig::with(&[Synthesizer]).await;
    rig.say(1, "That is too expensive.");
    rig.add([card("objection", "Price"), card("observation", "Two depots")]).await;
    let operations = ["I1", "I2"].map(|id| json!({"op": "dismiss", "id": id}));
    rig.reply("enhance_insights", json!({"operations": operations}));
    rig.crew.enhance(&[rig.insights()[0].id], "local").await.unwrap();
    assert_eq!(rig.insights().iter().map(|card| card.dismissed).collect::<Vec<_>>(), [true, false]);
}

#[tokio::test(start_paused = true)]
async fn a_card_dismissed_while_the_model_thinks_is_left_alone() {
    let rig = Rig::with(&[Synthesizer]).await;
    rig.record().latency = 10;
    rig.add([card("observation", "Two depots")]).await;
    let dismiss = async {
        rig.until(5).await;
        rig.record().insights[0].dismissed = true;
    };
    let (cards, ()) = tokio::join!(
        reconcile(&rig, json!([{"op": "adjust", "id": "I1", "new_text": "Three"}])),
        dismiss
    );
    assert_eq!(cards[0].text, "Two depots");
}

#[tokio::test(start_paused = true)]
async fn old_cards_shrink_to_sixty_stubs_chosen_by_age_and_relevance() {
    let rig = Rig::with(&[Synthesizer]).await;
    rig.crew.stop();
    rig.add([
        card("question", "When does the board meet?"),
        Insight { starred: true, rationale: "Kept whole".into(), ..card("observation", "Starred") },
    ])
    .await;
    rig.add((0..100).map(|number| Insight {
        rationale: "Dropped".into(),
        ..card("observation", &format!("Old {number} {}", "x".repeat(200)))
    }))
    .await;
    rig.until(601).await;
    reconcile(&rig, json!([])).await;
    let prompt = rig.last_prompt(Synthesizer);
    assert_eq!(prompt.matches("\"settled\":true").count(), 60);
    assert!(["board meet", "Kept whole", "Old 99 "].iter().all(|part| prompt.contains(part)));
    assert!(
        !prompt.contains("Dropped")
            && !prompt.contains("Old 0 ")
            && !prompt.contains(&"x".repeat(110))
    );
}

fn source(id: Id, titles: &[(&str, bool)]) -> KnowledgeSource {
    let record = |(title, active): &(&str, bool)| KnowledgeRecord {
        title: (*title).into(),
        body: "Does things".into(),
        active: *active,
        ..Default::default()
    };
    KnowledgeSource {
        id,
        records: titles.iter().map(record).collect(),
        ..KnowledgeSource::new("Source".into(), SourceKind::Offerings)
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_opportunity_is_matched_to_real_offerings_after_the_cooldown() {
    let rig = Rig::with(&[ANALYST, OpportunitySpecialist]).await;
    rig.record().knowledge = vec![
        source(CATALOGUE, &[("Academy", true), ("Retired", false)]),
        source(2, &[("Unchosen", true)]),
    ];
    rig.add([Insight {
        offering_match: "Earlier".into(),
        ..card("opportunity", "Already matched")
    }])
    .await;
    rig.reply(
        ANALYST,
        findings(&[
            ("opportunity", "Dispatchers need training"),
            ("opportunity", "Vans lack trackers"),
        ]),
    );
    let matches = [
        ("I1", "Academy"),
        ("I2", "Academy trains them"),
        ("I3", "TrackMaster 3000"),
        ("I9", "Academy"),
    ];
    rig.reply(
        OpportunitySpecialist,
        json!(matches.map(
            |(id, text)| json!({"id": id, "offering_match": text, "match_quality": "direct"})
        )),
    );
    rig.talk_until(400).await;
    assert_eq!(rig.times(OpportunitySpecialist), [95]);
    assert_eq!(
        rig.insights().iter().map(|card| &*card.offering_match).collect::<Vec<_>>(),
        ["Earlier", "Academy trains them (direct match)", ""]
    );
    assert!(
        ["Retired", "Unchosen", "Already matched"]
            .iter()
            .all(|absent| !rig.last_prompt(OpportunitySpecialist).contains(absent))
    );
}

#[tokio::test(start_paused = true)]
async fn the_specialist_needs_a_matching_meeting_and_knowledge_and_keeps_to_a_sources_limit() {
    let rig =
        Rig::configured(&[OpportunitySpecialist], |config| config.knowledge_sources = vec![2])
            .await;
    rig.add([card("opportunity", "Dispatchers need training")]).await;
    rig.crew.run_stage(Stage::OpportunityMatching, None).await;
    rig.record().knowledge = vec![
        source(CATALOGUE, &[("Academy", true)]),
        KnowledgeSource { limit: 30, ..source(2, &[("First", true), ("Second", true)]) },
    ];
    for (meeting_type, second) in
        [(MeetingType::General, 100), (MeetingType::CustomerDelivery, 200)]
    {
        rig.record().background.meeting.plan.meeting_type = meeting_type;
        rig.crew.reconsider().await.unwrap();
        rig.until(second).await;
    }
    assert_eq!(rig.times(OpportunitySpecialist), [155]);
    assert!(
        rig.last_prompt(OpportunitySpecialist)
            .contains("Knowledge:\n- First: Does things\n[… left out for length]")
    );
}
