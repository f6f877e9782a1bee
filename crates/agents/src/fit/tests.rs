use Agent::*;
use Verdict::*;

use super::*;

const DAY: Timestamp = 86_400_000;

fn measured<T>(model_id: &str, timings: T) -> Measurement<T> {
    Measurement { model_id: model_id.into(), url: String::new(), result: Ok(timings) }
}

fn text(model_id: &str, seconds: f64, gigabytes: u64) -> Measurement<TextTimings> {
    let timing = Timing {
        seconds,
        prompt_bytes: 7000,
        whole_prompt_bytes: 7000,
        reading_seconds: seconds / 2.0,
        valid: true,
    };
    measured(
        model_id,
        TextTimings {
            short: timing.clone(),
            long: timing,
            context_tokens: Some(8192),
            server_cores: None,
            server_bytes: Some(gigabytes * 1_000_000_000),
        },
    )
}

fn speech(model_id: &str, share: f64) -> Measurement<SpeechTimings> {
    measured(
        model_id,
        SpeechTimings {
            wall_seconds: share,
            cpu_seconds: share,
            weight_bytes: 700,
            working_bytes: 10,
            delay_seconds: None,
        },
    )
}

/// Everything measured is available on a machine with ample memory.
fn situation(
    cores: usize,
    contention: f64,
    text: Vec<Measurement<TextTimings>>,
    speech: Vec<Measurement<SpeechTimings>>,
) -> Situation {
    let hardware = Hardware { cores, ..Hardware::default() };
    let ids =
        text.iter().map(|each| &each.model_id).chain(speech.iter().map(|each| &each.model_id));
    let available = ids
        .map(|id| Available {
            model_id: id.clone(),
            name: id.clone(),
            url: String::new(),
            location: Location::Device,
            capabilities: Vec::new(),
        })
        .collect();
    Situation {
        machine: Machine {
            hardware: hardware.clone(),
            usable_bytes: Some(64_000_000_000),
            ..Machine::default()
        },
        run: Some(FitRun {
            format: FIT_FORMAT,
            contention,
            measured_at: 0,
            hardware,
            text,
            speech,
        }),
        contention,
        now: DAY,
        available,
        configs: Configs::new(Vec::new()),
        plan: MeetingPlan::default(),
        tracks: 2,
        transcribers: vec![PARAKEET.into()],
        fit_for_language: vec![PARAKEET.into(), "whisper".into()],
    }
}

fn role(model: &Judged<TextFit>, agent: Agent) -> RoleFit {
    model.result.as_ref().unwrap().roles.iter().find(|role| role.agent == agent).unwrap().clone()
}

/// Two tracks at load 0.3, batch 0.5, captions 0.6, and an analyst at 30 s of its 40.
fn whole_call(cores: usize) -> Situation {
    let parts =
        vec![speech(SPEAKER_LABELS, 0.2), speech(PARAKEET, 0.5 / 1.5), speech(LOCAL_CAPTIONS, 0.4)];
    situation(cores, 1.5, vec![text("m", 20.0, 1)], parts).with(ConsolidatedAnalyst, "m", |_| {})
}

#[test]
fn text_models_get_a_verdict_and_a_recommended_budget() {
    for (agent, seconds, contention, wanted) in [
        (ObjectionHandler, 2.0, 1.5, (3.0, Green, Some(10))),
        (ObjectionHandler, 4.0, 1.5, (6.0, Yellow, Some(15))),
        (ConsolidatedAnalyst, 20.0, 1.0, (20.0, Green, Some(40))),
        (ConsolidatedAnalyst, 20.0, 2.0, (40.0, Yellow, Some(80))),
        (StrategicSignals, 31.0, 1.5, (46.5, Red, Some(95))),
        (Synthesizer, 70.0, 5.0, (210.0, Red, Some(180))),
        (BriefArbiter, 40.0, 1.5, (60.0, Green, None)),
        (BriefArbiter, 41.0, 1.5, (61.5, Yellow, None)),
        (BriefArbiter, 121.0, 1.5, (181.5, Red, None)),
    ] {
        let fit = role(
            &situation(8, contention, vec![text("m", seconds, 1)], vec![]).report().text[0],
            agent,
        );
        assert_eq!((fit.effective_seconds, fit.verdict, fit.recommended_budget), wanted);
    }
}

#[test]
fn captions_are_judged_more_strictly_than_transcription() {
    for (model_id, clip, seconds, wanted) in [
        (PARAKEET, 8.0, [2.4, 4.0, 5.6], [0.45, 0.75, 1.05]),
        (LOCAL_CAPTIONS, 3.0, [0.66, 0.9, 1.5], [0.33, 0.45, 0.75]),
    ] {
        let fits = seconds.map(|seconds| {
            situation(8, 1.5, vec![], vec![speech(model_id, seconds / clip)])
                .report()
                .speech
                .remove(0)
                .result
                .unwrap()
        });
        assert_eq!(
            (fits.clone().map(|fit| fit.effective), fits.map(|fit| fit.verdict)),
            (wanted, [Green, Yellow, Red])
        );
    }
}

