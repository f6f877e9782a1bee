use crate::prelude::*;

#[component]
pub fn DesktopPage() -> impl IntoView {
    let app = app();
    let text = move |read: fn(Settings) -> String| Signal::derive(move || read(app.settings.get()));
    view! {
        <div class="panel">
            <Setting name="Offer to record" hint="When another program starts using the microphone, on Linux. Sotto never starts by itself.">
                <Switch label="Offer to record" on=Signal::derive(move || app.settings.read().offer_recording) on_change=move |on: bool| app.set("offer_recording", on) />
            </Setting>
            <Setting name="Shortcut from anywhere" hint="Starts a call and shows the compact strip. Leave it empty for none. In Sotto, Ctrl K lists the other shortcuts.">
                <TextField label="Shortcut from anywhere" value=text(|settings| settings.global_shortcut) on_change=move |keys: String| app.set("global_shortcut", keys) />
            </Setting>
            <div class="stack">
                <b>"Asking for consent"</b>
                <p class="detail">"Many places require everyone's consent to a recording. Each call begins with a reminder, and these words to paste into its chat. Leave them empty for no reminder."</p>
                <TextField label="Words for the chat" rows=3 value=text(|settings| settings.consent_text) on_change=move |words: String| app.set("consent_text", words) />
            </div>
        </div>
    }
}
