use SectionState::*;
use serde_json::json;

use super::*;
use crate::document::Paragraph;
use crate::ledger::Extract;

/// A room on a clock that the test moves, with a guest's copy of it that follows its events.
struct Stage {
    room: Room,
    source: Source,
    copy: RoomView,
    seconds: u64,
    /// The moderator's model never answers.
    stalled: bool,
    cues: Vec<(u64, Cue)>,
    others: Vec<(u64, Task)>,
}

impl Stage {
    fn new(minutes: u32) -> Self {
        let titled = |title: &str| {
            [
                Paragraph { level: Some(1), text: title.into() },
                Paragraph { level: None, text: "Words of the agreement.".into() },
            ]
        };
        let source = Source::from_paragraphs(
            "terms",
            &["Payment", "Liability", "Exit", "Notices"].map(titled).concat(),
        )
        .unwrap()
        .0;
        let room = Room::new(&source, "Host");
        let mut stage = Self {
            copy: room.view.clone(),
            room,
            source,
            seconds: 0,
            stalled: false,
            cues: Vec::new(),
            others: Vec::new(),
        };
        stage
            .room
            .act(HostAction::Start {
                setup: ReviewSetup { scope: vec![2, 0, 1], minutes, ..Default::default() },
                listen: false,
            })
            .unwrap();
        stage.settle();
        stage
    }

    fn settle(&mut self) {
        while let tasks @ [_, ..] = &self.room.take_tasks()[..] {
            for task in tasks {
                match task {
                    Task::Speak(cue) => {
                        self.cues.push((self.seconds, cue.clone()));
                        if !self.stalled {
                            self.room.spoke(Spoken::default());
                        }
                    }
                    other => self.others.push((self.seconds, other.clone())),
                }
            }
        }
        assert!(
            self.room.frames().drain(..).all(|frame| self.copy.apply(frame))
                && self.copy == self.room.view
        );
    }

    fn wait(&mut self, seconds: u64) {
        for _ in 0..seconds {
            self.seconds += 1;
            // The wall clock jumps about, which must make no difference.
            self.room.set_time(Now {
                monotonic_ms: 1000 * self.seconds,
                epoch_ms: (self.seconds % 3 * 86_400_000) as Timestamp,
            });
            self.room.tick();
            self.settle();
        }
    }

    fn try_say(&mut self, from: ParticipantId, text: &str) -> Result<usize> {
        let id = self.room.view.messages.len();
        self.room.take(from, GuestFrame::Say { client_id: id.to_string(), text: text.into() })?;
        self.settle();
        Ok(id)
    }

    fn say(&mut self, from: ParticipantId, text: &str) -> usize {
        self.try_say(from, text).unwrap()
    }

    fn guest(&mut self, name: &str) -> ParticipantId {
        self.room.join(name, None, format!("key of {name}")).unwrap().0
    }

    fn states(&self) -> Vec<SectionState> {
        self.room.view.sections.iter().map(|section| section.state).collect()
    }

    fn last_line(&self) -> &str {
        &self.room.view.messages.last().unwrap().text
    }

    fn times(&self, wanted: fn(&Task) -> bool) -> Vec<u64> {
        self.others.iter().filter(|(_, task)| wanted(task)).map(|(at, _)| *at).collect()
    }
}

#[test]
fn starting_needs_a_scope_and_a_time_box_which_then_freeze() {
    let stage = Stage::new(30);
    let setup = |scope: &[SectionId], minutes| ReviewSetup {
        scope: scope.into(),
        minutes,
        ..Default::default()
    };
    let fresh = Room::new(&stage.source, "Host");
    assert!(
        [setup(&[], 30), setup(&[4], 30), setup(&[0], 0), setup(&[0], 241)]
            .iter()
            .all(|setup| fresh.check_start(setup).is_err())
    );
    assert!(
        fresh.check_start(&setup(&[0], 240)).is_ok()
            && stage.room.check_start(&setup(&[0], 30)).is_err()
    );
    assert_eq!(
        stage.last_line(),
        "We have 30 minutes for 3 sections: 1 Payment, 2 Liability, 3 Exit. We begin with 1 Payment."
    );
}

