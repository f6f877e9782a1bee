//! Correcting a whole transcript at once.

use super::speakers::{correct, offer_undo};
use crate::prelude::*;
use crate::settings::{ModelPicker, language_options};

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Replace,
    Again,
}

#[component]
pub fn TranscriptTools() -> impl IntoView {
    let (app, tool) = (app(), RwSignal::new(None));
    let (open, meeting_id, settings) = (app.open, app.open.id(), app.settings.get_untracked());
    let [find, replacement, model, language] =
        [String::new(), String::new(), settings.transcription_model, settings.language]
            .map(RwSignal::new);
    let busy = move || app.job(meeting_id).is_some();
    let replace = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let (find, replacement) = (find.get_untracked(), replacement.get_untracked());
        app.run_then(ReplaceText { meeting_id, find, replacement }, move |count| match count {
            0 => app.tell("That is not in the transcript."),
            _ => offer_undo(app, meeting_id, &format!("Replaced in {}.", counted(count, "place"))),
        });
        tool.set(None);
    };
    let again = move |_| {
        correct(
            app,
            TranscribeAgain {
                meeting_id,
                model_id: Some(model.get_untracked()),
                language: Some(language.get_untracked()),
            },
            |()| "Transcribed again.".into(),
        );
        tool.set(None);
    };
    view! {
        <div class="row end wrap tools">
            <Button kind="small quiet" icon=icon::LuReplace label="Find and replace" on_click=move |_| tool.set(Some(Tool::Replace)) />
            <Button kind="small quiet" icon=icon::LuRefreshCw label="Transcribe again" disabled=move || busy() || !open.background.read().meeting.has_audio on_click=move |_| { app.refresh_model_choices(); tool.set(Some(Tool::Again)); } />
            <Button kind="small quiet" icon=icon::LuMic label="Continue this meeting" disabled=move || busy() || app.call.read().is_some() on_click=move |_| app.start_call(Some(meeting_id)) />
        </div>
        <Show when=move || tool.get() == Some(Tool::Replace)>
            <Dialog title="Find and replace" on_close=move || tool.set(None)>
                <form class="stack" on:submit=replace>
                    <label class="field">"Find"<input type="text" autofocus placeholder="Whole words, in any case" bind:value=find /></label>
                    <label class="field">"Replace with"<input type="text" bind:value=replacement /></label>
                    <div class="row end"><button class="button primary" disabled=move || find.read().trim().is_empty() || replacement.read().is_empty()>"Replace all"</button></div>
                </form>
            </Dialog>
        </Show>
        <Show when=move || tool.get() == Some(Tool::Again)>
            <Dialog title="Transcribe again" on_close=move || tool.set(None)>
                <p class="detail">"Lines that you have edited stay, and so do names and notes."</p>
                <div class="row spread">"Model"<ModelPicker label="Model" capability=Capability::BatchAudio value=model on_change=move |id| model.set(id) /></div>
                <div class="row spread">"Spoken language"<Select label="Spoken language" options=language_options("Detect it") value=language on_change=move |code| language.set(code) /></div>
                <div class="row end"><Button kind="primary" label="Transcribe" on_click=again /></div>
            </Dialog>
        </Show>
    }
}
