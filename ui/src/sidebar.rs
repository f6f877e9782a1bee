//! Start, and the library of meetings by day.

use crate::prelude::*;
use crate::settings::Page;
use crate::time;

#[component]
pub fn Sidebar() -> impl IntoView {
    let (app, group) = (app(), RwSignal::new(String::new()));
    // Each meeting's id, and whether it is the first of its day.
    let rows = Memo::new(move |_| {
        let (meetings, wanted, mut last_day) = (app.meetings.read(), group.read(), None);
        let shown =
            meetings.iter().filter(|meeting| wanted.is_empty() || meeting.plan.group == *wanted);
        let row = |meeting: &Meeting| {
            let day = Some(time::day_number(meeting.started_at));
            (meeting.id, std::mem::replace(&mut last_day, day) != day)
        };
        shown.map(row).collect::<Vec<_>>()
    });
    let live_id = Memo::new(move |_| app.call.read().as_ref().map(|call| call.meeting_id));
    let start = move || {
        match live_id.get() {
        None => view! { <Button kind="primary large" icon=icon::LuMic label="Start" on_click=move |_| app.start_call(None) /> }.into_any(),
        Some(id) => view! {
            <button class="button large live" title="Back to the call" on:click=move |_| app.go(Route::Meeting(id))>
                <span class="dot"></span>
                {move || clock(app.seconds.get() as f64)}
            </button>
        }
        .into_any(),
    }
    };
    let search = move |event| {
        let text = event_target_value(&event);
        app.go(if text.trim().is_empty() { Route::Home } else { Route::Search });
        app.query.set(text);
    };
    let private = move || app.settings.read().privacy_first;
    let link = move |route: Route, icon, label: &'static str| {
        let current = move || {
            matches!(
                (app.route.get(), route),
                (Route::Chat, Route::Chat)
                    | (Route::Actions, Route::Actions)
                    | (Route::Settings(_), Route::Settings(_))
            )
        };
        view! { <button class="nav" aria-current=move || current().then_some("page") on:click=move |_| app.go(route)><Icon icon />{label}</button> }
    };
    view! {
        <nav class="sidebar" aria-label="Library">
            <button class="brand" aria-label="Sotto: home" on:click=move |_| app.go(Route::Home)><img src="icon.svg" alt="" />"Sotto"</button>
            <div class="row start">
                {start}
                <IconButton kind="outlined large" icon=icon::LuCalendarPlus label="Prepare a meeting" on_click=move |_| app.plan_meeting() />
            </div>
            <input type="search" placeholder="Search" aria-label="Search all meetings" prop:value=app.query on:input=search />
            <crate::library::GroupFilter chosen=group />
            <VirtualList class="meetings" label="Meetings" keys=rows row_height=56.0 row=|(id, opens_day)| view! { <MeetingRow id opens_day /> }.into_any()>
                <Show when=move || rows.read().is_empty()><p class="hint">"Your meetings will be listed here."</p></Show>
            </VirtualList>
            <button class="nav" on:click=move |_| app.pick_and_import()><Icon icon=icon::LuUpload />"Import"</button>
            <button class="nav" on:click=move |_| app.pick_and_review()><Icon icon=icon::LuFileCheck />"Review a document"</button>
            {link(Route::Actions, icon::LuListChecks, "Open actions")}
            {link(Route::Chat, icon::LuMessagesSquare, "Ask your meetings")}
            {link(Route::Settings(Page::Audio), icon::LuSettings, "Settings")}
            <button class="nav privacy" class:on=private on:click=move |_| app.go(Route::Settings(Page::Privacy))>
                {move || view! { <Icon icon=if private() { icon::LuShieldCheck } else { icon::LuShieldOff } /> }}
                {move || if private() { "Privacy First is on" } else { "Privacy First is off" }}
            </button>
        </nav>
    }
}

#[component]
fn MeetingRow(id: Id, opens_day: bool) -> impl IntoView {
    let app = app();
    let meeting = Memo::new(move |_| app.meeting(id));
    let detail = move || {
        let meeting = meeting.read();
        let state = match meeting.status {
            MeetingStatus::Planned | MeetingStatus::Completed if meeting.is_review => {
                "Review".into()
            }
            MeetingStatus::Planned => "Prepared".into(),
            MeetingStatus::Recording => "Recording".into(),
            _ if let Some(job) = app.job(id) => job
                .percent
                .map_or("Finishing…".into(), |percent| format!("{}, {percent}%", job.stage)),
            _ if meeting.seconds < 60.0 => format!("{:.0} s", meeting.seconds),
            _ => format!("{:.0} min", meeting.seconds / 60.0),
        };
        format!("{} · {state}", time::time_of_day(meeting.started_at))
    };
    view! {
        {opens_day.then(|| view! { <h2 class="eyebrow">{move || time::day(meeting.read().started_at)}</h2> })}
        <button class="nav meeting" aria-current=move || (app.route.get() == Route::Meeting(id)).then_some("page") on:click=move |_| app.go(Route::Meeting(id))>
            <span class="one-line">{move || meeting.read().plan.title.clone()}</span>
            <small>{detail}</small>
        </button>
    }
}
