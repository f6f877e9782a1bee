//! Sharing, people and models, which only the host deals with.

use super::{seat, tone};
use crate::prelude::*;
use crate::settings::SettingModelPicker;

#[component]
pub fn ShareDialog(
    hosting: RwSignal<Hosting>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (app, seat) = (app(), seat());
    let (link, share) =
        (Memo::new(move |_| hosting.get().link), move |on| seat.act.run((HostAction::Share(on),)));
    let invitation = move |link: String| {
        let (rows, copied) = (hosting.get_untracked().qr, link.clone());
        let dark = rows.iter().zip(4..).flat_map(|(row, y)| {
            row.iter()
                .zip(4..)
                .filter(|(dark, _)| **dark)
                .map(move |(_, x)| format!("M{x} {y}h1v1h-1z"))
        });
        view! {
            <svg class="qr" role="img" aria-label="The link as a QR code" viewBox=format!("0 0 {0} {0}", rows.len() + 8)><path d={dark.collect::<String>()} /></svg>
            <p><code class="invitation">{link}</code></p>
            <div class="row end"><Button kind="quiet" label="Make a new link" on_click=move |_| share(true) /><Button kind="primary" icon=icon::LuCopy label="Copy link" on_click=move |_| app.copy(copied.clone()) /></div>
        }
    };
    view! {
        <Dialog title="Guests" on_close>
            <div class="row spread"><b>"Let people on this network join"</b><Switch label="Share this review" on=Signal::derive(move || link.read().is_some()) on_change=share /></div>
            <p class="detail">"Anyone with the link sees the whole document and all that is said in the review, and it travels unencrypted. Your insights, notes and audio stay here. Switching off, or a new link, disconnects every guest."</p>
            {move || link.get().map(invitation)}
        </Dialog>
    }
}

#[component]
pub fn PeopleDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (app, seat) = (app(), seat());
    let (people, act) = (
        seat.part(|view| {
            view.participants.iter().filter(|person| !person.gone).cloned().collect::<Vec<_>>()
        }),
        move |action| seat.act.run((action,)),
    );
    let row = move |Participant { id, name, attendance, present, observer, .. }| {
        let targets = people
            .get_untracked()
            .into_iter()
            .filter(|other| matches!(other.attendance, Attendance::Host | Attendance::Guest))
            .map(|other| (other.id.to_string(), other.name));
        let targets: Vec<_> =
            [(String::new(), "Same person as…".to_owned())].into_iter().chain(targets).collect();
        let votes = seat.part(move |view| {
            view.sections
                .iter()
                .filter_map(|section| {
                    Some((
                        section.id,
                        format!(
                            "{}: {}",
                            type_label(section.vote_of(id)?.key()),
                            view.label(section.id)
                        ),
                    ))
                })
                .collect::<Vec<_>>()
        });
        let clear = move |(section, label): (SectionId, String)| view! { <button class="chip" title="Clear this vote" on:click=move |_| act(HostAction::ClearVote { participant: id, section })>{label}" ×"</button> };
        let role = if attendance == Attendance::Unidentified {
            "Speech that has no vote".into()
        } else {
            format!("{}{}", type_label(attendance.key()), if present { "" } else { ", away" })
        };
        let confirm = move |title, text, label, action: HostAction| {
            app.confirmation.set(Confirmation::ask(title, text, label, move || act(action.clone())))
        };
        let merge = move |guest| {
            let text = "The speaker's votes go to the guest. This cannot be undone.";
            confirm("Merge these two?", text, "Merge", HostAction::Merge { speaker: id, guest })
        };
        let send_away = move |_| {
            let text = "They can only come back as a new guest.";
            confirm("Remove this guest?", text, "Remove", HostAction::Remove(id))
        };
        let (switch, remove) = (format!("{name} votes"), format!("Remove {name}"));
        view! {
            <div class="stack">
                <div class="row">
                    <span class=format!("tag {}", tone(id))>{name}</span><small class="grow">{role}</small>
                    {(attendance == Attendance::Speaker).then(|| view! { <Select label="Same person as" options=targets value=String::new() on_change=move |guest: String| guest.parse().into_iter().for_each(merge) /> })}
                    {(attendance == Attendance::Guest).then(|| view! { <IconButton icon=icon::LuUserX label=remove on_click=send_away /> })}
                    {(attendance != Attendance::Unidentified).then(|| view! { <small>"Votes"</small><Switch label=switch on=!observer on_change=move |votes: bool| act(HostAction::SetObserver { participant: id, observer: !votes }) /> })}
                </div>
                <Show when=move || !votes.read().is_empty()><div class="row wrap">{move || votes.get().into_iter().map(clear).collect_view()}</div></Show>
            </div>
        }
    };
    view! { <Dialog title="People" wide=true on_close><div class="panel">{move || people.get().into_iter().map(row).collect_view()}</div></Dialog> }
}

#[component]
pub fn ModelsDialog(
    hosting: RwSignal<Hosting>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let notice =
        |error: Error| view! { <Problem calm={error.code == ErrorCode::SetupRequired} error /> };
    view! { <Dialog title="Review models" on_close><div class="stack"><ReviewModelSettings />{move || hosting.get().notices.into_iter().map(notice).collect_view()}</div></Dialog> }
}

#[component]
pub fn ReviewModelSettings() -> impl IntoView {
    app().refresh_model_choices();
    view! {
        <div class="row spread">"Review model"<SettingModelPicker label="Review model" key="review_model" capability=Capability::Text read=|settings| &settings.review_model /></div>
        <div class="row spread">"Section summaries"<SettingModelPicker label="Model for section summaries" key="review_summary_model" capability=Capability::Text read=|settings| &settings.review_summary_model /></div>
    }
}
