use sotto_protocol::*;
use tempfile::TempDir;

use crate::{Line, Store};

async fn recording() -> (TempDir, Store, Id) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&folder.path().join("sotto.db")).await.unwrap();
    let id = store.plan_meeting(&MeetingPlan::default(), 1).await.unwrap();
    let speaker = Speaker { name: "You".into(), track: Some(Track::Mic), ..Speaker::default() };
    store.begin_recording(id, &[speaker], "en", 2).await.unwrap();
    (folder, store, id)
}

async fn say(store: &Store, id: Id, span: std::ops::Range<usize>, text: &str) {
    let line = Line::new(Track::Mic, 0, seconds_of(span.start)..seconds_of(span.end), text.into());
    store.save_heard(id, Track::Mic, span, vec![line]).await.unwrap();
}

async fn gaps(store: &Store, id: Id) -> Vec<(usize, usize)> {
    store.gaps(id).await.unwrap().into_iter().map(|gap| (gap.span.start, gap.span.end)).collect()
}

#[tokio::test]
async fn audio_that_no_model_heard_is_listed_until_it_is_caught_up() {
    let (_folder, store, id) = recording().await;
    say(&store, id, 0..100, "one").await;
    say(&store, id, 100..200, "two").await;
    say(&store, id, 500..600, "four").await;
    assert_eq!(gaps(&store, id).await, [(200, 500)]);

    let samples = PerTrack { mic: 16_300, system: 0 };
    store.end_recording(id, samples, true, &WrapUp::default()).await.unwrap();
    assert_eq!(gaps(&store, id).await, [(200, 500), (600, 16_300)]);
    assert_eq!(store.meeting(id).await.unwrap().untranscribed_seconds, 1.0);

    say(&store, id, 200..500, "three").await;
    store.save_heard(id, Track::Mic, 600..16_300, vec![]).await.unwrap();
    assert_eq!(gaps(&store, id).await, []);
    let texts: Vec<_> =
        store.entries(id).await.unwrap().into_iter().map(|entry| entry.text).collect();
    assert_eq!(texts, ["one", "two", "three", "four"]);
}

#[tokio::test]
async fn only_changed_and_new_insights_are_reported_as_revised() {
    let (_folder, store, id) = recording().await;
    let card = |text: &str| Insight { text: text.into(), ..Insight::default() };
    store.revise_insights(id, |all| all.extend([card("a"), card("b")])).await.unwrap();
    let change = |all: &mut Vec<Insight>| {
        all[0].starred = true;
        all.push(card("c"));
    };
    let ((), revisions) = store.revise_insights(id, change).await.unwrap();
    let seen: Vec<_> =
        revisions.iter().map(|r| (r.before.is_some(), r.after.id, &*r.after.text)).collect();
    assert_eq!(seen, [(true, 1, "a"), (false, 3, "c")]);
    assert!(store.insights(id).await.unwrap()[0].starred);
}

#[tokio::test]
async fn a_deleted_meeting_leaves_none_of_its_words_on_disk() {
    let (folder, store, id) = recording().await;
    say(&store, id, 0..100, "the marmalade merger'); DROP TABLE entries; --").await;
    store.delete_meeting(id).await.unwrap();
    for file in std::fs::read_dir(folder.path()).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("marmalade"));
    }
}

#[tokio::test]
async fn a_library_from_a_newer_version_is_refused_by_name() {
    let (folder, store, _) = recording().await;
    let newer = "INSERT INTO _sqlx_migrations VALUES (9999, 'later', 0, 1, x'00', 0)";
    sqlx::query(newer).execute(&store.pool).await.unwrap();
    let error = Error::from(Store::open(&folder.path().join("sotto.db")).await.err().unwrap());
    assert!(error.message.contains("newer version"), "{error}");
}
