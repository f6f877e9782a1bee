//! The window's frame: sidebar, the screen for the route, and what floats above both.

use crate::prelude::*;
use crate::{chat, first_run, home, library, meeting, palette, settings, sidebar, strip};

#[component]
pub fn Shell() -> impl IntoView {
    let app = App::start();
    settings::apply_theme(None);
    // The command line may have added meetings meanwhile.
    window_event_listener(leptos::ev::focus, move |_| {
        app.run_then(ListMeetings {}, move |meetings| app.meetings.set(meetings))
    });
    // A call may also begin from the tray, the strip or the shortcut.
    let live = Memo::new(move |_| app.call.read().as_ref().map(|call| call.meeting_id));
    Effect::new(move || {
        if let Some(id) = live.get().filter(|id| app.route.get_untracked() != Route::Meeting(*id)) {
            app.go(Route::Meeting(id));
        }
    });
    let first_run_done = Memo::new(move |_| app.settings.read().first_run_done);
    let route = Memo::new(move |_| app.route.get());
    let screen = move || match route.get() {
        Route::Home => view! { <home::Home /> }.into_any(),
        Route::Meeting(id) => view! { <meeting::MeetingScreen id /> }.into_any(),
        Route::Search => view! { <library::SearchScreen /> }.into_any(),
        Route::Actions => view! { <library::ActionList /> }.into_any(),
        Route::Chat => view! { <chat::ChatAcrossMeetings /> }.into_any(),
        Route::Settings(page) => view! { <settings::SettingsScreen page /> }.into_any(),
    };
    let content = move || {
        match app.ready.get() {
        None => ().into_any(),
        Some(Err(error)) => view! { <main><Empty icon=icon::LuTriangleAlert title="Sotto could not open your library" text=error.to_string() /></main> }.into_any(),
        Some(Ok(())) if !first_run_done.get() => view! { <first_run::FirstRun /> }.into_any(),
        Some(Ok(())) => view! {
            <sidebar::Sidebar />
            <main><strip::Offer />{screen}</main>
                <palette::Palette />
        }
        .into_any(),
    }
    };
    view! {
        {content}
        <library::DropZone />
        <Overlays />
    }
}
