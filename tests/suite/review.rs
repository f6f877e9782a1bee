use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use sotto_core::Core;
use sotto_protocol::*;
use sotto_tests::*;

use crate::set;

const AGREEMENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/agreement.md");
/// A synthetic voice saying "I approve section two."
const SPOKEN_APPROVAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/approval.opus");

fn said(view: &RoomView, words: &str) -> bool {
    view.messages.iter().any(|message| message.text.contains(words))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_host_and_two_guests_review_a_document_to_the_end_with_no_text_model() {
    let mut sandbox = Sandbox::default();
    let (sound, _desktop) = (SoundServer::start(&mut sandbox).await, Desktop::start(&mut sandbox));
    sandbox.sotto(&["config", "set", "first_run_done", "true"]);
    let host = Window::open(&sandbox).await;
    host.see("main", "Ready when you are").await;
    host.drop_files(&[AGREEMENT]).await;
    host.see(".index", "embedded 1/1").await;
    host.script(
        "[...document.querySelectorAll('.check input')].slice(0, 2).forEach(box => box.click())",
    )
    .await;
    host.choose("Kind of document", "contract").await;
    host.inspect("review-set-up").await;
    host.press("Start the review").await;
    host.see(".moderator", "We begin with 1 Payment").await;
    host.press("Share").await;
    host.press("Share this review").await;
    host.see(".invitation", "127.0.0.1").await;
    host.inspect("review-share").await;
    let link = host.text(".invitation").await;
    host.press("Close").await;

    let (first, second) =
        (Window::browser(&sandbox, &link, 1100).await, Window::browser(&sandbox, &link, 500).await);
    first.see("h1", "Join the review").await;
    first.inspect("guest-join").await;
    first.enter("Your name", "Guest <b>A</b>").await;
    second.enter("Your name", "Guest B").await;
    host.see(".people", "Guest <b>A</b>").await;
    host.see(".people", "Guest B").await;
    let _speaking =
        sound.play(Track::Mic, &sandbox.wav("approval.wav", &samples_of(SPOKEN_APPROVAL)));
    second.see(".voting", "Host approved 2 Liability").await;

    const BOX: &str = "Say something, or ask @sotto";
    second.enter(BOX, "Section 1 looks good").await;
    host.see(".voting", "Guest B approved 1 Payment").await;
    second.reload().await;
    second.see(".voting", "Undo").await;
    second.enter(BOX, "@sotto when do we have to pay an invoice?").await;
    first.see(".moderator", "within thirty days").await;
    first.enter(BOX, "@sotto note on section 2: One month is too low").await;
    host.see(".moderator", "Noted on 2 Liability").await;
    first.press("1 Payment, page 1").await;
    first.press("Approve: 2 Liability").await;
    host.see(".moderator", "Confirmed: 2 Liability").await;
    eventually("the page", async || {
        (first.script("return document.querySelector('.sheet img').naturalWidth").await == 1400)
            .then_some(())
    })
    .await;
    first.inspect("guest-document").await;
    second.inspect("guest-chat").await;
    host.inspect("review-chat").await;
    host.press("Document").await;
    host.see(".reviewed .callout", "too low").await;
    host.inspect("review-document").await;

    host.press("End review").await;
    host.press("End it").await;
    first.see(".timer", "Ended").await;
    host.press("Risks 0").await;
    host.press("Add risk").await;
    host.enter("What it is", "The cap is below a year's fees").await;
    host.choose("Status", "accepted").await;
    second.see(".score", "Score 86").await;
    host.inspect("review-risks").await;
    host.press("Recording").await;
    host.press("End without briefing").await;
    host.press("Back to the review").await;
    host.see(".tabs", "Decisions 1").await;

    let record = std::env::var("SOTTO_SCREENSHOTS")
        .map_or(sandbox.file("record.pdf"), |folder| Path::new(&folder).join("record.pdf"));
    sandbox.sotto(&["export", "1", "--format", "pdf", "--output", record.to_str().unwrap()]);
    let drawn = Command::new("pdftoppm")
        .args(["-png", "-r", "80"])
        .arg(&record)
        .arg(record.with_extension(""))
        .output()
        .unwrap();
    assert!(drawn.status.success() && drawn.stderr.is_empty(), "{drawn:?}");
    let text =
        String::from_utf8(Command::new("pdftotext").arg(&record).arg("-").output().unwrap().stdout)
            .unwrap();
    assert!(
        text.matches("One month is too low").count() == 2
            && text.contains("Score 86")
            && text.contains("below a year"),
        "{text}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_token_reveals_nothing_and_a_bad_frame_changes_nothing() {
    let sandbox = Sandbox::without_models();
    let (core, web) = (
        Core::open(sandbox.options()).await.unwrap(),
        reqwest::Client::builder().no_proxy().build().unwrap(),
    );
    let (meeting_id, link) = open_review(&core, AGREEMENT.as_ref()).await;
    let (origin, token) = link.trim_end_matches('/').rsplit_once('/').unwrap();
    assert!(
        token.len() == 32 && web.get(format!("{link}page/1")).send().await.unwrap().status() == 200
    );
    for path in [
        "",
        "page/1",
        "socket",
        &format!("{}/page/1", "0".repeat(32)),
        &format!("{}/record.pdf", &token[..31]),
        &format!("{token}/page/9"),
    ] {
        let reply = web.get(format!("{origin}/{path}")).send().await.unwrap();
        assert_eq!(
            (reply.status().as_u16(), reply.text().await.unwrap()),
            (404, String::new()),
            "{path}"
        );
    }

    let mut guest = Guest::join(&link, "Guest", None).await;
    guest.wait_for("kickoff", |view| view.messages.len() == 1).await;
    for (frame, cause) in [
        ("{", "not a frame"),
        (r#"{"type": "stop"}"#, "not a frame"),
        (r#"{"type": "vote", "section": 3, "vote": "approve"}"#, "no such section"),
    ] {
        guest.send(frame).await;
        assert!(guest.refusal().await.contains(cause), "{frame}");
    }
    tokio::time::sleep(Duration::from_millis(1100)).await;
    guest.say(&"x".repeat(2001)).await;
    assert!(guest.refusal().await.contains("2,000"));
    for _ in 0..30 {
        guest.say("I object to section 2").await;
    }
    assert!(guest.refusal().await.contains("too fast"));
    let view = core.handle(GetRoom { meeting_id }).await.unwrap().0;
    assert_eq!(
        view.messages.iter().map(|message| message.kind).collect::<Vec<_>>(),
        [Utterer::Moderator, Utterer::Typed, Utterer::Voting]
    );

    core.handle(ActInRoom { meeting_id, action: HostAction::Share(true) }).await.unwrap();
    while guest.next().await.is_some() {}
    let renewed = core.handle(GetRoom { meeting_id }).await.unwrap().1.link.unwrap();
    let mut again = Guest::join(&renewed, "", guest.resume_key).await;
    assert!(
        renewed != link
            && renewed.starts_with(origin)
            && again.view.sections[1].votes == [(1, Vote::Object)]
    );
    core.handle(ActInRoom { meeting_id, action: HostAction::Remove(1) }).await.unwrap();
    assert!(again.refusal().await.contains("removed"));
    assert!(sandbox.attempt(&["delete", "1"]).2.contains("open in another copy"));
    let sent = eventually("the bytes to be booked", async || {
        core.handle(GetUsage { meeting_id: Some(meeting_id) }).await.unwrap().transfers.pop()
    })
    .await;
    assert_eq!(sent.source, "review_guests");
}

#[tokio::test(flavor = "multi_thread")]
async fn models_refine_votes_answer_and_keep_the_ledger_from_room_data_alone() {
    let model = StandIn::start(|request| {
        let prompt = request.json["messages"].to_string();
        let reply = match request.json["response_format"]["json_schema"]["name"].as_str() {
            _ if !request.path.contains("chat") => return advice(request),
            Some("review_interpreter") => json!({"intent": "approve", "sections": ["1", "2"], "confidence": 0.9}).to_string(),
            Some("review_ledger") => json!({"summary": "The cap is open.", "risks": [{"id": null, "text": "Liability is capped at one month", "section": "2", "severity": "high"}]}).to_string(),
            Some(_) => json!({"facts": [{"subject": "Invoices", "predicate": "go to", "object": "accounts"}]}).to_string(),
            None if prompt.contains("Last question") => "What interest do late invoices bear?".into(),
            None if prompt.contains("Question: What interest") => "One per cent a month.".into(),
            None if prompt.contains("Question:") => "Within \"thirty days\", or \"whenever\".".into(),
            None if prompt.contains("Sum up") => "The cap worries the guest.".into(),
            None => "Welcome to the pilot agreement.".into(),
        };
        Some(openai_reply(&reply, "stop"))
    }).await;
    let sandbox = Sandbox::without_models();
    sandbox.sotto(&["endpoint", "add", "own", &model.url]);
    let core = Core::open(sandbox.options()).await.unwrap();
    set(&core, "review_model", "endpoint:own:adviser").await;
    set(&core, "review_summary_model", "endpoint:own:adviser").await;
    let (meeting_id, link) = open_review(&core, AGREEMENT.as_ref()).await;
    core.handle(SaveNote {
        meeting_id,
        note: Note { text: "Our walk-away price".into(), ..Note::default() },
    })
    .await
    .unwrap();
    let mut guest = Guest::join(&link, "Guest", None).await;
    guest
        .wait_for("kickoff and graph", |view| said(view, "Welcome to") && view.index.graphed == 1)
        .await;
    guest.say("Payment is fine by me").await;
    guest.wait_for("vote", |view| said(view, "Guest approved 1 Payment")).await;
    guest.say("@sotto when are invoices paid?").await;
    guest.say("@sotto and what if they are late?").await;
    guest
        .wait_for("answers", |view| {
            said(view, "Within “thirty days”, or whenever.") && said(view, "One per cent a month.")
        })
        .await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    guest.say("Is the liability cap not rather low?").await;
    guest.wait_for("ledger", |view| view.ledger.cards.len() == 1).await;
    core.handle(ActInRoom { meeting_id, action: HostAction::Stop }).await.unwrap();
    guest.wait_for("summary", |view| view.sections[1].summary.contains("worries")).await;
    assert!(
        guest.view.sections[1].votes.is_empty()
            && guest.view.ledger.cards[0]
                .evidence
                .as_ref()
                .unwrap()
                .text
                .contains("capped at one month of fees")
    );
    let prompts: String =
        model.received("chat").iter().map(|request| request.json.to_string()).collect();
    assert!(
        prompts.contains("Invoices go to accounts")
            && prompts.contains("commercial counsel")
            && !prompts.contains("walk-away")
    );

    set(&core, "review_model", "gpt-5.6-sol").await;
    assert_eq!(
        core.handle(GetRoom { meeting_id }).await.unwrap().1.notices[0].code,
        ErrorCode::PrivacyFirst
    );
}

#[test]
fn a_room_comes_back_paused_and_unshared_when_its_program_has_gone() {
    let sandbox = Sandbox::without_models();
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    let key = runtime().block_on(async {
        let core = Core::open(sandbox.options()).await.unwrap();
        let mut guest =
            Guest::join(&open_review(&core, AGREEMENT.as_ref()).await.1, "Guest", None).await;
        guest.say("I object to section 3").await;
        guest.wait_for("dispute", |view| view.sections[2].state == SectionState::Disputed).await;
        let other = Core::open(sandbox.options()).await.unwrap();
        assert_eq!(
            other.handle(GetRoom { meeting_id: 1 }).await.unwrap_err().code,
            ErrorCode::Busy
        );
        // A program's locks die with it. This one lives on, so its lock is taken out of the way.
        std::fs::remove_file(sandbox.paths.home.join("recordings/1/room.lock")).unwrap();
        guest.resume_key
    });
    runtime().block_on(async {
        let core = Core::open(sandbox.options()).await.unwrap();
        let (view, hosting) = core.handle(GetRoom { meeting_id: 1 }).await.unwrap();
        assert_eq!(
            (view.state, view.sections[2].state, view.messages.len(), hosting.link),
            (RoomState::Paused, SectionState::Disputed, 3, None)
        );
        core.handle(ActInRoom { meeting_id: 1, action: HostAction::Share(true) }).await.unwrap();
        let link = core.handle(GetRoom { meeting_id: 1 }).await.unwrap().1.link.unwrap();
        assert_eq!(Guest::join(&link, "", key).await.view.participants.len(), 2);
    });
}

#[test]
fn real_documents_get_their_sections_and_answers_or_are_refused_with_the_cause() {
    let Some(data) = shared_data() else { return };
    let (sandbox, file) =
        (Sandbox::default(), |name: &str| data.join("documents").join(name).display().to_string());
    let (contract, paper) =
        (file("contract-bonterms-cloud-terms-1.0.pdf"), file("paper-two-column-N18-3011.pdf"));
    for (file, wanted) in [
        (
            &contract,
            vec![
                ("1", "The Agreement", 1),
                ("14.4", "Data Export & Deletion", 3),
                ("22.13", "Open Source", 6),
                ("23", "Definitions", 6),
            ],
        ),
        (
            &paper,
            vec![
                ("1", "Introduction", 1),
                ("2.2", "Edge Types", 2),
                ("6", "Conclusion and Future Work", 7),
            ],
        ),
        (&file("long-riscv-privileged-1.10.pdf"), vec![("3.3", "Reset", 49)]),
    ] {
        let sections: Vec<Heading> =
            serde_json::from_value(sandbox.json(&["review", "sections", file, "--json"])).unwrap();
        for (number, title, page) in wanted {
            assert!(
                sections
                    .iter()
                    .any(|found| (&*found.number, &*found.title, found.page)
                        == (number, title, page)),
                "{number} in {sections:?}"
            );
        }
    }
    let ask = |question| sandbox.json(&["review", "ask", &contract, question, "--json"]);
    assert_eq!(ask("How long does a subscription last?")["excerpts"][0]["page"], 3);
    assert_eq!(
        ask("Who waters the office plants?"),
        json!({"answer": "The document does not cover that.", "excerpts": []})
    );
    let (code, _, errors) =
        sandbox.attempt(&["review", "sections", &file("scanned-linn-brochure.pdf")]);
    assert!(code == 1 && errors.contains("no readable text"), "{errors}");
}
