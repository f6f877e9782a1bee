use sotto_protocol::Track;
use sotto_tests::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_call_on_real_devices_is_captioned_advised_on_and_found_after_a_restart() {
    let mut sandbox = Sandbox::default();
    let (sound, _desktop) = (SoundServer::start(&mut sandbox).await, Desktop::start(&mut sandbox));
    let model = StandIn::start(advice).await;
    let window = Window::open(&sandbox).await;

    window.see("select", "Monitor of Loudspeaker").await;
    let speaking = sound.play(Track::Mic, &sandbox.excerpt(Track::Mic, 0.0..6.0));
    let loudness = "return Number(document.querySelector('[aria-label=\"Microphone level\"]').getAttribute('aria-valuenow'))";
    eventually("the meter to move", async || {
        (window.script(loudness).await.as_f64()? > 30.0).then_some(())
    })
    .await;
    window.inspect("first-run-sound").await;
    drop(speaking);
    window.press("Continue").await;
    window.see("[aria-label='Speech models']", "Ready").await;
    window.inspect("first-run-speech").await;
    // Where the hub withheld a model, the step offers to download it.
    window
        .press(if window.text("main").await.contains("Later") { "Later" } else { "Continue" })
        .await;
    window.inspect("first-run-fit").await;
    window.press("Connect a server or a cloud").await;
    window.enter("Server address", &model.url).await;
    window.see("main", "1 model").await;
    window.choose("One model for everything", "endpoint:local:adviser").await;
    window.inspect("first-run-advice").await;
    window.press("Finish").await;
    window.see("main", "Ready when you are").await;
    window.inspect("home").await;

    window.press("Start").await;
    window.see(".timer", "Recording").await;
    let _sides = Track::BOTH.map(|track| sound.play(track, &sandbox.excerpt(track, 0.0..32.0)));
    window.see(".caption.mic", "making").await;
    window.see(".caption.system", "depots").await;
    window.see(".line.mic:not(.caption)", "planning now").await;
    window.reload().await;
    window.see(".line.system:not(.caption)", "late deliveries have doubled").await;
    window.see(".card.tone-objection", "what do the late deliveries cost you").await;
    window.press("End call").await;
    window.see(".section", "The price is above their budget").await;
    drop(window);

    let window = Window::open(&sandbox).await;
    window.press(sandbox.meeting(1)["title"].as_str().unwrap()).await;
    window.press("Transcript").await;
    window.see(".line.mic", "planning now").await;
    window.see(".line.system", "too expensive for us").await;
    window.press("Insights").await;
    window.see(".card .quote", "too expensive for us").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sample_goes_from_a_card_through_ask_to_the_briefing_and_chat() {
    let mut sandbox = Sandbox::default();
    let (_desktop, model) = (Desktop::start(&mut sandbox), StandIn::start(advice).await);
    sandbox.sotto(&["endpoint", "add", "local", &model.url]);
    for (key, value) in [
        ("first_run_done", "true"),
        ("agents.all.model", "endpoint:local:adviser"),
        ("agents.all.interval_seconds", "5"),
    ] {
        sandbox.sotto(&["config", "set", key, value]);
    }
    let window = Window::open(&sandbox).await;
    window.press("Play a sample meeting").await;
    window.see(".signal", "A cheaper rival").await;
    window.see(".card.tone-objection", "Handle now").await;
    window.see(".caption", "you").await;
    window.inspect("call").await;

    // With no model for questions the draft is kept, and goes through once there is one.
    window.enter("Ask about this call", "What did they say about price?").await;
    window.see(".toast", "No model is selected").await;
    window.press("Close").await;
    window.choose("Model for questions", "endpoint:local:adviser").await;
    eventually("the choice to be saved", async || {
        sandbox.sotto(&["config", "get", "ask_model"]).contains("adviser").then_some(())
    })
    .await;
    window.press("Send").await;
    window
        .see(
            ".card.tone-asked",
            "“that is too expensive for us”, and never said we will sign this week (unverified)",
        )
        .await;
    window.press("Make directive").await;
    window.see(".toast", "next run").await;
    window.press("Dismiss").await;
    window.press("Undo").await;
    window.see(".signal", "A cheaper rival").await;
    window.script("document.querySelector('.activity').click()").await;
    window.see("dialog", "Objection Handler").await;
    window.inspect("activity").await;
    window.press("Close").await;

    window.see(".tone-top_outcomes", "A six-week pilot starts in March").await;
    assert!(window.text(".tone-risks_blockers").await.contains("Unverified"));
    assert!(!window.text("main").await.contains("hates"));
    window.inspect("briefing").await;
    window.script("document.querySelector('.tone-action_plan .quote').click()").await;
    window.see(".line.revealed", "by Friday").await;
    window.inspect("transcript").await;
    window.press("Insights").await;
    window.see(".chips", "Action item 1").await;
    window.inspect("insights").await;
    window.press("Speakers").await;
    window.enter("Name", "Seller").await;
    window.see(".notices", "The speakers have changed").await;
    window.inspect("speakers").await;
    window.press("Enhance insights").await;
    window.see(".toast", "follow the corrected speakers").await;
    window.press("Transcript").await;
    window.script("document.querySelector('[aria-label=\"Correct this line\"]').click()").await;
    window.inspect("line").await;
    window.choose("Said by", "new").await;
    window.see(".line.mic .who", "Speaker").await;
    window.press("Undo").await;
    eventually("the line to go back", async || {
        (!window.text(".line.mic .who").await.contains("Speaker")).then_some(())
    })
    .await;
    window.press("Chat").await;
    window.enter("Ask a question", "Was price a problem?").await;
    window.see(".answer .quote", "too expensive for us").await;
    window.inspect("chat").await;
    window.press("Details").await;
    window.see("main", "What did they say about price?").await;
    window.press("Usage").await;
    window.see("main", "It went only to programs on this machine").await;
    window.inspect("usage").await;
    window.press("Ask your meetings").await;
    window.enter("Ask a question", "What is still open?").await;
    window.see(".answer", "(unverified)").await;
    window.inspect("chat-across").await;

    window.press("Sample sales call (fiction, synthetic voices)").await;
    window.press("Delete meeting").await;
    window.press("Delete").await;
    window.see(".sidebar", "Your meetings will be listed here").await;
    assert!(!sandbox.paths.recording(1, Track::Mic).exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn settings_and_preparations_are_saved_and_keys_go_to_the_keyring() {
    let mut sandbox = Sandbox::without_models();
    let mut desktop = Desktop::start(&mut sandbox);
    desktop.add_keyring(&mut sandbox);
    sandbox.sotto(&["config", "set", "first_run_done", "true"]);
    let setting = async |key: &str, value: &str| {
        eventually(key, async || {
            (sandbox.sotto(&["config", "get", key]).trim() == value).then_some(())
        })
        .await
    };
    let window = Window::open(&sandbox).await;
    window.see("main", "Get advice as you talk").await;
    window.inspect("home-unready").await;

    window.press("Prepare a meeting").await;
    window.enter("Title", "<b>Renewal</b>").await;
    window.choose("Meeting type", "client_sales").await;
    window.enter("Context", "They renew in May.").await;
    window.enter("Someone's name", "Buyer").await;
    window.enter("Something to watch for, such as who signs the contract", "Find the budget").await;
    window.see("main", "Find the budget").await;
    window.see(".sidebar", "<b>Renewal</b>").await;
    window.inspect("before-a-call").await;
    window.type_in("Context", "They renew in June.\u{e009},\u{e000}").await;
    window.see("main", "Spoken language").await;
    window.press("<b>Renewal</b>").await;
    let planned = sandbox.meeting(1);
    assert_eq!(
        [&planned["meeting_type"], &planned["context"], &planned["speakers"][0]["name"]],
        ["client_sales", "They renew in June.", "Buyer"]
    );

    // With no sound server and no model, the call still records, and says what is missing.
    window.press("Start this call").await;
    window.see(".notices", "The sound server is not running").await;
    window.see(".notices", "will be transcribed later").await;
    window.see(".activity", "5 need setup").await;
    window.press("Pause recording").await;
    window.see(".timer", "Paused").await;
    window.inspect("call-unready").await;
    window.press("Context, people, directives and documents").await;
    window.press("Remove this directive").await;
    window.see("dialog .toast", "Undo").await;
    window.inspect("call-plan").await;
    window.press("Undo").await;
    window.see("dialog", "Find the budget").await;
    window.press("Close").await;
    window.press("End without briefing").await;
    window.see("main", "No briefing yet").await;
    window.inspect("after-unready").await;

    window.press("Settings").await;
    window.choose("Spoken language", "de").await;
    setting("language", "de").await;
    window.press("Download Whisper base").await;
    window.see("[aria-label='Speech models']", "Check the connection").await;
    window.inspect("settings-audio").await;

    window.press("Connections").await;
    window.press("Key").await;
    window.enter("API key for OpenAI", "sk-kept-in-the-keyring").await;
    window.see("main", "Key in the keyring").await;
    window.inspect("settings-connections").await;
    let database = ["sotto.db", "sotto.db-wal"]
        .map(|name| std::fs::read(sandbox.paths.home.join(name)).unwrap_or_default())
        .concat();
    assert!(!String::from_utf8_lossy(&database).contains("sk-kept"));

    window.press("Agents").await;
    window.choose("Model for Objection Handler", "gpt-5.6-luna").await;
    window.see("dialog", "Sotto sends transcripts").await;
    window.inspect("privacy-question").await;
    window.press("Cancel").await;
    setting("agents.objection_handler.model", "gpt-5.6-luna").await;
    setting("privacy_first", "true").await;
    window.press("Fine-tune").await;
    window.enter("Seconds", "25").await;
    setting("agents.consolidated_analyst.interval_seconds", "25").await;
    window.enter("A name for a new lens, such as Competitors", "Rivals").await;
    eventually("the new lens", async || {
        (window.script("return document.querySelectorAll('.lens').length").await == 5).then_some(())
    })
    .await;
    window.inspect("settings-agents").await;

    window.press("Knowledge").await;
    window.press("Add").await;
    window.enter("Name", "Dispatcher training").await;
    window.press("Save").await;
    window.see(".record", "Dispatcher training").await;
    window.inspect("settings-knowledge").await;
    window.press("Privacy First").await;
    window.see("main", "gpt-5.6-luna").await;
    window.inspect("settings-privacy").await;
}
