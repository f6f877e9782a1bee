//! A review in the host's window.

use super::host_dialogs::{ModelsDialog, PeopleDialog, ShareDialog};
use super::set_up::SetUp;
use super::{Room, Seat};
use crate::ipc;
use crate::meeting::{DeleteButton, save_export};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Panel {
    Share,
    People,
    Models,
}

/// `on_leave` turns to the call that is recorded beside the review.
#[component]
pub fn ReviewScreen(meeting_id: Id, #[prop(into)] on_leave: Callback<()>) -> impl IntoView {
    let (app, hosting, panel) = (app(), RwSignal::new(Hosting::default()), RwSignal::new(None));
    let (seat, loaded) = (
        Seat::new(Some(meeting_id), move |action| app.run(ActInRoom { meeting_id, action })),
        RwSignal::new(None),
    );
    let load = move || {
        spawn_local(async move {
            let reply = ipc::call(GetRoom { meeting_id })
                .await
                .map(|(view, now)| drop((seat.view.try_set(view), hosting.try_set(now))));
            loaded.try_set(Some(reply));
        })
    };
    load();
    app.listen(move |event| match event {
        Event::Room { meeting_id: id, frame }
            if *id == meeting_id && !seat.receive((**frame).clone()) =>
        {
            load()
        }
        Event::Hosting { meeting_id: id, hosting: now } if *id == meeting_id => {
            hosting.set(now.clone())
        }
        _ => {}
    });
    let (state, act) = (seat.part(|view| view.state), move |action| seat.act.run((action,)));
    let recording = Memo::new(move |_| {
        app.call
            .read()
            .as_ref()
            .filter(|call| call.meeting_id == meeting_id)
            .map(|call| call.health.degraded())
    });
    let share = move || view! { <Button icon=icon::LuQrCode label=Signal::derive(move || if hosting.read().link.is_some() { "Shared" } else { "Share" }.to_owned()) on_click=move |_| panel.set(Some(Panel::Share)) /> };
    let stop = move |_| {
        app.confirmation.set(Confirmation::ask(
            "End the review?",
            "Messages and votes close for good. A recording goes on until you end the call.",
            "End it",
            move || act(HostAction::Stop),
        ))
    };
    let controls = move || {
        view! {
            <Show when=move || app.open.background.read().meeting.has_audio>
                {move || {
                let (kind, icon, label) = match recording.get() {
                    Some(true) => ("live", icon::LuTriangleAlert, "Recording"),
                    Some(false) => ("live", icon::LuMic, "Recording"),
                    None => ("quiet", icon::LuAudioLines, "The call"),
                };
                view! { <Button kind icon label on_click=move |_| on_leave.run(()) /> }
            }}
        </Show>
            <span class="row" class:troubled=move || hosting.read().notices.iter().any(|notice| notice.code != ErrorCode::SetupRequired)><IconButton icon=icon::LuSparkles label="Review models" on_click=move |_| panel.set(Some(Panel::Models)) /></span>
            <IconButton icon=icon::LuUsers label="People" on_click=move |_| panel.set(Some(Panel::People)) />
            <IconButton icon=icon::LuFileDown label="Save the record" on_click=move |_| spawn_local(save_export(app, ExportFormat::Pdf)) />
            {move || match state.get() {
                RoomState::Ended => view! { <DeleteButton />{share} }.into_any(),
                state => view! {
                    <IconButton icon=icon::LuPause label="Pause the review" pressed={state == RoomState::Paused} on_click=move |_| act(if state == RoomState::Paused { HostAction::Resume } else { HostAction::Pause }) />
                    {share}<Button kind="danger" label="End review" on_click=stop />
                }.into_any(),
            }}
        }
    };
    let (phase, close) = (
        Memo::new(move |_| {
            loaded.get().map(|reply: Result<()>| reply.map(|()| state.get() == RoomState::Setup))
        }),
        move || panel.set(None),
    );
    view! {
        {move || match phase.get() {
            None => view! { <div class="empty"><Working text="Opening…" /></div> }.into_any(),
            Some(Err(error)) => view! { <Empty icon=icon::LuTriangleAlert title="This review could not be opened" text=error.to_string() /> }.into_any(),
            Some(Ok(true)) => view! { <SetUp><DeleteButton />{share}</SetUp> }.into_any(),
            Some(Ok(false)) => view! { <Room>{controls}</Room> }.into_any(),
        }}
        {move || panel.get().map(|panel| match panel {
            Panel::Share => view! { <ShareDialog hosting on_close=close /> }.into_any(),
            Panel::People => view! { <PeopleDialog on_close=close /> }.into_any(),
            Panel::Models => view! { <ModelsDialog hosting on_close=close /> }.into_any(),
        })}
    }
}
