use Agent::*;

use super::*;

#[tokio::test(start_paused = true)]
async fn an_interval_is_waited_before_the_first_run_and_after_each() {
    let rig = Rig::with(&[ANALYST]).await;
    rig.record().latency = 50;
    rig.talk_until(230).await;
    assert_eq!(rig.times(ANALYST), [40, 130, 220]);
}

#[tokio::test(start_paused = true)]
async fn silence_costs_nothing_until_the_context_changes() {
    let rig = Rig::with(&[ANALYST]).await;
    rig.until(42).await;
    assert_eq!(rig.activity(ANALYST).last_outcome, Some(Outcome::SkippedNoTranscript));
    rig.say(2, "We have two depots.");
    rig.until(1002).await;
    assert_eq!(
        (rig.times(ANALYST), rig.activity(ANALYST).last_outcome),
        (vec![80], Some(Outcome::SkippedUnchanged))
    );
    rig.record().background.meeting.plan.context = "They renew in May.".into();
    rig.until(1100).await;
    assert_eq!(rig.times(ANALYST), [80, 1040]);
    assert!(rig.last_prompt(ANALYST).contains("They renew in May."));
}

#[tokio::test(start_paused = true)]
async fn failures_skip_no_speech_and_stop_nothing() {
    let rig = Rig::with(&[ANALYST, ObjectionHandler]).await;
    (0..14).for_each(|_| rig.fail(ANALYST, ErrorCode::Timeout));
    rig.reply(ANALYST, "panic");
    (0..50).for_each(|_| rig.fail(ObjectionHandler, ErrorCode::ApiError));
    rig.talk_until(605).await;
    let failing = rig.activity(ANALYST);
    assert_eq!(
        (failing.state, failing.errors, failing.last_outcome),
        (AgentState::Failing, 15, None)
    );
    rig.talk_until(645).await;
    assert!(rig.last_prompt(ANALYST).contains("second 0,"));
    assert_eq!(
        (rig.activity(ANALYST).state, rig.activity(ANALYST).last_error),
        (AgentState::Waiting, None)
    );
    assert!(!rig.prompts(ObjectionHandler)[50].contains("second 300,"));
    rig.talk_until(685).await;
    assert!(!rig.last_prompt(ANALYST).contains("second 0,"));
}

#[tokio::test(start_paused = true)]
async fn an_objection_that_could_not_be_answered_in_time_is_dropped() {
    let rig = Rig::with(&[ObjectionHandler]).await;
    (0..30).for_each(|_| rig.fail(ObjectionHandler, ErrorCode::ApiError));
    rig.say(2, "We shall see.");
    rig.until(300).await;
    assert_eq!(rig.times(ObjectionHandler).last(), Some(&90));
}

#[tokio::test(start_paused = true)]
async fn pushback_from_outside_runs_the_handler_at_once_but_not_twice_in_five_seconds() {
    let rig = Rig::with(&[ObjectionHandler]).await;
    rig.say(1, "Some say it is too expensive.");
    rig.until(2).await;
    rig.say(2, "It is too expensive.");
    rig.until(3).await;
    rig.say(2, "And we already use another vendor.");
    rig.until(9).await;
    assert_eq!(rig.times(ObjectionHandler), [2, 7]);
}

#[tokio::test(start_paused = true)]
async fn events_join_one_cooldown_and_an_idle_run_catches_spoken_answers() {
    let rig = Rig::with(&[ANALYST, Synthesizer]).await;
    rig.reply(ANALYST, findings(&[("question", "Who signs the contract?")]));
    rig.reply(ANALYST, findings(&[("observation", "Two depots opened last spring")]));
    rig.reply(Synthesizer, json!({"operations": [{"op": "create", "item_type": "observation", "text": "Growth drives every concern raised"}]}));
    rig.talk_until(230).await;
    rig.until(2000).await;
    assert_eq!(rig.times(Synthesizer), [115, 235]);
}

