use Agent::StrategicSignals;

use super::*;

async fn run(rig: &Rig, signals: Value) -> Signals {
    rig.reply(StrategicSignals, json!({"signals": signals}));
    rig.talk_until(rig.host.began.elapsed().as_secs() / 45 * 45 + 45).await;
    rig.record().signals.clone()
}

fn signal(section: &str, title: &str, priority: i64) -> Value {
    json!({"section": section, "title": title, "priority": priority})
}

fn titles<'a>(signals: impl IntoIterator<Item = &'a StrategicSignal>) -> Vec<&'a str> {
    signals.into_iter().map(|signal| signal.point.heading()).collect()
}

#[tokio::test(start_paused = true)]
async fn the_panel_shows_the_three_best_and_survives_a_failed_run() {
    let rig = Rig::with(&[StrategicSignals]).await;
    let signals = run(&rig, json!([
        signal("action_cue", "Unranked cue", 0), signal("signal", "Unranked signal", -1), signal("opportunity", "Tied opening", 2),
        signal("risk", "Tied risk", 2), signal("signal", "rival  QUOTED less!", 5), signal("risk", "Rival quoted less", 1),
        signal("risk", " ", 1), signal("gossip", "Unknown section", 1), {"section": "risk", "summary": "Only a summary", "priority": 3},
    ]))
    .await;
    assert_eq!(
        titles(&signals.current),
        [
            "Rival quoted less",
            "Tied risk",
            "Tied opening",
            "Only a summary",
            "Unranked signal",
            "Unranked cue"
        ]
    );
    assert_eq!(
        titles(signals.panel(|_| false)),
        ["Rival quoted less", "Tied risk", "Tied opening"]
    );
    rig.fail(StrategicSignals, ErrorCode::ApiError);
    assert_eq!(run(&rig, json!([])).await, signals);
    assert!(!rig.last_prompt(StrategicSignals).contains("Tied risk"));
}

#[tokio::test(start_paused = true)]
async fn rows_retire_and_revive_while_history_counts() {
    let rig = Rig::with(&[StrategicSignals]).await;
    rig.record().background.meeting.plan.meeting_type = MeetingType::VendorPartner;
    run(
        &rig,
        json!([signal("opportunity", "Joint launch", 1), signal("risk", "Slipping dates", 2)]),
    )
    .await;
    rig.record().insights[1].dismissed = true;
    run(&rig, json!([])).await;
    let retired = rig.insights().remove(0);
    assert_eq!(
        (&*retired.item_type, &*retired.lens_label, retired.updated_at),
        ("signal_history", "Partner", Some(90_000))
    );

    let signals = run(
        &rig,
        json!([signal("opportunity", "Joint launch.", 2), signal("risk", "Slipping dates", 1)]),
    )
    .await;
    let rows = rig.insights();
    assert_eq!((rows.len(), &*rows[0].item_type, rows[1].dismissed), (2, "signal", true));
    assert_eq!(titles(signals.panel(|id| id == rows[1].id)), ["Joint launch."]);
    assert_eq!(
        signals
            .history
            .iter()
            .map(|seen| (seen.count, seen.first_seen, seen.last_seen))
            .collect::<Vec<_>>(),
        [(2, 45_000, 135_000); 2]
    );
}

#[tokio::test(start_paused = true)]
async fn history_keeps_the_two_hundred_most_recent() {
    let rig = Rig::with(&[StrategicSignals]).await;
    run(
        &rig,
        (0..200).map(|number| signal("risk", &format!("Risk {number}"), number + 1)).collect(),
    )
    .await;
    let history = run(&rig, json!([signal("risk", "Newest", 1)])).await.history;
    assert_eq!((history.len(), history[0].point.heading()), (200, "Newest"));
}

#[tokio::test(start_paused = true)]
async fn a_card_cited_on_the_panel_is_upvoted_unless_the_user_has_voted() {
    let rig = Rig::with(&[StrategicSignals]).await;
    rig.add([
        card("question", "Fresh"),
        Insight { voted: true, ..card("question", "Vote withdrawn") },
        card("question", "Off the panel"),
    ])
    .await;
    let citing = |title: &str, priority, id: &str| json!({"section": "risk", "title": title, "priority": priority, "evidence_refs": [{"type": "insight", "id": id, "quote": "invented"}]});
    let signals = run(
        &rig,
        json!([
            citing("A", 1, "I1"),
            citing("B", 2, "I2"),
            citing("C", 3, "I77"),
            citing("D", 4, "I3")
        ]),
    )
    .await;
    assert_eq!(rig.insights()[..3].iter().map(|card| card.vote).collect::<Vec<_>>(), [1, 0, 0]);
    assert_eq!(
        (
            &*signals.current[0].point.evidence_refs[0].quote,
            signals.current[2].point.evidence_refs.len()
        ),
        ("", 0)
    );
}
