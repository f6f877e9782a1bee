//! Meetings in, corrected, found, and out again. The people in them are fictional.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use sotto_core::Core;
use sotto_protocol::*;
use sotto_tests::*;

const TRANSCRIPT: &str = "[00:00:05] Zoë Müller: The café lease ends in März, and <script>alert(1)</script> is no plan.
[00:00:12] 王明: 我们下周三签合同。
[00:00:20] Aki: 来週の火曜日に見積もりを送ります。
[00:00:31] Zoë Müller: =SUM(A1) is too expensive for us, so start with the art budget NOT the \"marmalade\" one.";

fn import_text(sandbox: &Sandbox, name: &str, text: &str) -> String {
    std::fs::write(sandbox.file(name), text).unwrap();
    sandbox.sotto(&["import", sandbox.file(name).to_str().unwrap()]).trim().into()
}

fn spoken(meeting: &Value) -> Vec<Value> {
    meeting["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| json!([entry["start"], entry["end"], entry["speaker"], entry["text"]]))
        .collect()
}

fn found(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let hits = sandbox.json(&[&["search", "--json"], arguments].concat());
    let marked = |hit: &Value| {
        hit["snippet"].as_str().unwrap()[hit["matches"][0][0].as_u64().unwrap() as usize
            ..hit["matches"][0][1].as_u64().unwrap() as usize]
            .to_owned()
    };
    hits.as_array().unwrap().iter().map(marked).collect()
}

/// Runs Python that has the libraries which read exports, with `path` set.
fn python(script: &str, path: &std::path::Path) -> String {
    let output = Command::new(std::env::var("SOTTO_TEST_PYTHON").expect("scripts/test sets it"))
        .args(["-c", &format!("import sys; path = sys.argv[1]\n{script}")])
        .arg(path)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn ffmpeg(arguments: &[&str]) {
    assert!(
        Command::new("ffmpeg")
            .args(["-v", "error", "-y"])
            .args(arguments)
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn search_ignores_accents_finds_chinese_and_japanese_and_takes_operators_as_words() {
    let sandbox = Sandbox::without_models();
    import_text(&sandbox, "Lease talks.txt", TRANSCRIPT);
    sandbox.sotto(&["edit", "1", "note", "Ask about the caféteria", "--at", "7"]);
    sandbox.sotto(&["edit", "1", "group", "Property"]);
    assert_eq!(found(&sandbox, &["CAFE"]), ["caféteria", "café"]);
    for (query, wanted) in [
        ("marz lease", "lease"),
        ("合同", "合同"),
        ("見積", "見積"),
        ("NOT \"marmalade", "NOT"),
        ("=SUM(A1)", "SUM(A1"),
        ("talks", "talks"),
    ] {
        assert_eq!(found(&sandbox, &[query]), [wanted], "{query}");
    }
    for query in [
        "同合",
        "café OR nothing",
        "text:café",
        "\"",
        "*",
        "NEAR(a b)",
        "'; DROP TABLE entries; --",
    ] {
        assert_eq!(found(&sandbox, &[query]), [""; 0], "{query}");
    }
    let filtered = |filter: &[&str]| found(&sandbox, &[&["expensive"], filter].concat()).len();
    assert_eq!(
        [
            &["--person", "zoe"][..],
            &["--person", "aki"],
            &["--type", "general"],
            &["--type", "client_sales"],
            &["--group", "property"],
            &["--until", "2001-01-01"]
        ]
        .map(filtered),
        [1, 0, 1, 0, 1, 0]
    );

    assert_eq!(sandbox.sotto(&["edit", "1", "replace", "ART", "$1 craft"]), "1 replaced\n");
    assert!(words_of(&sandbox.meeting(1)["entries"]).contains("so start with the $1 craft budget"));
    assert_eq!((found(&sandbox, &["craft"]).len(), found(&sandbox, &["art budget"]).len()), (1, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn exports_open_in_other_readers_keep_text_as_text_and_round_trip() {
    let sandbox = Sandbox::without_models();
    let model = StandIn::start(|request| match request.json["response_format"]["json_schema"]["name"].as_str() {
        Some("analyze") => Some(openai_reply(&json!({"items": [{"item_type": "action_item", "text": "=cmd|' /C calc'!A0", "source_context": "is too expensive for us"}]}).to_string(), "stop")),
        _ => advice(request),
    }).await;
    import_text(&sandbox, "talks.txt", TRANSCRIPT);
    sandbox.sotto(&["endpoint", "add", "own", &model.url]);
    sandbox.sotto(&["config", "set", "agents.all.model", "endpoint:own:adviser"]);
    sandbox.sotto(&["analyze", "1"]);
    assert!(sandbox.sotto(&["actions"]).contains("=cmd"));
    sandbox.sotto(&["edit", "1", "note", "Our floor is nine hundred"]);
    sandbox.sotto(&["brief", "1"]);
    assert!(
        model.received("chat").pop().unwrap().json.to_string().contains("floor is nine hundred")
    );
    let email = sandbox.sotto(&["export", "1", "--format", "email"]);
    assert!(
        email.starts_with("Subject:") && !email.contains("floor") && !email.contains("budget"),
        "{email}"
    );

    let export = |format: &str| {
        let path = sandbox.file(&format!("out.{format}"));
        sandbox.sotto(&["export", "1", "--format", format, "--output", path.to_str().unwrap()]);
        path
    };
    let page = "import html.parser\nclass P(html.parser.HTMLParser):\n def handle_starttag(s, t, a): assert t != 'script'\n def handle_data(s, d): print(d)\n";
    for (format, reader) in [
        ("docx", "import docx\nfor p in docx.Document(path).paragraphs: print(p.text)"),
        ("html", &format!("{page}P().feed(open(path).read())")),
        (
            "md",
            &format!(
                "import markdown_it\n{page}P().feed(markdown_it.MarkdownIt().render(open(path).read()))"
            ),
        ),
        ("txt", "print(open(path).read())"),
    ] {
        let text = python(reader, &export(format));
        assert!(
            ["<script>alert(1)</script> is no plan", "签合同", "floor is nine hundred", "=cmd|"]
                .iter()
                .all(|words| text.contains(words)),
            "{format}: {text}"
        );
    }
    assert_eq!(
        python(
            "import openpyxl\nc = openpyxl.load_workbook(path).active['B2']\nprint(c.data_type, c.value[:4])",
            &export("xlsx")
        ),
        "s =cmd\n"
    );
    assert_eq!(
        python(
            "import csv\nprint(list(csv.DictReader(open(path, encoding='utf-8-sig')))[0]['Insight'][:5])",
            &export("csv")
        ),
        "'=cmd\n"
    );
    for format in ["srt", "vtt", "json"] {
        let path = export(format).display().to_string();
        if format != "json" {
            ffmpeg(&["-xerror", "-i", &path, sandbox.file("check.ass").to_str().unwrap()]);
        }
        let again = sandbox.meeting(sandbox.sotto(&["import", &path]).trim().parse().unwrap());
        assert_eq!(spoken(&again), spoken(&sandbox.meeting(1)), "{format}");
    }
    let copy = sandbox.meeting(4);
    assert!(
        copy["insights"][0]["entry_id"] == copy["entries"][3]["id"]
            && copy["notes"][0]["text"] == "Our floor is nine hundred"
            && copy["briefing"]["status"] == "completed"
    );
}

#[test]
fn other_peoples_transcripts_import_with_their_speakers_and_all_their_words() {
    let Some(data) = shared_data() else { return };
    let sandbox = Sandbox::without_models();
    let import = |file: &str| {
        sandbox.meeting(
            sandbox.sotto(&["import", data.join(file).to_str().unwrap()]).trim().parse().unwrap(),
        )
    };
    for (file, speaker, words) in [
        ("teams-introductions.vtt", "Bram de Wit", "before we start, i thought it might"),
        ("teams-classic-layout.docx", "Jane Doe", "hi! i'm jane doe, ceo. hi, i'm john"),
        ("zoom-rpc-standards-call.vtt", "Owen Hartley", "so… i guess we can just get started"),
        ("zoom-spec-breakout-call.vtt", "Minjun", "minutes. alright, i think"),
        ("subtitles-tokenizers-overview.srt", "Speaker", "the data that we handle consists"),
        ("webvtt-ids.vtt", "Speaker", "text0 text1 text2 text3 text4 "),
        ("webvtt-newlines.vtt", "Speaker", "text0 text1 text2 text3 "),
        ("webvtt-settings-multiple.vtt", "Speaker", "text0 text1 "),
    ] {
        let meeting = import(&format!("transcripts/{file}"));
        assert!(
            meeting["entries"][0]["speaker"] == speaker
                && words_of(&meeting["entries"]).contains(words),
            "{file}: {:?}",
            &spoken(&meeting)[..2]
        );
    }
    for name in ["ami-ES2011b", "ami-ES2011c", "ami-IS1003b", "ami-TS3011c", "icsi-Bmr006"] {
        let text = std::fs::read_to_string(data.join(format!("meetings/{name}.txt"))).unwrap();
        let wanted: Vec<_> = text
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
            .filter(|line| line.contains(": "))
            .collect();
        let lines: Vec<_> = spoken(&import(&format!("meetings/{name}.txt")))
            .iter()
            .map(|entry| format!("{}: {}", entry[2].as_str().unwrap(), entry[3].as_str().unwrap()))
            .collect();
        assert_eq!(lines, wanted, "{name}");
    }
}

#[test]
fn every_promised_kind_of_recording_imports_by_its_content_and_a_cut_one_says_so() {
    let sandbox = Sandbox::with_models(&["local-whisper-base"]);
    let source = sandbox.excerpt(Track::Mic, 0.0..6.0);
    let video = ["-f", "lavfi", "-i", "color=s=32x32:d=6", "-c:v"];
    let mut files = Vec::new();
    for (name, picture, codec) in [
        ("a.flac", "", "flac"),
        ("a.mp3", "", "libmp3lame"),
        ("a.m4a", "", "aac"),
        ("a.mp4", "mpeg4", "aac"),
        ("a.mov", "mpeg4", "aac"),
        ("a.mkv", "mpeg4", "libvorbis"),
        ("a.ogg", "", "libvorbis"),
        ("b.ogg", "", "libopus"),
        ("a.webm", "libvpx", "libopus"),
        ("b.webm", "", "libvorbis"),
    ] {
        let (path, picture) = (
            sandbox.file(name).display().to_string(),
            if picture.is_empty() { vec![] } else { [&video[..], &[picture]].concat() },
        );
        ffmpeg(
            &[&["-i", &source], &picture[..], &["-c:a", codec, "-ar", "48000", "-ac", "2", &path]]
                .concat(),
        );
        std::fs::rename(&path, format!("{path}.txt")).unwrap();
        files.push(format!("{path}.txt"));
    }
    let ids = sandbox.sotto(&[vec!["import"], files.iter().map(String::as_str).collect()].concat());
    for id in ids.lines() {
        assert!(
            words_of(&sandbox.meeting(id.parse().unwrap())["entries"]).contains("making the time"),
            "{id}"
        );
    }
    for format in ["wav", "opus"] {
        let path = sandbox.file(&format!("out.{format}")).display().to_string();
        sandbox.sotto(&["export", "1", "--format", format, "--output", &path]);
        ffmpeg(&["-xerror", "-i", &path, sandbox.file("check.wav").to_str().unwrap()]);
        assert!(
            samples_of(sandbox.file("check.wav").to_str().unwrap()).len().abs_diff(6 * SAMPLE_RATE)
                < 1000
        );
    }

    let whole = std::fs::read(&source).unwrap();
    std::fs::write(sandbox.file("cut.wav"), &whole[..whole.len() / 2]).unwrap();
    let (code, out, errors) =
        sandbox.attempt(&["import", sandbox.file("cut.wav").to_str().unwrap()]);
    assert!(code == 0 && out == "11\n" && errors.contains("cut off or damaged; 0:0"), "{errors}");
    for (bytes, cause) in [
        (&b""[..], "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is not audio"),
        (b"\xd0\xcf\x11\xe0", "password"),
        (b"WEBVTT\n", "nothing spoken"),
        (b"{\"a\": 1}", "not a meeting"),
    ] {
        std::fs::write(sandbox.file("odd.bin"), bytes).unwrap();
        let (code, _, errors) =
            sandbox.attempt(&["import", sandbox.file("odd.bin").to_str().unwrap()]);
        assert!(code != 0 && errors.contains("odd.bin") && errors.contains(cause), "{errors}");
    }
    assert_eq!(sandbox.json(&["list", "--json"]).as_array().unwrap().len(), 11);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_resumes_after_a_crash_and_a_cancelled_one_leaves_nothing() {
    let sandbox = Sandbox::with_models(&["local-whisper-base"]);
    let long = sandbox.wav("long.wav", &samples_of(&sample(Track::System)).repeat(3));
    let importing = Process::start(sandbox.command(program("sotto")).args(["import", &long]));
    eventually("a first line", async || {
        sandbox.attempt(&["show", "1"]).1.contains("depots").then_some(())
    })
    .await;
    drop(importing);
    sandbox.sotto(&["doctor", "--repair"]);
    assert_eq!(words_of(&sandbox.meeting(1)["entries"]).matches("in a spreadsheet").count(), 3);

    let core = Core::open(sandbox.options()).await.unwrap();
    let ids = [
        core.handle(ImportFile { path: long.clone().into() }).await.unwrap(),
        core.handle(ImportFile { path: long.into() }).await.unwrap(),
    ];
    for meeting_id in ids {
        core.handle(CancelJob { meeting_id }).await.unwrap();
    }
    core.settle().await;
    assert_eq!(core.handle(ListMeetings {}).await.unwrap().len(), 1);
    assert!(ids.iter().all(|id| !sandbox.paths.recording(*id, Track::System).exists()));
}

#[test]
fn transcribing_again_and_continuing_keep_edits_names_and_notes() {
    let sandbox = Sandbox::with_models(&["local-whisper-base", PARAKEET]);
    let call = |more: &[&str]| {
        sandbox.sotto(
            &[
                &[
                    "listen",
                    "--system",
                    &sandbox.excerpt(Track::System, 5.0..32.0),
                    "--speed",
                    "8",
                    "--model",
                    "local-whisper-base",
                ],
                more,
            ]
            .concat(),
        )
    };
    call(&[]);
    sandbox.sotto(&["edit", "1", "line", "1", "My own wording."]);
    sandbox.sotto(&["edit", "1", "rename", "Them", "Buyer"]);
    sandbox.sotto(&["edit", "1", "note", "Mine"]);
    sandbox.sotto(&["edit", "1", "transcribe", "--model", PARAKEET]);
    let again = sandbox.meeting(1);
    let words = words_of(&again["entries"]);
    assert!(
        words.starts_with("my own wording. honestly")
            && words.contains("another vendor has")
            && again["notes"][0]["text"] == "Mine",
        "{words}"
    );

    call(&["--continue", "1"]);
    let continued = sandbox.meeting(1);
    let entries = spoken(&continued);
    assert!(
        entries.starts_with(&spoken(&again)) && entries.iter().all(|entry| entry[2] == "Buyer")
    );
    let new = &entries[spoken(&again).len()];
    assert!(
        new[3].as_str().unwrap().contains("depots")
            && (28.0..30.0).contains(&new[0].as_f64().unwrap()),
        "{new}"
    );
    assert_eq!(
        [&continued["seconds"], &continued["untranscribed_seconds"]],
        [27.0 + 1.0 + 27.0, 0.0]
    );
}

#[test]
fn a_glossary_term_wins_where_the_sound_is_unclear_and_not_where_it_is_clear() {
    let sandbox = Sandbox::with_models(&[PARAKEET]);
    // Without the first term, that phrase is heard as "debtor leaves".
    sandbox.sotto(&["glossary", "add", "data leaves", "Vendar"]);
    let heard = sandbox.sotto(&[
        "transcribe",
        &sandbox.excerpt(Track::System, 0.0..60.0),
        "--model",
        PARAKEET,
    ]);
    assert!(heard.contains("any data leaves") && heard.contains("another vendor has"), "{heard}");
}

#[test]
fn a_glossary_reads_the_same_from_a_list_and_from_a_sheet() {
    for text in [
        "Kubernetes\r\nISO 27001\r\n\r\nkubernetes\r\n",
        "Kubernetes; ISO 27001",
        "Our words;\n;\nMeaning;TERM\nRuns containers;Kubernetes\nA standard, of sorts;ISO 27001\n",
    ] {
        let sandbox = Sandbox::without_models();
        std::fs::write(sandbox.file("terms.csv"), text).unwrap();
        sandbox.sotto(&["glossary", "import", sandbox.file("terms.csv").to_str().unwrap()]);
        assert_eq!(sandbox.sotto(&["glossary", "list"]), "Kubernetes\nISO 27001\n");
    }
}

#[test]
fn the_markdown_folder_follows_a_meeting_until_the_user_edits_the_file() {
    let sandbox = Sandbox::without_models();
    let vault = sandbox.file("vault");
    std::fs::create_dir(&vault).unwrap();
    sandbox.sotto(&["config", "set", "markdown_folder", vault.to_str().unwrap()]);
    import_text(&sandbox, "talks.txt", TRANSCRIPT);
    let file = std::fs::read_dir(&vault).unwrap().next().unwrap().unwrap().path();
    sandbox.sotto(&["edit", "1", "rename", "Aki", "Akiko"]);
    assert!(std::fs::read_to_string(&file).unwrap().contains("Akiko"));
    std::fs::write(&file, "Mine now").unwrap();
    sandbox.sotto(&["edit", "1", "rename", "Akiko", "Aki"]);
    import_text(&sandbox, "talks.txt", TRANSCRIPT);
    assert_eq!(
        (
            std::fs::read_to_string(&file).unwrap().as_str(),
            std::fs::read_dir(&vault).unwrap().count()
        ),
        ("Mine now", 2)
    );
}

#[test]
fn a_backup_restores_whole_old_audio_expires_and_deleting_reaches_the_automatic_backups() {
    let sandbox = Sandbox::with_models(&["local-whisper-base"]);
    import_text(&sandbox, "talks.txt", TRANSCRIPT);
    sandbox.sotto(&["import", &sandbox.excerpt(Track::Mic, 0.0..6.0)]);
    let (backup, before) =
        (sandbox.file("all.zip").display().to_string(), [1, 2].map(|id| sandbox.meeting(id)));
    sandbox.sotto(&["backup", &backup]);
    let on_disk = || {
        Command::new("grep").args(["-r", "marmalade"]).arg(&sandbox.paths.home).output().unwrap()
    };
    assert!(
        String::from_utf8([on_disk().stdout, on_disk().stderr].concat())
            .unwrap()
            .contains("backups")
    );
    sandbox.sotto(&["delete", "1"]);
    assert_eq!(on_disk().status.code(), Some(1));

    let recording = sandbox.paths.recording(2, Track::System);
    std::fs::File::open(&recording)
        .unwrap()
        .set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(8 * 86_400))
        .unwrap();
    for (days, kept) in [("9", true), ("7", false)] {
        sandbox.sotto(&["config", "set", "audio_retention_days", days]);
        sandbox.sotto(&["doctor", "--repair"]);
        assert_eq!(
            (
                recording.exists(),
                sandbox.meeting(2)["has_audio"] == true,
                spoken(&sandbox.meeting(2))
            ),
            (kept, kept, spoken(&before[1]))
        );
    }
    assert!(sandbox.attempt(&["restore", &backup]).2.contains("--yes"));
    assert!(
        sandbox
            .attempt(&["restore", "--yes", &sample(Track::Mic)])
            .2
            .contains("not a whole backup")
    );
    sandbox.sotto(&["restore", "--yes", &backup]);
    assert_eq!([1, 2].map(|id| sandbox.meeting(id)), before);
    assert!(recording.exists() && found(&sandbox, &["marmalade"]).len() == 1);
}

#[test]
fn mcp_refuses_under_privacy_first_until_allowed_and_then_a_real_client_searches() {
    let sandbox = Sandbox::without_models();
    import_text(&sandbox, "talks.txt", TRANSCRIPT);
    let (code, _, errors) = sandbox.attempt(&["mcp"]);
    assert!(code == 1 && errors.contains("Privacy First"), "{errors}");
    sandbox.sotto(&["config", "set", "mcp_allowed", "true"]);
    let client = "import asyncio, os, sys
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
async def main():
    async with stdio_client(StdioServerParameters(command=sys.argv[1], args=['mcp'], env=dict(os.environ))) as pipes, ClientSession(*pipes) as session:
        await session.initialize()
        for line in sys.stdin:
            name, arguments = eval(line)
            print((await session.call_tool(name, arguments)).content[0].text.replace('\\n', ' '), flush=True)
asyncio.run(main())";
    let mut python = sandbox.command(std::env::var("SOTTO_TEST_PYTHON").unwrap());
    let mut process = Process(
        python
            .args(["-c", client])
            .arg(program("sotto"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let (mut asking, mut answers) =
        (process.0.stdin.take().unwrap(), BufReader::new(process.0.stdout.take().unwrap()).lines());
    let mut call = |request: &str| {
        writeln!(asking, "{request}").map(|()| answers.next().unwrap().unwrap()).unwrap()
    };
    assert!(call("'list_meetings', {}").contains("talks"));
    assert!(call("'search_meetings', {'query': 'cafe'}").contains("lease ends"));
    assert!(call("'read_meeting', {'id': 1}").contains("签合同"));
    sandbox.sotto(&["config", "set", "mcp_allowed", "false"]);
    assert!(call("'read_meeting', {'id': 1}").contains("Privacy First"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_window_imports_a_drop_plays_corrects_notes_and_finds_it() {
    let mut sandbox = Sandbox::default();
    let (_sound, _desktop, model) = (
        SoundServer::start(&mut sandbox).await,
        Desktop::start(&mut sandbox),
        StandIn::start(advice).await,
    );
    sandbox.sotto(&["endpoint", "add", "own", &model.url]);
    for (key, value) in [("first_run_done", "true"), ("agents.all.model", "endpoint:own:adviser")] {
        sandbox.sotto(&["config", "set", key, value]);
    }
    let both: Vec<_> = samples_of(&sample(Track::Mic))
        .iter()
        .zip(samples_of(&sample(Track::System)))
        .map(|(a, b)| a + b)
        .collect();
    let window = Window::open(&sandbox).await;
    window.see("main", "Ready when you are").await;
    window.drop_files(&[&sandbox.wav("Depot pilot.wav", &both)]).await;
    window.press("Transcript").await;
    window.see(".line", "by Friday").await;
    window.press("Briefing").await;
    window.press("Generate briefing").await;
    window.see(".section", "six-week pilot").await;
    window.script("document.querySelector('.tone-risks_blockers .quote').click()").await;
    window.see(".line.playing", "too expensive").await;
    window.inspect("playing").await;
    window.choose("Speed", "2").await;
    window.see(".line.playing", "worked out").await;
    window.press("Pause").await;

    window.press("Find and replace").await;
    window.enter("Find", "depots").await;
    window.enter("Replace with", "hubs").await;
    window.see(".transcript", "two new hubs").await;
    window.press("Notes").await;
    window.enter("Add a note", "Hubs matter most").await;
    eventually("the note", async || (sandbox.meeting(1)["notes"] == json!([{"id": 1, "seconds": sandbox.meeting(1)["seconds"], "text": "Hubs matter most"}])).then_some(())).await;
    window.inspect("notes").await;
    window.press("Export").await;
    window.inspect("export").await;
    window.press("Follow-up email").await;
    window.see("dialog", "Read it before").await;
    window.inspect("email").await;
    window.press("Close").await;

    window.enter("Search all meetings", "hub").await;
    window.see(".hit", "matter most").await;
    window.inspect("search").await;
    window.script("[...document.querySelectorAll('.hit')].pop().click()").await;
    window.see(".line.revealed", "two new hubs").await;
    window.press("Open actions").await;
    window.see(".action", "Send the agreement").await;
    window.inspect("actions").await;
    let open = sandbox.sotto(&["actions"]).lines().count();
    window.script("document.querySelector('.action .icon-button').click()").await;
    eventually("the action to be done", async || {
        (sandbox.sotto(&["actions"]).lines().count() == open - 1).then_some(())
    })
    .await;
    window.press("Settings").await;
    window.press("Storage").await;
    window.see("table", "Depot pilot").await;
    window.inspect("settings-storage").await;
}
