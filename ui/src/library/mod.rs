//! Screens about the library as a whole.

mod actions;
mod search;

pub use actions::ActionList;
pub use search::SearchScreen;

use crate::ipc;
use crate::prelude::*;

impl App {
    /// Opens the meeting if there was only one file. Those that are refused are told of together.
    pub fn import(self, paths: Vec<std::path::PathBuf>) {
        spawn_local(async move {
            let (alone, mut refusals) = (paths.len() == 1, Vec::new());
            for path in paths {
                match ipc::call(ImportFile { path }).await {
                    Ok(id) if alone && self.call.read_untracked().is_none() => {
                        self.go(Route::Meeting(id))
                    }
                    Ok(_) => {}
                    Err(error) => refusals.push(error),
                }
            }
            if let Some(last) = refusals.last() {
                let messages: Vec<_> =
                    refusals.iter().map(|error| error.message.as_str()).collect();
                self.complain(&Error { message: messages.join(" "), ..last.clone() });
            }
        });
    }

    pub fn pick_and_import(self) {
        spawn_local(async move {
            self.import(ipc::pick(&[&AUDIO_TYPES[..], &TRANSCRIPT_TYPES].concat()).await)
        });
    }

    /// The names of the groups that meetings are filed in.
    pub fn groups(self) -> Vec<String> {
        let groups: std::collections::BTreeSet<_> =
            self.meetings.read().iter().map(|meeting| meeting.plan.group.clone()).collect();
        groups.into_iter().filter(|group| !group.is_empty()).collect()
    }
}

/// Takes files that are dropped anywhere on the window.
#[component]
pub fn DropZone() -> impl IntoView {
    let (app, hovering) = (app(), RwSignal::new(false));
    // No transcript comes as PDF or Markdown, so those are documents to review.
    let take = move |paths: Vec<std::path::PathBuf>| {
        let is_document = |path: &std::path::PathBuf| {
            path.extension().is_some_and(|found| {
                found.eq_ignore_ascii_case("pdf") || found.eq_ignore_ascii_case("md")
            })
        };
        let (documents, meetings): (Vec<_>, _) = paths.into_iter().partition(is_document);
        documents.into_iter().for_each(|path| app.review(path));
        app.import(meetings);
    };
    spawn_local(ipc::on_drag(move |over| hovering.set(over), take));
    view! { <Show when=move || hovering.get()><div class="drop-zone"><Empty icon=icon::LuUpload title="Drop to import" text="Audio, video and transcripts become meetings. A PDF or Markdown file begins a review." /></div></Show> }
}

#[component]
pub fn GroupFilter(chosen: RwSignal<String>) -> impl IntoView {
    let app = app();
    let choices = Memo::new(move |_| {
        [(String::new(), "All groups".to_owned())]
            .into_iter()
            .chain(app.groups().into_iter().map(|group| (group.clone(), group)))
            .collect::<Vec<_>>()
    });
    view! { <Show when=move || { choices.read().len() > 1 || !chosen.read().is_empty() }><Select label="Group" options=choices value=chosen on_change=move |group| chosen.set(group) /></Show> }
}
