use std::path::PathBuf;

use crate::prelude::*;
use crate::{ipc, time};

const LARGEST_SHOWN: usize = 30;

fn restore(app: App, path: PathBuf, confirmed: bool) {
    spawn_local(async move {
        match ipc::call(RestoreLibrary { path: path.clone(), confirmed }).await {
            Ok(()) => app.tell("The library is restored."),
            Err(error) if error.code == ErrorCode::Unconfirmed => app.confirmation.set(
                Confirmation::ask("Replace the library?", error.message, "Replace it", move || {
                    restore(app, path.clone(), true)
                }),
            ),
            Err(error) => app.complain(&error),
        }
    });
}

#[component]
pub fn StoragePage() -> impl IntoView {
    let app = app();
    let storage = Remote::new(move || {
        app.meetings.track();
        GetStorage {}
    });
    let periods = options(
        [
            ("0", "For ever"),
            ("7", "A week"),
            ("30", "A month"),
            ("90", "Three months"),
            ("365", "A year"),
        ],
        |pair| pair,
    );
    let keep_for = move |days: String| {
        let apply = move |days: &str| {
            app.run_then(
                SetSetting { key: "audio_retention_days".into(), value: days.into() },
                move |()| app.run(Tidy {}),
            )
        };
        match days.as_str() {
            "0" => apply("0"),
            _ => app.confirmation.set(Confirmation::ask("Delete old audio?", format!("Recordings older than {days} days are erased, now and from here on. Their transcripts stay."), "Delete old audio", move || apply(&days))),
        }
    };
    let folder = Signal::derive(move || app.settings.read().markdown_folder.clone());
    let choose = move |_| {
        spawn_local(async move {
            ipc::pick(&[])
                .await
                .pop()
                .into_iter()
                .for_each(|path| app.set("markdown_folder", path.display()))
        })
    };
    let back_up = move |_| {
        spawn_local(async move {
            if let Some(path) = ipc::pick_target("Sotto backup.zip").await {
                app.tell("Writing the backup…");
                app.run_then(BackUpLibrary { path }, move |()| app.tell("The backup is written."));
            }
        })
    };
    let pick_backup = move |_| {
        spawn_local(async move {
            ipc::pick(&["zip"]).await.pop().into_iter().for_each(|path| restore(app, path, false))
        })
    };
    let row = move |(id, bytes): (Id, u64)| {
        let meeting = untrack(|| app.meeting(id));
        view! { <tr><td><button class="link" on:click=move |_| app.go(Route::Meeting(id))>{meeting.plan.title}</button></td><td>{time::day(meeting.started_at)}</td><td class="number">{byte_size(bytes)}</td></tr> }
    };
    let usage = move |Storage { folder, database_bytes, backup_bytes, recordings }| {
        let audio: u64 = recordings.iter().map(|(_, bytes)| bytes).sum();
        view! {
            <section class="panel">
                <div class="setting">
                    <div><b>"On this machine"</b><p>{format!("{} of audio, {} of text and {} of automatic backups, in {folder}.", byte_size(audio), byte_size(database_bytes), byte_size(backup_bytes))}</p></div>
                    <span class="figure">{byte_size(audio + database_bytes + backup_bytes)}</span>
                </div>
                {(!recordings.is_empty()).then(|| view! { <table><thead><tr><th>"Largest recordings"</th><th>"Date"</th><th class="number">"Audio"</th></tr></thead><tbody>{recordings.into_iter().take(LARGEST_SHOWN).map(row).collect_view()}</tbody></table> })}
            </section>
        }
    };
    view! {
        <div class="panel">
            <Setting name="Keep audio" hint="Transcripts, notes and briefings are always kept.">
                <Select label="Keep audio" options=periods value=Signal::derive(move || { app.confirmation.track(); app.settings.read().audio_retention_days.to_string() }) on_change=keep_for />
            </Setting>
            <Setting name="Backup" hint="The whole library in one file, which is not encrypted.">
                <Button label="Restore…" on_click=pick_backup /><Button icon=icon::LuDownload label="Back up…" on_click=back_up />
            </Setting>
            <div class="stack">
                <div><b>"Markdown folder"</b><p class="detail">"Each finished meeting is also written here, such as into an Obsidian vault. A file that you edit there is never overwritten."</p></div>
                <div class="row fields"><TextField label="Markdown folder" placeholder="None" value=folder on_change=move |path: String| app.set("markdown_folder", path) /><Button label="Choose…" on_click=choose /></div>
            </div>
        </div>
        {storage.view(usage)}
    }
}
