//! Crashes, bad disks and two programs at once. None may cost what was saved.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use axum::response::IntoResponse;
use serde_json::{Value, json};
use sotto_core::Core;
use sotto_protocol::*;
use sotto_tests::*;

const WHISPER: [&str; 1] = ["local-whisper-base"];
const SCRIPT: &str = "Buyer: That is too expensive for us.\nSeller: Let's go with the pilot.";

/// Runs `trial` at `count` seeded moments within `seconds`, three at a time.
fn at_seeded_moments(count: u32, seconds: f64, trial: impl Fn(Duration) + Sync) {
    // Multiples of the golden ratio spread evenly, and are the same in every run.
    let moments: Vec<_> = (1..=count)
        .map(|index| Duration::from_secs_f64((f64::from(index) * 0.618_034).fract() * seconds))
        .collect();
    std::thread::scope(|scope| {
        for share in moments.chunks(moments.len().div_ceil(3)) {
            scope.spawn(|| share.iter().copied().for_each(&trial));
        }
    });
}

fn kill_after(sandbox: &Sandbox, arguments: &[&str], moment: Duration) {
    let _process = Process::start(
        sandbox
            .command(program("sotto"))
            .args(arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::null()),
    );
    std::thread::sleep(moment);
}

fn import_script(sandbox: &Sandbox) -> String {
    std::fs::write(sandbox.file("script.txt"), SCRIPT).unwrap();
    sandbox.sotto(&["import", sandbox.file("script.txt").to_str().unwrap()])
}

#[test]
fn twenty_killed_calls_keep_every_entry_and_all_but_two_seconds() {
    let source = Sandbox::default();
    let greeting = source.wav(
        "greeting.wav",
        &[&samples_of(&sample(Track::Mic))[..samples_in(2.3)], &[0.0; SAMPLE_RATE]]
            .concat()
            .repeat(4),
    );
    at_seeded_moments(20, 7.0, |moment| {
        let sandbox = Sandbox::with_models(&WHISPER);
        let mut call = sandbox.listen(&["--mic", &greeting, "--language", "en"]);
        call.wait_for(&["started"]);
        let began = Instant::now();
        std::thread::sleep(moment);
        call.process.0.kill().unwrap();
        let (recorded, shown) = (
            began.elapsed().as_secs_f64(),
            call.filter(|event| event["type"] == "entry").collect::<Vec<_>>(),
        );
        sandbox.sotto(&["doctor", "--repair"]);
        let meeting = sandbox.meeting(1);
        assert!(
            meeting["seconds"].as_f64().unwrap() > recorded - 2.0
                && meeting["untranscribed_seconds"] == 0.0,
            "at {moment:?}: {meeting}"
        );
        assert!(
            shown
                .iter()
                .zip(0..)
                .all(|(entry, place)| meeting["entries"][place]["text"] == entry["text"]),
            "at {moment:?}: {meeting}"
        );
    });
}

