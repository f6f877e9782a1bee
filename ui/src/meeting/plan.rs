//! What the user tells the agents about a meeting: type, context, people, directives, documents.

use super::people::People;
use crate::ipc;
use crate::prelude::*;

pub const DOCUMENT_TYPES: [&str; 4] = ["pdf", "docx", "md", "txt"];

pub fn edit(app: App, change: impl FnOnce(&mut MeetingPlan)) {
    // Changed here too, so that a second edit before the core has answered keeps the first.
    app.open.background.update(|background| change(&mut background.meeting.plan));
    let Meeting { id, plan, .. } = app.open.background.get_untracked().meeting;
    app.amend(EditMeeting { id, plan }, drop);
}

#[component]
pub fn TypePicker() -> impl IntoView {
    let app = app();
    let types = options(MeetingType::ALL.iter().rev(), |kind| (kind.key(), kind.label()));
    let value = Signal::derive(move || app.open.meeting_type().to_string());
    view! { <Select label="Meeting type" options=types value on_change=move |key: String| edit(app, |plan| plan.meeting_type = key.parse().unwrap_or_default()) /> }
}

#[component]
pub fn PlanEditor() -> impl IntoView {
    let app = app();
    let background = app.open.background;
    let context = Signal::derive(move || background.read().meeting.plan.context.clone());
    view! {
        <section class="panel">
            <Setting name="Meeting type" hint="Sets what the agents watch for. Sales and delivery meetings also match your offerings."><TypePicker /></Setting>
            <Setting name="Group" hint="Meetings with the same group can be listed and searched together.">
                <TextField label="Group" placeholder="None" attr:list="groups" value=Signal::derive(move || background.read().meeting.plan.group.clone()) on_change=move |group| edit(app, |plan| plan.group = group) />
                <datalist id="groups">{move || app.groups().into_iter().map(|group| view! { <option value=group></option> }).collect_view()}</datalist>
            </Setting>
            <div class="stack">
                <b>"Context"</b>
                <TextField label="Context" rows=3 placeholder="Who they are, what you want from this meeting, what happened last time" value=context on_change=move |text| edit(app, |plan| plan.context = text) />
            </div>
        </section>
        <People />
        <Directives />
        <Documents />
        <Show when=move || background.read().meeting.status == MeetingStatus::Planned><Overrides /></Show>
    }
}

#[component]
fn Directives() -> impl IntoView {
    let app = app();
    let row = move |directive: Directive| {
        let (meeting_id, id, stored) =
            (app.open.id(), directive.id, StoredValue::new(directive.clone()));
        let remove = move |_| {
            let directive = Directive { id: 0, ..stored.get_value() };
            app.run(RemoveDirective { meeting_id, id });
            app.toast.set(Toast::undoable("Directive removed.", move || {
                app.run(SaveDirective { meeting_id, directive: directive.clone() })
            }));
        };
        let active = Signal::derive(move || {
            app.open.background.read().directives.iter().any(|known| known.id == id && known.active)
        });
        view! {
            <div class="row">
                <Switch label="Follow this directive" on=active on_change=move |active| app.run(SaveDirective { meeting_id, directive: Directive { active, ..stored.get_value() } }) />
                <span class="grow">{directive.text}</span>
                <IconButton icon=icon::LuX label="Remove this directive" on_click=remove />
            </div>
        }
    };
    let add = move |text| {
        app.run(SaveDirective {
            meeting_id: app.open.id(),
            directive: Directive { id: 0, text, active: true },
        })
    };
    view! {
        <section class="panel stack">
            <b>"Directives"</b>
            <For each=move || app.open.background.get().directives key=|directive| directive.id children=row />
            <AddField placeholder="Something to watch for, such as who signs the contract" action="Add directive" on_add=add />
        </section>
    }
}

#[component]
fn Documents() -> impl IntoView {
    let (app, reading, failure) = (app(), RwSignal::new(false), RwSignal::new(None));
    let attach = move |_| {
        let meeting_id = app.open.id();
        failure.set(None);
        spawn_local(async move {
            for path in ipc::pick(&DOCUMENT_TYPES).await {
                reading.try_set(true);
                if let Err(error) = ipc::call(AttachDocument { meeting_id, path }).await {
                    failure.try_set(Some(error));
                }
            }
            reading.try_set(false);
        });
    };
    let row = move |Document { id, name, summary, excerpt }| {
        let question = format!("Remove {name}?");
        let remove = move |_| {
            app.confirmation.set(Confirmation::ask(
                &question,
                "The agents will no longer read it. Your file is not touched.",
                "Remove",
                move || app.run(RemoveDocument { meeting_id: app.open.id(), id }),
            ))
        };
        view! {
            <div class="row top">
                <details class="grow">
                    <summary>{name}{excerpt.then(|| view! { <span class="tag" title="Choose a model for document summaries in Settings, under Agents.">"Opening only"</span> })}</summary>
                    <p class="detail">{summary}</p>
                </details>
                <IconButton icon=icon::LuX label="Remove this document" on_click=remove />
            </div>
        }
    };
    view! {
        <section class="panel stack">
            <div class="row spread"><b>"Documents"</b><Button icon=icon::LuPaperclip label="Attach" on_click=attach /></div>
            <For each=move || app.open.background.get().documents key=|document| document.id children=row />
            <Show when=move || reading.get()><Working text="Reading the document…" /></Show>
            {move || failure.get().map(|error| view! { <Problem error /> })}
        </section>
    }
}

#[component]
fn Overrides() -> impl IntoView {
    let (app, configs) = (app(), Remote::new(|| ListAgents {}));
    let row = move |AgentConfig { agent, enabled, .. }| {
        let on = Signal::derive(move || {
            app.open
                .background
                .read()
                .meeting
                .plan
                .overrides
                .get(&agent)
                .copied()
                .unwrap_or(enabled)
        });
        let switch = move |on: bool| {
            edit(app, |plan| {
                plan.overrides.remove(&agent);
                plan.overrides.extend((on != enabled).then_some((agent, on)));
            })
        };
        view! { <Setting name=agent.name() hint=agent.job()><Switch label=agent.name() on on_change=switch /></Setting> }
    };
    view! { <details class="panel"><summary>"Agents for this meeting"</summary>{configs.view(move |all: Vec<AgentConfig>| all.into_iter().map(row).collect_view())}</details> }
}
