use crate::prelude::*;

#[component]
pub fn RememberedVoices() -> impl IntoView {
    let (app, voices) = (app(), Remote::new(|| ListVoices {}));
    let forget = voices.changer();
    let row = move |RememberedVoice { id, name, model_id }| {
        let question = format!("Forget the voice of {name}?");
        let ask = move |_| {
            app.confirmation.set(Confirmation::ask(
                &question,
                "Its voiceprint is erased. Meetings keep the name.",
                "Forget",
                move || forget(ForgetVoice { id }),
            ))
        };
        let model = app
            .local_models
            .read_untracked()
            .iter()
            .find(|model| model.id == model_id)
            .map_or(model_id, |model| model.name.clone());
        view! { <Setting name hint=format!("Known to {model}.")><IconButton icon=icon::LuTrash2 label="Forget this voice" on_click=ask /></Setting> }
    };
    view! {
        <section class="panel">
            <div class="setting"><div><b>"Remembered voices"</b><p>"Only those you ask for, on a meeting's Speakers tab. They stay on this machine, and later meetings suggest the name."</p></div></div>
            {voices.view(move |all: Vec<RememberedVoice>| all.into_iter().map(row).collect_view())}
        </section>
    }
}
