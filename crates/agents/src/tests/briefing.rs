use Agent::{BriefArbiter, BriefDiscoveryLens, BriefMeetingLens};

use super::*;

const ROLES: [Agent; 3] = [BriefMeetingLens, BriefDiscoveryLens, BriefArbiter];

fn outcomes(titles: &[&str]) -> Value {
    json!({"top_outcomes": titles.iter().map(|title| json!({"title": title})).collect::<Vec<_>>()})
}

async fn meeting(change: impl Fn(&mut AgentConfig)) -> Rig {
    let rig = Rig::configured(&ROLES, change).await;
    rig.say(1, "I will send the agreement by Friday.");
    rig
}

fn stored(rig: &Rig) -> Briefing {
    rig.record().briefing.clone().unwrap()
}

#[tokio::test(start_paused = true)]
async fn two_independent_drafts_are_settled_with_checked_evidence() {
    let rig = meeting(|_| {}).await;
    rig.record().latency = 10;
    rig.add([card("question", "Who signs?"), card("signal", "A signal row")]).await;
    rig.reply(BriefMeetingLens, outcomes(&["From the facts"]));
    rig.reply(BriefDiscoveryLens, outcomes(&["From the reading"]));
    let mut verdict = outcomes(&["One", "Two", "Three", "Four"]);
    let quotes = ["send the agreement by friday", "we accept any price"]
        .map(|quote| json!({"type": "transcript", "id": "L1", "quote": quote}));
    verdict["action_plan"] = json!([{"title": "Send it", "owner": "S1", "status": "open", "evidence_refs": quotes}, {"title": "Other", "owner": "S9"}]);
    verdict["clusters"] =
        json!([{"title": "Approval", "confidence": "low", "insight_ids": ["I1", "I2", "I50"]}]);
    rig.reply(BriefArbiter, verdict);
    let pending = async {
        rig.until(1).await;
        stored(&rig).status
    };
    let (briefing, meanwhile) = tokio::join!(rig.crew.brief(Some("de")), pending);
    let briefing = briefing.unwrap();

    assert_eq!(
        (meanwhile, briefing.status, ROLES.map(|role| rig.times(role)[0])),
        (BriefingStatus::Pending, BriefingStatus::Completed, [0, 0, 10])
    );
    assert_eq!(
        (briefing.points(Section::TopOutcomes).len(), briefing.drafts.len(), briefing.models.len()),
        (3, 2, 3)
    );
    assert!(
        ["From the facts", "From the reading", "in German"]
            .iter()
            .all(|part| rig.last_prompt(BriefArbiter).contains(part))
    );
    assert!(
        rig.last_prompt(BriefMeetingLens).contains("Who signs?")
            && !rig.last_prompt(BriefMeetingLens).contains("A signal row")
    );
    let [action, other] = briefing.points(Section::ActionPlan) else { panic!() };
    assert_eq!(
        action.evidence_refs.iter().map(|evidence| &*evidence.quote).collect::<Vec<_>>(),
        ["send the agreement by Friday."]
    );
    let renamed = [Speaker { id: 1, name: "Samantha".into(), ..Speaker::default() }];
    assert_eq!((action.owner_name(&renamed), other.owner_name(&renamed)), ("Samantha", ""));
    assert_eq!(briefing.clusters[0].insight_ids, [101]);
}

#[tokio::test(start_paused = true)]
async fn with_the_arbiter_off_or_no_transcript_nothing_is_stored() {
    for rig in [
        meeting(|config| config.enabled = config.agent != BriefArbiter).await,
        Rig::with(&ROLES).await,
    ] {
        assert!(rig.crew.brief(None).await.is_err());
        assert!(rig.record().briefing.is_none());
    }
}

