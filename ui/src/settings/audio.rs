use super::LocalModelList;
use super::model_picker::SettingModelPicker;
use crate::prelude::*;

pub fn language_options(automatic: &'static str) -> Vec<(String, String)> {
    options([(DETECT_LANGUAGE, automatic)].into_iter().chain(languages()), |pair| pair)
}

#[component]
pub fn AudioPage() -> impl IntoView {
    let app = app();
    app.refresh_model_choices();
    let silences = options(
        [
            ("5", "Ask after 5 minutes"),
            ("10", "Ask after 10 minutes"),
            ("30", "Ask after 30 minutes"),
            ("0", "Never stop"),
        ],
        |pair| pair,
    );
    let name = Signal::derive(move || app.settings.read().user_name.clone());
    view! {
        <DeviceSettings />
        <div class="panel">
            <Setting name="Your name" hint="Shown beside what you say in new meetings."><TextField label="Your name" value=name on_change=move |name: String| app.set("user_name", name) /></Setting>
            <Setting name="Several people in this room" hint="Tells apart the voices on your microphone too, from the next call.">
                <Switch label="Several people in this room" on=Signal::derive(move || app.settings.read().shared_microphone) on_change=move |on: bool| app.set("shared_microphone", on) />
            </Setting>
            <Setting name="After a long silence" hint="Sotto asks whether the call is over, and stops two minutes later.">
                <Select label="After a long silence" options=silences value=Signal::derive(move || app.settings.read().silence_minutes.to_string()) on_change=move |minutes: String| app.set("silence_minutes", minutes) />
            </Setting>
            <Setting name="Economy captions" hint="They update less often, for about half the processor time.">
                <Switch label="Economy captions" on=Signal::derive(move || app.settings.read().economy_captions) on_change=move |on: bool| app.set("economy_captions", on) />
            </Setting>
            <LanguageSetting />
            <Setting name="Transcription" hint="Automatic uses Parakeet where it covers the language, and Whisper elsewhere.">
                <SettingModelPicker label="Transcription model" key="transcription_model" capability=Capability::BatchAudio read=|settings| &settings.transcription_model />
            </Setting>
        </div>
        <super::glossary::Glossary />
        <LocalModelList standard_only=false />
        <super::voices::RememberedVoices />
    }
}

#[component]
pub fn LanguageSetting() -> impl IntoView {
    let app = app();
    let value = Signal::derive(move || app.settings.read().language.clone());
    view! {
        <Setting name="Spoken language" hint="Naming it is quicker and surer than detecting it.">
            <Select label="Spoken language" options=language_options("Detect it") value on_change=move |code: String| app.set("language", code) />
        </Setting>
    }
}

/// The device pickers, with meters that run for as long as they are on screen.
#[component]
pub fn DeviceSettings() -> impl IntoView {
    let app = app();
    let chosen =
        Memo::new(move |_| PerTrack::from_fn(|track| app.settings.read().device(track).to_owned()));
    let devices = Remote::new(|| ListDevices {});
    let problems = Remote::new(move || {
        chosen.track();
        TestDevices { on: true }
    });
    on_cleanup(move || app.run(TestDevices { on: false }));
    let row = move |track: Track, key: &'static str, hint: &'static str| {
        let value = Signal::derive(move || chosen.read()[track].clone());
        let choices = Signal::derive(move || {
            let mut choices =
                options([("default", "System default"), ("none", "Off")], |pair| pair);
            choices.extend(
                devices
                    .get()
                    .into_iter()
                    .flat_map(|all| all[track].clone())
                    .map(|device| (device.id, device.name)),
            );
            if !choices.iter().any(|(id, _)| *id == *value.read()) {
                choices.push((value.get(), value.get()));
            }
            choices
        });
        view! {
            <Setting name=track.label() hint>
                <Bar kind="meter" label=format!("{} level", track.label()) value=Signal::derive(move || app.levels.read()[track]) />
                <Select label=track.label() options=choices value on_change=move |id: String| app.set(key, id) />
            </Setting>
        }
    };
    let look_again = move |_| {
        devices.reload();
        problems.reload();
    };
    let shown_problems = move || {
        let PerTrack { mic, system } = problems.get().unwrap_or_default();
        let distinct =
            [system.filter(|system| Some(system) != mic.as_ref()), mic].into_iter().flatten().rev();
        distinct.map(|error| view! { <Problem error><Button kind="small" label="Look again" on_click=look_again /></Problem> }).collect_view()
    };
    view! {
        <div class="panel">
            {row(Track::Mic, "microphone", "Your side of the call.")}
            {row(Track::System, "system_audio", "The output that your call plays on.")}
        </div>
        {shown_problems}
    }
}
