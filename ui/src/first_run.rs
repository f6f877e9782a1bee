//! Three steps from nothing to a first call. Each can be skipped.

use crate::prelude::*;
use crate::settings::{ConnectionList, DeviceSettings, LanguageSetting, LocalModelList};

const STEPS: [(&str, &str, &str); 3] = [
    (
        "Sound",
        "Let's hear both sides",
        "Say something, and play any sound on this computer. Both meters should move.",
    ),
    (
        "Speech",
        "Speech stays on this device",
        "Download the models once. Whisper comes first, and you can record before either has arrived.",
    ),
    (
        "Advice",
        "Choose who advises you",
        "A text model writes the cards and the briefing. Let Sotto find one that runs here, connect your own, or skip this for now.",
    ),
];

#[component]
pub fn FirstRun() -> impl IntoView {
    let (app, step, guided) = (app(), RwSignal::new(0), RwSignal::new(true));
    let finish = move |sample: bool| {
        app.run_then(
            SetSetting { key: "first_run_done".into(), value: "true".into() },
            move |()| {
                if sample {
                    app.play_sample();
                }
            },
        );
    };
    let missing = move || {
        app.local_models
            .read()
            .iter()
            .filter(|model| model.standard && model.state == InstallState::Missing)
            .map(|model| model.download_bytes)
            .sum::<u64>()
    };
    let download = move |_| {
        app.run(InstallModels { ids: Vec::new(), folder: None });
        step.set(2);
    };
    let body = move || {
        match step.get() {
        0 => view! { <DeviceSettings /> }.into_any(),
        1 => view! { <LocalModelList standard_only=true /><div class="panel"><LanguageSetting /></div> }.into_any(),
        _ => view! {
                <div class="row" role="group" aria-label="Kind of model">
                    <Choice class="chip" label="Run one here" chosen=guided on_click=move |_| guided.set(true) />
                    <Choice class="chip" label="Connect a server or a cloud" chosen=Signal::derive(move || !guided.get()) on_click=move |_| guided.set(false) />
                </div>
                <Show when=move || guided.get() fallback=ConnectionList><crate::fit::FitWizard /></Show>
            }.into_any(),
    }
    };
    let forward = move || {
        match step.get() {
        1 if missing() > 0 => view! {
            <Button kind="quiet" label="Later" on_click=move |_| step.set(2) />
            <Button kind="primary" icon=icon::LuDownload label=format!("Download {} and continue", byte_size(missing())) on_click=download />
        }
        .into_any(),
        2 => view! {
            <Button icon=icon::LuPlay label="Play a sample meeting" on_click=move |_| finish(true) />
            <Button kind="primary" label="Finish" on_click=move |_| finish(false) />
        }
        .into_any(),
        _ => view! { <Button kind="primary" label="Continue" on_click=move |_| *step.write() += 1 /> }.into_any(),
    }
    };
    let marker = move |index: usize| {
        view! {
            <li aria-current=move || (step.get() == index).then_some("step")><span>{index + 1}</span>{STEPS[index].0}</li>
        }
    };
    view! {
        <main class="first-run">
            <div class="scroll"><div class="page">
                <header class="row spread">
                    <span class="brand"><img src="icon.svg" alt="" />"Sotto"</span>
                    <ol class="steps">{(0..STEPS.len()).map(marker).collect_view()}</ol>
                </header>
                <div><h1>{move || STEPS[step.get()].1}</h1><p class="lead">{move || STEPS[step.get()].2}</p></div>
                {body}
            </div></div>
            <footer><div class="row">
                <Show when=move || step.get() != 0><Button kind="quiet" label="Back" on_click=move |_| *step.write() -= 1 /></Show>
                <span class="grow"></span>
                {forward}
            </div></footer>
        </main>
    }
}