#[tokio::test(start_paused = true)]
async fn a_role_without_a_model_or_a_refused_arbiter_is_an_error_before_any_request() {
    for (role, model_id, named) in
        [(BriefDiscoveryLens, "", "what it means"), (BriefArbiter, "cloud", "Privacy First")]
    {
        let rig = meeting(|config| {
            config.model_id = if config.agent == role { model_id } else { "local" }.into()
        })
        .await;
        rig.record().privacy_first = true;
        assert!(rig.crew.brief(None).await.unwrap_err().message.contains(named));
        assert_eq!(stored(&rig).status, BriefingStatus::Error);
        assert!(rig.record().requests.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn one_lens_off_refused_or_failing_gives_a_partial_briefing() {
    let off = meeting(|config| config.enabled = config.agent != BriefMeetingLens).await;
    let refused = meeting(|config| {
        config.model_id = if config.agent == BriefMeetingLens { "cloud" } else { "local" }.into()
    })
    .await;
    refused.record().privacy_first = true;
    let failing = meeting(|_| {}).await;
    failing.fail(BriefMeetingLens, ErrorCode::Timeout);
    for (rig, reason) in [(off, "switched off"), (refused, "Privacy First"), (failing, "It broke")]
    {
        let briefing = rig.crew.brief(None).await.unwrap();
        assert!(briefing.status == BriefingStatus::Partial && briefing.gaps[0].contains(reason));
    }
}

#[tokio::test(start_paused = true)]
async fn an_action_that_was_ticked_stays_done_in_the_next_briefing() {
    let rig = meeting(|_| {}).await;
    let quote = json!([{"type": "transcript", "id": "L1", "quote": "send the agreement"}]);
    let plan = |first: &str, status: &str| {
        json!({"action_plan": [
            {"title": first, "status": status, "evidence_refs": quote},
            {"title": "Book a room", "status": status},
            {"title": "Call back", "status": "open"},
        ]})
    };
    rig.reply(BriefArbiter, plan("Send it", "done"));
    rig.crew.brief(None).await.unwrap();
    rig.reply(BriefArbiter, plan("Share the agreement", "open"));
    let again = rig.crew.brief(None).await.unwrap();
    assert_eq!(
        again.points(Section::ActionPlan).iter().map(|point| point.status).collect::<Vec<_>>(),
        [PointStatus::Done, PointStatus::Done, PointStatus::Open].map(Some)
    );
}

#[tokio::test(start_paused = true)]
async fn a_failure_keeps_the_drafts_and_any_earlier_briefing() {
    let rig = meeting(|_| {}).await;
    ROLES[..2].iter().for_each(|lens| rig.fail(*lens, ErrorCode::ApiError));
    assert!(rig.crew.brief(None).await.is_err() && rig.times(BriefArbiter).is_empty());
    rig.fail(BriefArbiter, ErrorCode::ApiError);
    assert!(rig.crew.brief(None).await.is_err());
    assert_eq!((stored(&rig).status, stored(&rig).drafts.len()), (BriefingStatus::Error, 2));

    rig.reply(BriefArbiter, outcomes(&["Kept"]));
    let good = rig.crew.brief(None).await.unwrap();
    rig.fail(BriefArbiter, ErrorCode::Refusal);
    let error = rig.crew.brief(None).await.err();
    assert!(error.is_some());
    assert_eq!(stored(&rig), Briefing { error, ..good.clone() });

    rig.reply(BriefMeetingLens, outcomes(&["Drafted"]));
    rig.reply(BriefArbiter, outcomes(&[]));
    assert!(rig.crew.brief(None).await.is_err() && stored(&rig).sections == good.sections);
}

#[tokio::test(start_paused = true)]
async fn a_small_model_is_shown_the_start_middle_and_end_and_only_the_newest_cards() {
    let rig = meeting(|_| {}).await;
    rig.talk_until(3000).await;
    rig.add(
        (0..300)
            .map(|number| card("observation", &format!("Card {number} {}", "word ".repeat(12)))),
    )
    .await;
    rig.record().room = Some(30_000);
    ["Early", "Middle", "Late"]
        .iter()
        .for_each(|title| rig.reply(BriefMeetingLens, outcomes(&[title, "Shared"])));
    rig.reply(BriefArbiter, outcomes(&["Shared"]));
    let briefing = rig.crew.brief(None).await.unwrap();
    let read = rig.prompts(BriefMeetingLens).concat();
    assert!(
        ["second 0,", "second 1500,", "second 2995,", "Card 299 ", "left out for length"]
            .iter()
            .all(|part| read.contains(part))
            && !read.contains("Card 0 ")
    );
    assert_eq!(
        briefing.drafts[&BriefMeetingLens][&Section::TopOutcomes]
            .iter()
            .map(Point::heading)
            .collect::<Vec<_>>(),
        ["Early", "Shared", "Middle", "Late"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_point_that_cites_a_card_has_a_quote_only_while_the_card_has() {
    let rig = meeting(|_| {}).await;
    let quoted = Insight {
        entry_id: Some(1),
        source_context: "send the agreement".into(),
        ..card("observation", "An agreement is coming")
    };
    rig.add([quoted, Insight { unverified: true, ..card("observation", "They will sign") }]).await;
    let points = ["I1", "I2"].map(|id| json!({"title": id, "evidence_refs": [{"id": id}]}));
    rig.reply(BriefArbiter, json!({"top_outcomes": points}));
    rig.crew.brief(None).await.unwrap();
    let verified = || {
        stored(&rig)
            .points(Section::TopOutcomes)
            .iter()
            .map(Point::rests_on_a_quote)
            .collect::<Vec<_>>()
    };
    assert_eq!(verified(), [true, false]);
    let deleted = entry(1, 1, 0.0, "I will send the agreement by Friday.");
    crate::follow_quotes(&rig.host, &[deleted], &[]).await.unwrap();
    assert_eq!(verified(), [false, false]);
}
