use super::speakers::correct;
use crate::prelude::*;

/// A person's name, role and side, saved on each change. `children` end the row.
#[component]
pub fn PersonFields(id: Id, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    let app = app();
    let saved = Memo::new(move |_| app.open.speaker(id));
    let change = move |change: &dyn Fn(&mut Speaker)| {
        // Changed here too, so that a second edit before the core has answered keeps the first.
        app.open.background.update(|all| {
            all.speakers.iter_mut().filter(|speaker| speaker.id == id).for_each(change)
        });
        correct(
            app,
            SaveSpeaker { meeting_id: app.open.id(), speaker: saved.get_untracked() },
            |()| "Saved.".into(),
        );
    };
    let sides = options(Side::ALL, |side| {
        (side.key(), if *side == Side::Team { "My team" } else { "External" })
    });
    view! {
        <div class="row fields">
            <TextField label="Name" value=Signal::derive(move || saved.get().name) on_change=move |name: String| change(&|speaker| speaker.name.clone_from(&name)) />
            <TextField label="Role" placeholder="Role" value=Signal::derive(move || saved.get().role) on_change=move |role: String| change(&|speaker| speaker.role.clone_from(&role)) />
            <Select label="Side" options=sides value=Signal::derive(move || saved.read().side.to_string()) on_change=move |side: String| change(&|speaker| speaker.side = side.parse().unwrap_or_default()) />
            {children.map(|children| children())}
        </div>
    }
}

#[component]
pub fn People() -> impl IntoView {
    let app = app();
    let row = move |Speaker { id, track, .. }| {
        let remove = move |_| {
            correct(app, RemoveSpeaker { meeting_id: app.open.id(), id }, |()| {
                "Person removed.".into()
            })
        };
        view! { <PersonFields id><IconButton icon=icon::LuX label="Remove this person" disabled=track.is_some() on_click=remove /></PersonFields> }
    };
    view! {
        <section class="panel stack">
            <b>"People"</b>
            <For each=move || app.open.background.get().speakers key=|speaker| (speaker.id, speaker.track) children=row />
            <AddField placeholder="Someone's name" action="Add person" on_add=move |name| app.run(SaveSpeaker { meeting_id: app.open.id(), speaker: Speaker { name, ..Speaker::default() } }) />
        </section>
    }
}
