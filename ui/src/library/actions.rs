use super::GroupFilter;
use crate::prelude::*;
use crate::time;

#[component]
pub fn ActionList() -> impl IntoView {
    let (app, all, group) = (app(), Remote::new(|| ListActions {}), RwSignal::new(String::new()));
    let keys = Memo::new(move |_| {
        let (meetings, group) = (app.meetings.read(), group.read());
        let in_group: std::collections::HashSet<_> = meetings
            .iter()
            .filter(|meeting| group.is_empty() || meeting.plan.group == *group)
            .map(|meeting| meeting.id)
            .collect();
        all.with(|all| {
            Some(
                all.iter()
                    .filter(|action| in_group.contains(&action.meeting_id))
                    .map(|action| (action.meeting_id, action.source, action.text.clone()))
                    .collect::<Vec<_>>(),
            )
        })
        .unwrap_or_default()
    });
    // An action is known by its place in a briefing, which a new one changes.
    app.listen(move |event| {
        if matches!(event, Event::SynthesisUpdated { .. }) {
            all.reload()
        }
    });
    let mark = all.changer();
    let row = move |(meeting_id, source, _): (Id, ActionSource, String)| {
        let action = untrack(|| {
            all.with(|all| {
                all.iter()
                    .find(|action| (action.meeting_id, action.source) == (meeting_id, source))
                    .cloned()
            })
        });
        let (Some(Action { text, owner, .. }), meeting) =
            (action, untrack(|| app.meeting(meeting_id)))
        else {
            return ().into_any();
        };
        let complete = move |_| {
            mark(MarkAction { meeting_id, source, done: true });
            app.toast.set(Toast::undoable("Marked as done.", move || {
                mark(MarkAction { meeting_id, source, done: false })
            }));
        };
        view! {
            <div class="row action">
                <IconButton icon=icon::LuCircle label=format!("Mark as done: {text}") on_click=complete />
                <button class="grow" on:click=move |_| app.go(Route::Meeting(meeting_id))><b dir="auto">{text}</b><small class="one-line">{format!("{} · {}", meeting.plan.title, time::day(meeting.started_at))}</small></button>
                {(!owner.is_empty()).then(|| view! { <span class="tag">{owner}</span> })}
            </div>
        }.into_any()
    };
    view! {
        <header class="bar ruled"><h1 class="title">"Open actions"</h1><GroupFilter chosen=group /></header>
        <div class="after">
            <VirtualList class="cards actions" label="Open actions" keys row_height=60.0 row>
                {all.status()}
                <Show when=move || all.get().is_some() && keys.read().is_empty()><Empty icon=icon::LuListChecks title="Nothing is open" text="Action items from every meeting's briefing gather here." /></Show>
            </VirtualList>
        </div>
    }
}
