use crate::prelude::*;
use crate::settings::{LocalModelList, Page};

#[component]
pub fn Home() -> impl IntoView {
    let (app, agents) = (app(), Remote::new(|| ListAgents {}));
    let models_pending = move || {
        app.local_models.read().iter().any(|model| {
            model.standard && !model.optional && model.state != InstallState::Installed
        })
    };
    let no_adviser = move || {
        agents.get().is_some_and(|all| {
            all.iter()
                .all(|config| config.agent == Agent::AudioGateway || config.model_id.is_empty())
        })
    };
    view! {
        <div class="scroll"><div class="page home">
            <img class="mark" src="icon.svg" alt="" />
            <h1>"Ready when you are"</h1>
            <p class="lead">"Sotto listens to both sides of a call, whichever app it is in. Tell the others that you are recording."</p>
            <div class="row wrap">
                <Button kind="primary large" icon=icon::LuMic label="Start a call" on_click=move |_| app.start_call(None) />
                <Button kind="large" icon=icon::LuCalendarPlus label="Prepare a meeting" on_click=move |_| app.plan_meeting() />
                <Button kind="large" icon=icon::LuPlay label="Play a sample meeting" on_click=move |_| app.play_sample() />
            </div>
            <Show when=models_pending><LocalModelList standard_only=true /></Show>
            <Show when=no_adviser>
                <div class="panel setting">
                    <div><b>"Get advice as you talk"</b><p>"Connect a text model for insight cards and briefings. Captions, transcripts and highlights work without one."</p></div>
                    <Button label="Find a model" on_click=move |_| app.go(Route::Settings(Page::Fit)) />
                </div>
            </Show>
        </div></div>
    }
}