#[test]
fn twelve_killed_imports_leave_a_whole_meeting_or_none() {
    let source = Sandbox::default();
    let file = source.excerpt(Track::Mic, 0.0..6.0);
    at_seeded_moments(12, 1.5, |moment| {
        let sandbox = Sandbox::with_models(&WHISPER);
        kill_after(&sandbox, &["import", &file], moment);
        sandbox.sotto(&["doctor", "--repair"]);
        if sandbox.json(&["list", "--json"]) != json!([]) {
            assert_eq!(
                words_of(&sandbox.meeting(1)["entries"]).matches("making the time").count(),
                1,
                "at {moment:?}"
            );
        }
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn ten_killed_briefings_keep_the_earlier_one() {
    let slowly = |request: &Received| {
        tokio::task::block_in_place(|| {
            std::thread::sleep(Duration::from_millis(if request.path.contains("chat") {
                100
            } else {
                0
            }))
        });
        advice(request).map(IntoResponse::into_response)
    };
    let model = StandIn::start(slowly).await;
    at_seeded_moments(10, 0.6, |moment| {
        let sandbox = Sandbox::without_models();
        import_script(&sandbox);
        sandbox.sotto(&["endpoint", "add", "own", &model.url]);
        sandbox.sotto(&["config", "set", "agents.all.model", "endpoint:own:adviser"]);
        let first = sandbox.json(&["brief", "1", "--json"]);
        kill_after(&sandbox, &["brief", "1"], moment);
        assert_eq!(sandbox.meeting(1)["briefing"]["sections"], first["sections"], "at {moment:?}");
        sandbox.sotto(&["brief", "1"]);
    });
}

#[test]
fn eight_killed_migrations_leave_a_library_that_opens() {
    let began = Instant::now();
    Sandbox::without_models().sotto(&["list"]);
    at_seeded_moments(8, began.elapsed().as_secs_f64(), |moment| {
        let sandbox = Sandbox::without_models();
        kill_after(&sandbox, &["list"], moment);
        assert_eq!(import_script(&sandbox).trim(), "1");
    });
}

#[test]
fn a_disk_that_is_full_for_a_while_is_reported_and_costs_no_sound() {
    let sandbox = Sandbox::with_models(&WHISPER);
    let file = sandbox.excerpt(Track::System, 5.0..32.0);
    // A limit on the size of files fails every write as a full disk does, once its signal is ignored.
    let mut shell = sandbox.command("sh");
    let mut call = Listening::to(
        shell
            .args(["-c", "trap '' XFSZ; exec \"$@\"", "sh"])
            .arg(program("sotto"))
            .args(["listen", "--json", "--speed", "3", "--system", &file])
            // Whoever keeps a log of the notes has it on that disk too.
            .stderr(std::fs::File::create("/dev/full").unwrap()),
    );
    let process = call.process.0.id().to_string();
    let limit = |bytes: &str| {
        assert!(
            Command::new("prlimit")
                .args(["--pid", &process, &format!("--fsize={bytes}:")])
                .status()
                .unwrap()
                .success()
        )
    };
    call.wait_for(&["started"]);
    limit("5000");
    call.wait_for(&[
        "recording could not be written",
        "kept in memory",
        "library could not be used",
    ]);
    limit("unlimited");
    assert_eq!(call.last().unwrap()["untranscribed_seconds"], 0.0);
    assert_eq!(
        sotto_audio::Recording::length(&sandbox.paths.recording(1, Track::System)),
        Ok(27 * SAMPLE_RATE)
    );
    let words = words_of(&sandbox.meeting(1)["entries"]);
    assert!(words.contains("in a spreadsheet") && words.contains("too expensive"), "{words}");
}

#[test]
fn the_data_folder_is_private_and_a_read_only_one_is_named() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let sandbox = Sandbox::without_models();
    std::fs::create_dir(&sandbox.paths.home).unwrap();
    import_script(&sandbox);
    let mode = |path: std::path::PathBuf| std::fs::metadata(path).unwrap().mode() & 0o777;
    assert_eq!(
        [
            sandbox.paths.database(),
            sandbox.paths.home.join("backups"),
            sandbox.paths.home.join("logs")
        ]
        .map(mode),
        [0o600, 0o700, 0o700]
    );

    let locked = sandbox.file("locked");
    std::fs::create_dir(&locked).unwrap();
    std::fs::set_permissions(&locked, PermissionsExt::from_mode(0o500)).unwrap();
    // Root may write anywhere until it gives that up.
    let mut command = sandbox.command("setpriv");
    command.args(
        (std::fs::metadata(&locked).unwrap().uid() == 0).then_some("--bounding-set=-dac_override"),
    );
    let output =
        command.arg(program("sotto")).arg("list").env("SOTTO_HOME", &locked).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1)
            && errors.contains("locked")
            && errors.contains("Permission denied"),
        "{errors}"
    );
}