#[test]
fn a_whole_call_is_summed_against_the_cores() {
    use CapacityStatus::*;
    for (cores, headroom, status) in [(8, 3.7, Ok), (4, 0.3, Thin), (2, -1.4, OverBudget)] {
        let capacity = whole_call(cores).capacity();
        assert!(
            (capacity.cores - 2.25).abs() < 1e-9
                && (capacity.core_budget - capacity.cores - headroom).abs() < 1e-9
        );
        assert_eq!(
            (capacity.status, capacity.partial, capacity.relief.len()),
            (status, false, if status == Ok { 0 } else { 3 })
        );
    }
    let over = whole_call(2).capacity();
    assert!(over.reasons[0].contains("1.40 cores short, or 2.6 times"), "{:?}", over.reasons);
    // Captions and transcription share Parakeet's weights.
    assert_eq!(over.bytes, 1_000_000_000 + 720 + 710 + 10);
}

#[test]
fn memory_context_and_a_queueing_server_also_count() {
    let mut short = whole_call(8);
    short.machine.usable_bytes = Some(900_000_000);
    assert_eq!(
        (short.capacity().status, short.capacity().relief),
        (CapacityStatus::OverBudget, vec![Relief::DropCaptions, Relief::ShedSpeakerLabels])
    );
    let mut narrow = whole_call(8);
    narrow.run.as_mut().unwrap().text[0].result.as_mut().unwrap().context_tokens = Some(2048);
    assert_eq!(narrow.capacity().status, CapacityStatus::OverBudget);
    let mut elsewhere = whole_call(8).with(StrategicSignals, "m", |_| {});
    elsewhere.available[0].location = Location::OnPrem;
    assert!(
        elsewhere.capacity().status == CapacityStatus::Thin && elsewhere.capacity().cores < 1.51
    );
}

#[test]
fn stale_results_are_explained_and_a_missing_one_is_never_a_clean_pass() {
    let check = |change: fn(&mut Situation), validity, partial| {
        let mut changed = whole_call(8);
        change(&mut changed);
        let report = changed.report();
        assert_eq!((report.text[0].validity, report.capacity.partial), (validity, partial));
        assert_eq!(report.text[0].note.is_empty(), validity == Validity::Current);
        assert_eq!(report.capacity.annotations.is_empty(), validity != Validity::Aged);
    };
    check(|now| now.now = 91 * DAY - 1, Validity::Current, false);
    check(|now| now.now = 91 * DAY, Validity::Aged, false);
    check(|now| now.available[0].url = "http://box".into(), Validity::Superseded, true);
    check(|now| now.machine.hardware.cores = 16, Validity::Superseded, true);
    check(|now| drop(now.available.remove(0)), Validity::Superseded, false);
    let unmeasured = Situation { run: None, ..whole_call(8) }.capacity().not_modelled;
    assert_eq!(unmeasured[0].message.split("; ").count(), 4);
}

#[test]
fn the_fastest_and_the_largest_green_models_are_marked_and_the_largest_leads() {
    let mut garbled = text("garbled", 0.5, 1);
    garbled.result.as_mut().unwrap().long.valid = false;
    let models = vec![
        garbled,
        text("b", 2.0, 2),
        text("a", 2.0, 2),
        text("large", 3.0, 9),
        text("slow", 60.0, 20),
    ];
    let report = situation(
        16,
        1.5,
        models,
        vec![speech("whisper", 0.1), speech(PARAKEET, 0.2), speech(LOCAL_CAPTIONS, 0.2)],
    )
    .report();
    let marks: Vec<_> = report
        .text
        .iter()
        .map(|model| {
            (
                &*model.name,
                role(model, ConsolidatedAnalyst).largest,
                role(model, ConsolidatedAnalyst).fastest,
            )
        })
        .collect();
    assert_eq!(marks[..3], [("large", true, false), ("a", false, true), ("garbled", false, false)]);
    assert_eq!(
        report
            .speech
            .iter()
            .map(|part| part.result.as_ref().unwrap().recommended)
            .collect::<Vec<_>>(),
        [false, true, true]
    );
    let proposal = report.proposal.unwrap();
    assert_eq!((proposal.text_model.as_deref(), proposal.budgets.len()), (Some("large"), 5));
}

#[test]
fn when_the_crew_does_not_fit_the_most_useful_part_of_it_is_proposed() {
    let proposed = |cores, seconds| {
        let now = situation(
            cores,
            1.5,
            vec![text("m", seconds, 1)],
            vec![speech(PARAKEET, 0.1), speech(LOCAL_CAPTIONS, 0.3)],
        );
        let proposal = now.report().proposal.unwrap();
        let mut applied = now;
        applied.configs.assign("m", &proposal.budgets);
        applied.configs[AudioGateway].enabled = proposal.captions.unwrap();
        assert_eq!(applied.capacity().status, CapacityStatus::Ok);
        assert!(
            applied.report().proposal.unwrap().changes.is_empty() && !proposal.changes.is_empty()
        );
        (proposal.budgets.into_keys().collect::<Vec<_>>(), proposal.captions.unwrap())
    };
    assert_eq!(proposed(4, 25.0), (vec![ConsolidatedAnalyst, ObjectionHandler], true));
    assert_eq!(proposed(2, 50.0), (vec![ConsolidatedAnalyst], false));
    assert_eq!(proposed(2, 200.0), (vec![], true));
}

#[test]
fn a_fast_model_that_lacks_memory_is_not_called_slow() {
    let now = situation(8, 1.0, vec![text("m", 1.0, 4000)], vec![speech(PARAKEET, 0.1)]);
    let Proposal { explanation, budgets, .. } = now.report().proposal.unwrap();
    assert!(
        budgets.is_empty() && explanation.contains("memory") && !explanation.contains("slow"),
        "{explanation}"
    );
}