#[test]
fn a_move_to_a_named_section_holds_when_the_same_message_confirms_the_focus() {
    let mut stage = Stage::new(30);
    stage.say(HOST, "Section 1 looks good, let's go to section 3");
    assert_eq!((stage.states()[0], stage.copy.focus), (Confirmed, 2));
}

#[test]
fn nudges_keep_their_schedule_and_the_time_box_ends_the_room_once() {
    let mut stage = Stage::new(10);
    stage.wait(100);
    stage.say(HOST, "Still here");
    stage.wait(520);
    let idle = |at| (at, Cue::Idle);
    assert_eq!(
        stage.cues[1..],
        [
            idle(25),
            idle(75),
            idle(125),
            idle(175),
            idle(275),
            (300, Cue::Time(50)),
            (450, Cue::Time(75)),
            (540, Cue::Time(90))
        ]
    );
    assert_eq!(
        (stage.copy.ended, stage.last_line()),
        (Some(EndReason::Timeout), "Time is up. Confirmed: 0 of 3 sections. The score is 0.")
    );
    assert!(
        stage.try_say(HOST, "I approve section 1").is_err()
            && stage.room.press_vote(HOST, 0, Vote::Approve).is_err()
    );
    stage.room.act(HostAction::Stop).unwrap();
    assert!(stage.room.frames().is_empty());
}

#[test]
fn a_time_nudge_goes_out_as_fixed_text_when_overdue_and_several_merge() {
    let mut stage = Stage::new(1);
    stage.stalled = true;
    stage.say(HOST, "@sotto hello");
    stage.wait(49);
    assert_eq!(stage.last_line(), "@sotto hello");
    stage.wait(1);
    assert!(
        stage.last_line().starts_with("10 seconds left, and 3 sections to confirm")
            && stage.cues.len() == 2
    );
    stage.wait(10);
    stage.room.spoke(Spoken { generated: Some("Too late".into()), ..Default::default() });
    assert!(stage.last_line().starts_with("Time is up"));
}

#[test]
fn waiting_work_runs_as_answers_then_time_then_merged_progress() {
    let mut stage = Stage::new(10);
    stage.wait(290);
    stage.stalled = true;
    for text in
        ["@sotto one", "I approve section 1", "@sotto two", "I approve section 2", "@sotto three"]
    {
        stage.say(HOST, text);
    }
    stage.wait(11);
    (stage.stalled, stage.cues) = (false, Vec::new());
    stage.room.spoke(Spoken::default());
    stage.settle();
    stage.wait(9);
    let reply = |request: &str| (301, Cue::Reply { request: request.into() });
    assert_eq!(
        stage.cues,
        [reply("two"), reply("three"), (309, Cue::Time(50)), (309, Cue::Progress(vec![0, 1]))]
    );
    assert_eq!(stage.last_line(), "Confirmed: 1 Payment, 2 Liability. Next is 3 Exit.");
}

#[test]
fn a_parroted_line_is_dropped_or_replaced_and_a_long_one_is_cut() {
    let mut stage = Stage::new(30);
    let generated = |text: &str| Spoken { generated: Some(text.into()), ..Default::default() };
    stage.stalled = true;
    stage.say(HOST, "Shall we look at the fees now");
    stage.wait(25);
    stage.room.spoke(generated("Shall we look at the fees now?"));
    assert_eq!(stage.copy.messages.len(), stage.room.view.messages.len());
    stage.say(HOST, "@sotto thanks");
    stage.room.spoke(generated("Now, shall we look at the fees?"));
    assert!(stage.last_line().starts_with("I can answer"));
    stage.say(HOST, "@sotto go on");
    stage.room.spoke(generated(&"word ".repeat(100)));
    assert_eq!(stage.last_line().split(' ').count(), 60);
}