#[tokio::test(start_paused = true)]
async fn an_event_during_a_run_starts_a_new_cooldown() {
    let quick = |config: &mut AgentConfig| {
        config.interval_seconds = Some(if config.agent == ANALYST { 10 } else { 15 })
    };
    let rig = Rig::configured(&[ANALYST, Synthesizer], quick).await;
    rig.record().latency = 10;
    for text in ["Who signs the contract?", "How late are deliveries?"] {
        rig.reply(ANALYST, findings(&[("question", text)]));
    }
    rig.talk_until(100).await;
    // The analyst's second card comes at 40, while the run that began at 35 is under way.
    assert_eq!(rig.times(Synthesizer), [35, 60]);
}

#[tokio::test(start_paused = true)]
async fn the_first_reason_that_applies_is_the_one_shown() {
    let rig = Rig::configured(&Agent::LIVE[..4], |config| {
        config.enabled = !matches!(config.agent, ConsolidatedAnalyst | ObjectionHandler);
        config.model_id =
            if config.agent == OpportunitySpecialist { "local" } else { "cloud" }.into();
    })
    .await;
    rig.record().background.meeting.plan =
        MeetingPlan { overrides: [(ANALYST, false)].into(), ..MeetingPlan::default() };
    rig.record().privacy_first = true;
    rig.crew.reconsider().await.unwrap();
    rig.talk_until(200).await;
    use Hindrance::*;
    assert_eq!(
        Agent::LIVE.map(|agent| rig.activity(agent).hindrance),
        [MeetingOverride, Disabled, PrivacyFirst, MeetingType, NoModel].map(Some)
    );
    assert!(rig.record().requests.is_empty());

    rig.record().background.meeting.plan.overrides = [(ObjectionHandler, true)].into();
    rig.record().privacy_first = false;
    rig.talk_until(215).await;
    assert_eq!(rig.times(ObjectionHandler), [210]);
}

#[tokio::test(start_paused = true)]
async fn activity_is_sent_at_most_every_two_seconds_but_an_error_at_once() {
    let rig = Rig::with(&[ObjectionHandler]).await;
    rig.record().latency = 1;
    rig.talk_until(15).await;
    rig.fail(ObjectionHandler, ErrorCode::Refusal);
    rig.talk_until(25).await;
    let reports: Vec<_> = rig
        .record()
        .reports
        .iter()
        .map(|(time, agents)| (time / 1000, agents[&ObjectionHandler].state))
        .filter(|(time, _)| *time >= 10)
        .collect();
    use AgentState::*;
    assert_eq!(reports[..4], [(10, Running), (12, Waiting), (21, Running), (22, Failing)]);
}

#[tokio::test(start_paused = true)]
async fn ending_lets_a_run_finish_and_a_failed_stage_does_not_stop_the_next() {
    let rig = Rig::with(&[ANALYST, Synthesizer, BriefArbiter]).await;
    rig.record().latency = 30;
    rig.reply(ANALYST, findings(&[("question", "Who signs the contract?")]));
    rig.fail(ANALYST, ErrorCode::ApiError);
    rig.talk_until(45).await;
    rig.say(2, "Goodbye.");
    rig.crew.drain().await;
    assert_eq!(rig.insights().len(), 1);

    let plan = rig.record().background.meeting.plan.clone();
    let quick = [Stage::FinalInsights, Stage::InsightReconciliation];
    assert_eq!(rig.crew.stages(&plan, false), quick);
    assert_eq!(rig.crew.stages(&plan, true), [&quick[..], &[Stage::CallBriefing]].concat());
    assert!(rig.crew.run_stage(quick[0], None).await.error.is_some());
    assert_eq!(rig.crew.run_stage(quick[1], None).await.error, None);
    rig.until(1000).await;
    assert_eq!((rig.times(ANALYST).len(), rig.times(Synthesizer).len()), (2, 1));
}

#[tokio::test(start_paused = true)]
async fn prompts_mostly_repeat_the_one_before_and_stop_growing() {
    let rig = Rig::with(&[ANALYST]).await;
    rig.talk_until(2400).await;
    let prompts = rig.prompts(ANALYST);
    let shared: usize = prompts
        .windows(2)
        .map(|pair| pair[0].bytes().zip(pair[1].bytes()).take_while(|(a, b)| a == b).count())
        .sum();
    assert!(2 * shared > prompts.iter().map(String::len).sum());
    let longest = |prompts: &[String]| prompts.iter().map(String::len).max().unwrap();
    assert!(longest(&prompts[30..]) * 10 < longest(&prompts[..30]) * 11);
}
