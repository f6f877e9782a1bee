use sotto_protocol::Track;
use sotto_tests::*;

#[test]
fn a_wrong_call_exits_with_2_and_any_other_failure_with_1() {
    let sandbox = Sandbox::default();
    let text = sandbox.file("notes.wav");
    std::fs::write(&text, "not audio").unwrap();
    let text = text.to_str().unwrap();
    for (arguments, code, cause) in [
        (&["frobnicate"][..], 2, "unrecognized"),
        (&["config", "set", "privacy_first", "perhaps"], 2, "true or false"),
        (&["config", "set", "agents.nobody.model", "x"], 2, "no setting"),
        (&["config", "set", "agents.synthesizer.interval_seconds", "2"], 2, "between 5 and 300"),
        (&["config", "set", "agents.synthesizer.model", "local-whisper-base"], 2, "cannot be used"),
        (&["transcribe", text, "--language", "elvish"], 2, "not a language"),
        (&["transcribe", text, "--model", "tiny"], 2, "not a model"),
        (&["endpoint", "add", "box", "ftp://box"], 2, "http or https"),
        (&["listen", "--speed", "2"], 2, "Only files"),
        (&["setup", "local-giant"], 2, "not an on-device model"),
        (&["transcribe", text], 1, "is not audio"),
        (&["listen", "--mic", text], 1, "is not audio"),
        (&["listen", "--mic", "missing.wav"], 1, "could not be opened"),
        (&["show", "7"], 1, "no meeting 7"),
    ] {
        let (exit, out, errors) = sandbox.attempt(arguments);
        assert!(
            exit == code && out.is_empty() && errors.contains(cause),
            "{arguments:?} gave {exit}: {errors}"
        );
    }
    assert_eq!(sandbox.sotto(&["list", "--json"]), "[]\n");
}

#[test]
fn one_bad_file_does_not_stop_the_others_and_a_cut_off_one_gives_what_it_has() {
    let sandbox = Sandbox::default();
    let file = sandbox.excerpt(Track::Mic, 0.0..12.0);
    std::fs::File::options().write(true).open(&file).unwrap().set_len(6 * 32_000).unwrap();
    let (code, out, errors) = sandbox.attempt(&["transcribe", "missing.wav", &file]);
    assert!(
        code == 1
            && out.contains("making the time")
            && errors.contains("missing.wav")
            && errors.contains("cut off"),
        "{errors}"
    );
}

#[test]
fn settings_persist_and_start_private() {
    let sandbox = Sandbox::default();
    assert_eq!(sandbox.sotto(&["config", "get", "privacy_first"]), "true\n");
    let (code, _, errors) =
        sandbox.attempt(&["endpoint", "add", "box", &format!("127.0.0.1:{}", free_port())]);
    assert!(
        code == 0
            && errors.contains("could not be reached")
            && errors.contains("Check that the server is running")
    );
    assert_eq!(sandbox.sotto(&["config", "get", "agents.synthesizer.model"]), "\n");
    sandbox.sotto(&["config", "set", "agents.synthesizer.model", "endpoint:box:qwen:7b"]);
    sandbox.sotto(&["config", "set", "language", "German"]);
    let all = sandbox.sotto(&["config", "get"]);
    assert!(
        all.contains("language = de\n")
            && all.contains("agents.synthesizer.model = endpoint:box:qwen:7b\n")
    );
}

#[test]
fn a_model_is_installed_from_a_folder_and_damage_to_it_is_found_and_mended() {
    let (installed, sandbox) = (Sandbox::default().paths.models, Sandbox::without_models());
    let (setup, clip) = (
        ["setup", "local-whisper-base", "--from", installed.to_str().unwrap()],
        sandbox.excerpt(Track::Mic, 0.0..6.0),
    );
    assert!(sandbox.attempt(&["transcribe", &clip]).2.contains("run `sotto setup`"));
    sandbox.sotto(&setup);

    let weights = sandbox.paths.models.join("local-whisper-base/decoder.data");
    let mut bytes = std::fs::read(&weights).unwrap();
    bytes[5_000_000] ^= 1;
    std::fs::write(&weights, bytes).unwrap();
    assert!(sandbox.attempt(&["transcribe", &clip]).2.contains("Whisper base is damaged"));
    assert!(sandbox.attempt(&["doctor"]).1.contains("problem Whisper base"));
    sandbox.sotto(&setup);
    assert!(sandbox.sotto(&["transcribe", &clip]).contains("making the time"));
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let sandbox = Sandbox::without_models();
    let full_disk = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let mut command = sandbox.command(program("sotto"));
    let ran = command.args(["config", "get", "language"]).stdout(full_disk).output().unwrap();
    assert_eq!(ran.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ran.stderr).contains("output could not be written"));
}

#[test]
fn importing_a_newer_copy_of_a_sheet_updates_its_offerings() {
    let sandbox = Sandbox::default();
    let import = |text: &str| {
        std::fs::write(sandbox.file("range.csv"), text).unwrap();
        sandbox.sotto(&["offerings", "import", sandbox.file("range.csv").to_str().unwrap()])
    };
    assert_eq!(import("Product,Description\nAcademy,Old words\n"), "1 added, 0 updated\n");
    assert_eq!(
        import("Product;Description\nACADEMY;New words\nTracker;For vans\n"),
        "1 added, 1 updated\n"
    );
    assert_eq!(sandbox.sotto(&["offerings", "list"]), "ACADEMY\tNew words\nTracker\tFor vans\n");
}