#[test]
fn a_majority_confirms_an_objection_disputes_and_the_decision_follows() {
    let mut stage = Stage::new(30);
    let (ann, ben) = (stage.guest("Ann"), stage.guest("Ben"));
    stage.say(HOST, "Section one looks good");
    assert_eq!(stage.states(), [Discussed, Pending, Pending]);
    stage.say(ann, "I approve this section");
    let decision = |stage: &Stage| {
        stage
            .room
            .view
            .ledger
            .cards
            .iter()
            .map(|card| (card.status, card.who.clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (stage.states()[0], stage.copy.focus, decision(&stage)),
        (Confirmed, 1, vec![(CardStatus::Agreed, "Host, Ann".into())])
    );
    // More voters arriving undo nothing, because no vote has changed.
    stage.guest("Cy");
    stage.guest("Di");
    assert_eq!(stage.states()[0], Confirmed);
    stage.say(ben, "I object to the payment part");
    assert_eq!((stage.states()[0], decision(&stage)[0].0), (Disputed, CardStatus::Proposed));
    assert_eq!(stage.copy.messages.last().unwrap().undo, Some((0, Vote::Withdraw)));
    stage.room.act(HostAction::SetObserver { participant: ben, observer: true }).unwrap();
    assert!(stage.states()[0] == Discussed && stage.room.press_vote(ben, 0, Vote::Object).is_err());
}

#[test]
fn the_whole_scope_confirmed_for_thirty_seconds_completes_the_review() {
    let mut stage = Stage::new(30);
    stage.say(HOST, "I approve sections 1, 2 and 3");
    stage.wait(29);
    stage.room.press_vote(HOST, 1, Vote::Withdraw).unwrap();
    stage.room.press_vote(HOST, 1, Vote::Approve).unwrap();
    stage.wait(29);
    assert_eq!(stage.copy.ended, None);
    stage.wait(1);
    assert_eq!((stage.copy.ended, stage.copy.score().total()), (Some(EndReason::Complete), 100));
}

#[test]
fn unidentified_speech_never_votes_and_a_merged_speaker_votes_as_the_guest() {
    let mut stage = Stage::new(30);
    let (ann, voice) = (stage.guest("Ann"), || {
        Voice::Speaker(Speaker { id: 7, name: "Speaker 2".into(), ..Default::default() })
    });
    stage.room.hear(Voice::Unidentified, "I object to section one.").unwrap();
    stage.room.hear(voice(), "I object to section two.").unwrap();
    assert_eq!(stage.states(), [Discussed, Disputed, Pending]);
    stage.room.act(HostAction::Merge { speaker: 3, guest: ann }).unwrap();
    stage.room.hear(voice(), "I approve section three.").unwrap();
    assert_eq!(
        [1, 2].map(|id| stage.room.section(id).votes),
        [[(ann, Vote::Object)], [(ann, Vote::Approve)]]
    );
}

#[test]
fn one_message_at_a_time_goes_to_the_model_and_a_late_reading_overrides_nothing() {
    let mut stage = Stage::new(30);
    let approval = json!({"intent": "approve", "sections": ["2"], "confidence": 0.9});
    let first = stage.say(HOST, "Happy with liability");
    stage.say(HOST, "Hmm");
    assert_eq!(stage.others, [(0, Task::Interpret { message: first })]);
    stage.room.interpreted(first, &approval);
    stage.settle();
    stage.room.interpreted(first, &approval);
    assert!(
        stage.states()[1] == Confirmed
            && stage.room.view.focus == 2
            && stage.room.frames().is_empty()
    );

    let second = stage.say(HOST, "Liability works for me");
    stage.room.press_vote(HOST, 1, Vote::Object).unwrap();
    stage.room.act(HostAction::Focus(0)).unwrap();
    stage.room.interpreted(second, &approval);
    assert_eq!((stage.states()[1], stage.room.view.focus), (Disputed, 0));
}

#[test]
fn a_summons_never_votes_and_notes_need_no_model() {
    let mut stage = Stage::new(30);
    stage.say(HOST, "@sotto I approve section 1");
    stage.say(HOST, "@sotto note on section 2: cap it");
    assert_eq!(
        (stage.states(), &*stage.copy.notes[0].text),
        (vec![Pending, Discussed, Pending], "cap it")
    );
    stage.say(HOST, "@sotto note on section 4: outside");
    assert!(stage.last_line().starts_with("To leave a note") && stage.copy.notes.len() == 1);
}

#[test]
fn summaries_and_ledger_passes_fall_due_one_at_a_time_and_go_stale_without_a_model() {
    let mut stage = Stage::new(30);
    let talk = |stage: &mut Stage, count| {
        (0..count).for_each(|_| drop(stage.try_say(HOST, "The fees seem rather high to me")))
    };
    talk(&mut stage, 2);
    stage.wait(1);
    talk(&mut stage, 1);
    stage.wait(1);
    stage.room.summarised(0, Some("One. Two. Three.".into()));
    talk(&mut stage, 14);
    stage.wait(9);
    assert_eq!(stage.times(|task| matches!(task, Task::Summarise { .. })), [2, 10]);
    assert!(
        stage.others.iter().any(
            |(_, task)| matches!(task, Task::Summarise { messages, .. } if messages.len() == 12)
        )
    );
    stage.room.summarised(0, None);
    assert_eq!((&*stage.room.section(0).summary, stage.room.section(0).stale), ("One. Two.", true));

    (0..3).for_each(|_| stage.room.refresh(HOST).unwrap());
    stage.room.extracted(Some(vec![Extract { summary: "Fees.".into(), cards: Vec::new() }]));
    stage.wait(5);
    stage.room.extracted(None);
    stage.wait(5);
    assert_eq!(stage.times(|task| matches!(task, Task::Extract { .. })), [3, 12]);
    assert_eq!((&*stage.copy.ledger.summary, stage.copy.ledger.stale), ("Fees.", true));
}

#[test]
fn after_a_restart_the_room_is_paused_downtime_is_free_and_no_nudge_repeats() {
    let mut stage = Stage::new(10);
    let ann = stage.guest("Ann");
    stage.say(ann, "I object to section 2");
    stage.wait(310);
    stage.room =
        Room::restore(&stage.room.saved(), &stage.source, stage.copy.messages.clone()).unwrap();
    (stage.copy, stage.cues) = (stage.room.view.clone(), Vec::new());
    assert_eq!(
        (stage.copy.state, stage.copy.participants[ann].present),
        (RoomState::Paused, false)
    );
    stage.wait(1000);
    stage.room.act(HostAction::Resume).unwrap();
    stage.wait(60);
    assert_eq!((stage.copy.remaining_ms, stage.cues.len()), (230_000, 0));
    assert_eq!(stage.room.join("", Some("key of Ann".into()), String::new()).unwrap().0, ann);
    assert_eq!(stage.room.section(1).votes, [(ann, Vote::Object)]);
}

#[test]
fn a_guest_past_a_limit_is_refused_and_nothing_changes() {
    let mut stage = Stage::new(30);
    let ann = stage.guest("Ann");
    assert!(stage.room.join(&"n".repeat(41), None, "long".into()).is_err());
    (1..20).for_each(|number| assert_eq!(stage.guest(&format!("Guest {number}")), number + 1));
    stage.stalled = true;
    let ids = [(); 4].map(|()| stage.say(ann, "@sotto why?"));
    stage.room.refresh(ann).unwrap();
    stage.room.act(HostAction::Remove(2)).unwrap();
    stage.guest("Last");
    stage.settle();

    assert!(
        stage.room.join("One more", None, "more".into()).is_err()
            && stage.room.join("", Some("key of Guest 1".into()), String::new()).is_err()
    );
    assert!(
        stage.try_say(ann, "@sotto why?").is_err()
            && stage.try_say(ann, &"x".repeat(2001)).is_err()
            && stage.try_say(ann, " ").is_err()
    );
    assert!(
        stage.room.refresh(ann).is_err() && stage.room.press_vote(ann, 3, Vote::Approve).is_err()
    );
    stage
        .room
        .take(ann, GuestFrame::Say { client_id: ids[0].to_string(), text: "Sent twice".into() })
        .unwrap();
    assert!(stage.room.frames().is_empty());
}
