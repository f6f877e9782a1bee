//! The people in these transcripts are fictional.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn turns(text: &str) -> Vec<(Option<f64>, String, String)> {
    parse(text).unwrap().into_iter().map(|turn| (turn.start, turn.speaker, turn.text)).collect()
}

#[test]
fn every_layout_gives_the_same_speakers_words_and_times() {
    let wanted = |timed: bool| {
        vec![
            (
                timed.then_some(5.0),
                "Ana de Ruiz".to_owned(),
                "R&D costs 3 < 4. Note: we meet at 10:30".to_owned(),
            ),
            (timed.then_some(62.0), "Bo".to_owned(), "42".to_owned()),
        ]
    };
    for text in [
        "WEBVTT\n\nNOTE made by hand\n\nid/1\n00:05.000 --> 00:09.000 align:start\n<v Ana de Ruiz>R&amp;D costs 3 &lt; 4.\n<i>Note:</i> we meet at 10:30</v>\n\nNOTE between\n\nid/2\n00:01:02.000 --> 00:01:03.000\n<v.loud Bo>42",
        "WEBVTT\r\n\r\n1\r\n00:00:05.000 --> 00:00:09.000\r\nAna de Ruiz: R&D costs 3 < 4. Note: we meet at 10:30\r\n\r\n2\r\n00:01:02.000 --> 00:01:03.000\r\nBo: 42\r\n",
        "\u{feff}1\r00:00:05,000 --> 00:00:09,000\rAna de Ruiz: R&D costs 3 < 4.\rNote: we meet at 10:30\r2\r00:01:02,000-->00:01:03,000\rBo: 42",
        "1\n\n00:00:05,000 --> 00:00:09,000\n\nAna de Ruiz: R&D costs 3 < 4.\n\nNote: we meet at 10:30\n\n\n2\n\n00:01:02,000 --> 00:01:03,000\n\nBo: 42\n",
        "0:0:5.0 --> 0:0:9.80\nAna de Ruiz\nR&D costs 3 < 4. Note: we meet at 10:30\n0:1:2.0 --> 0:1:3.0\nBo\n42",
        "Kick-off\n3 May 2027, 09:00am\nBo started transcription\nAna de Ruiz   0:05\nR&D costs 3 < 4.\nNote: we meet at 10:30\nBo   1:02\n42",
        "[00:00:05] Ana de Ruiz: R&D costs 3 < 4. Note: we meet at 10:30\n\n[00:01:02] Bo: 42",
        "Ana de Ruiz (00:05): R&D costs 3 < 4. Note: we meet at 10:30\n  Bo (01:02):\n42",
        "Ana de Ruiz: [00:05] R&D costs 3 < 4. Note: we meet at 10:30\nBo: [01:02] 42",
        "Kick-off\n00:00:05\n\nAna de Ruiz: R&D costs 3 < 4. Note: we meet at\n10:30\n00:01:02\nBo: 42",
    ] {
        assert_eq!(turns(text), wanted(true), "{text}");
        assert_eq!(turns(&text.replace(' ', "\u{a0}")), wanted(true), "{text}");
    }
    assert_eq!(
        turns(
            "Kick-off\nDate: 3 May\n\nAna de Ruiz: R&D costs 3 < 4. Note:\twe\nmeet at 10:30\n---\nBo : 42"
        ),
        wanted(false)
    );
}

fn speakers(text: &str) -> Vec<String> {
    turns(text).into_iter().map(|(_, speaker, _)| speaker).collect()
}

#[test]
fn headings_above_the_first_turn_are_no_speakers() {
    for top in [
        "Meeting title: Kick-off\nDate: 3 May",
        "Weekly sync: Q3\nStart time: 10:00\nAttendees: Ana",
    ] {
        assert_eq!(speakers(&format!("{top}\n\nAna: Hello.\nBo: Hi.")), ["Ana", "Bo"], "{top}");
    }
}

#[test]
fn callers_and_nicknames_are_speakers() {
    let names = ["Ana", "+1 415 555 0100", "14155550101", "Robert \"Bob\" Lee"];
    assert_eq!(speakers(&names.map(|name| format!("{name}: I agree.\n")).concat()), names);
}

#[test]
fn times_of_day_count_from_the_first() {
    let said = |start, name: &str| (Some(start), name.to_owned(), "Hi.".to_owned());
    for text in [
        "[11:58 AM] Ana: Hi.\n[12:01 PM] Amy: Hi.",
        "11:58am Ana: Hi.\n12:01 p.m. Amy: Hi.",
        "Ana (11:58:00 AM): Hi.\nAmy (12:01:00 PM): Hi.",
    ] {
        assert_eq!(turns(text), [said(0.0, "Ana"), said(180.0, "Amy")], "{text}");
    }
}

#[test]
fn a_number_that_ends_a_cue_is_kept_where_cues_have_no_numbers() {
    let cues =
        "WEBVTT\n\n00:01.000 --> 00:02.000\nThe budget is\n5000\n\n00:03.000 --> 00:04.000\nFine.";
    assert_eq!(turns(cues)[0].2, "The budget is 5000");
    let teams = "0:0:1.0 --> 0:0:2.0\nBo\n42\n0:0:3.0 --> 0:0:4.0\nAna\nFine.";
    assert_eq!(turns(teams)[0], (Some(1.0), "Bo".into(), "42".into()));
}

#[test]
fn estimated_times_never_overtake_a_given_one() {
    let words = "word ".repeat(50);
    let text = format!("00:00:00\nAna: {words}\nBo: {words}\n00:00:10\nAna: Yes.");
    let entries = into_meeting(parse(&text).unwrap()).entries;
    assert_eq!(entries.iter().map(|entry| entry.start).collect::<Vec<_>>(), [0.0, 5.0, 10.0]);
}

#[test]
fn teams_counts_milliseconds_and_a_name_is_the_same_in_any_case() {
    assert_eq!(
        [text::dialogue::seconds("0:0:2.90"), text::dialogue::seconds("00:00:02.90")],
        [Some(2.09), Some(2.9)]
    );
    let meeting =
        into_meeting(parse("Bo: One two three four five.\n王明：好的。\nBO: Six.").unwrap());
    assert_eq!(
        meeting.entries.iter().map(|entry| (entry.speaker_id, entry.start)).collect::<Vec<_>>(),
        [(1, 0.0), (2, 2.0), (1, 2.4)]
    );
}

#[test]
fn what_is_no_transcript_is_refused_with_the_cause() {
    for (text, cause) in [
        ("WEBVTT\n", "nothing spoken"),
        ("Dear diary, nobody spoke today.", "does not look like"),
        ("00:01,000 --> 00:02,000\nHi\n\n00:0x,000 --> 00:04,000\nHo", "line 4"),
    ] {
        assert!(parse(text).unwrap_err().contains(cause), "{cause}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_gives_a_refusal_or_lines_that_end_after_they_begin(text in "(WEBVTT|[0-9]{1,2}:[0-9]{2}[.,]?[0-9]{0,4}| --> |\n|\r|Bo|é：|: |<v |>| ){0,30}") {
        for entry in parse(&text).map(into_meeting).unwrap_or_default().entries {
            prop_assert!(entry.start <= entry.end && entry.end.is_finite() && !entry.text.is_empty());
        }
    }
}