#[test]
fn a_damaged_database_is_set_aside_and_the_backup_and_the_recordings_take_its_place() {
    let sandbox = Sandbox::with_models(&WHISPER);
    sandbox.sotto(&["config", "set", "privacy_first", "false"]);
    import_script(&sandbox);
    let call = ["listen", "--mic", &sandbox.excerpt(Track::Mic, 0.0..6.0), "--speed", "10"];
    sandbox.sotto(&call);
    sandbox.sotto(&[&call[..], &["--continue", "1"]].concat());
    let rubbish = b"not a database".repeat(500);
    std::fs::write(sandbox.paths.database(), &rubbish).unwrap();
    ["db-wal", "db-shm"].into_iter().for_each(|extension| {
        drop(std::fs::remove_file(sandbox.paths.database().with_extension(extension)))
    });
    assert!(sandbox.attempt(&["doctor", "--repair"]).2.contains("was damaged, and the backup of"));
    assert!(
        words_of(&sandbox.meeting(1)["entries"]).contains("too expensive")
            && words_of(&sandbox.meeting(2)["entries"]).contains("making the time")
    );
    assert!(
        words_of(&sandbox.meeting(1)["entries"]).contains("making the time")
            && sandbox.sotto(&["config", "get", "privacy_first"]) == "true\n"
    );
    let aside = std::fs::read_dir(&sandbox.paths.home)
        .unwrap()
        .flatten()
        .find(|entry| entry.file_name().to_string_lossy().starts_with("damaged-"));
    assert!(std::fs::read(aside.unwrap().path().join("sotto.db")).unwrap() == rubbish);

    std::fs::write(sandbox.paths.database(), "").unwrap();
    assert!(sandbox.attempt(&["doctor", "--repair"]).2.contains("was gone, and the backup of"));
    assert!(words_of(&sandbox.meeting(2)["entries"]).contains("making the time"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_line_and_a_running_core_write_at_once() {
    let sandbox = Sandbox::without_models();
    import_script(&sandbox);
    let core = Core::open(sandbox.options()).await.unwrap();
    let others: Vec<_> = (0..12)
        .map(|number| {
            Process::start(sandbox.command(program("sotto")).args([
                "edit",
                "1",
                "note",
                &format!("Theirs {number}"),
            ]))
        })
        .collect();
    for number in 0..100 {
        core.handle(SaveNote {
            meeting_id: 1,
            note: Note { text: format!("Own {number}"), ..Note::default() },
        })
        .await
        .unwrap();
        core.handle(EditLine { meeting_id: 1, entry_id: 1, text: format!("Version {number}") })
            .await
            .unwrap();
    }
    assert!(others.into_iter().all(|mut other| other.0.wait().unwrap().success()));
    assert_eq!(sandbox.meeting(1)["notes"].as_array().unwrap().len(), 112);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_library_of_every_release_opens_whole() {
    fn holds(now: &Value, then: &Value) -> bool {
        match then {
            Value::Object(fields) => fields.iter().all(|(key, value)| holds(&now[key], value)),
            Value::Array(items) => now.as_array().is_some_and(|now| {
                now.len() == items.len()
                    && now.iter().zip(items).all(|(now, then)| holds(now, then))
            }),
            _ => now == then,
        }
    }
    for release in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/releases"))
        .unwrap()
        .flatten()
    {
        let sandbox = Sandbox::without_models();
        assert!(
            Command::new("cp")
                .arg("-R")
                .args([&release.path(), &sandbox.paths.home])
                .status()
                .unwrap()
                .success()
        );
        let then =
            serde_json::from_slice(&std::fs::read(release.path().join("meeting-1.json")).unwrap())
                .unwrap();
        assert!(holds(&sandbox.meeting(1), &then), "{release:?}");
        assert!(sandbox.sotto(&["search", "depots"]).contains("two new depots"));
        sandbox.sotto(&[
            "export",
            "1",
            "--format",
            "wav",
            "--output",
            sandbox.file("call.wav").to_str().unwrap(),
        ]);
        assert!(samples_of(sandbox.file("call.wav").to_str().unwrap()).len() >= 15 * SAMPLE_RATE);
        let (view, _) = Core::open(sandbox.options())
            .await
            .unwrap()
            .handle(GetRoom { meeting_id: 2 })
            .await
            .unwrap();
        assert_eq!(
            (view.sections[0].state, view.notes.len(), view.index.embedded),
            (SectionState::Confirmed, 1, 1)
        );
    }
}
