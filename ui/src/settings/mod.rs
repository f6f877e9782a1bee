mod agents;
mod audio;
mod connections;
mod desktop;
mod glossary;
mod knowledge;
mod lenses;
mod local_models;
mod model_picker;
mod privacy;
mod storage;
mod theme;
mod voices;

pub use audio::{DeviceSettings, LanguageSetting, language_options};
pub use connections::ConnectionList;
pub use local_models::LocalModelList;
pub use model_picker::{AskModelPicker, ModelPicker, SettingModelPicker};
pub use privacy::LocalOptions;
pub use theme::apply_theme;

use crate::prelude::*;
use crate::usage::UsageReport;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Page {
    Audio,
    Agents,
    Connections,
    Fit,
    Knowledge,
    Privacy,
    Storage,
    Desktop,
    Usage,
}

pub const PAGES: [(Page, &str); 9] = [
    (Page::Audio, "Audio and transcription"),
    (Page::Agents, "Agents"),
    (Page::Connections, "Connections"),
    (Page::Fit, "Local Fit"),
    (Page::Knowledge, "Knowledge"),
    (Page::Privacy, "Privacy First"),
    (Page::Storage, "Storage"),
    (Page::Desktop, "Desktop"),
    (Page::Usage, "Usage"),
];

#[component]
pub fn SettingsScreen(page: Page) -> impl IntoView {
    let app = app();
    let tabs = PAGES.map(|(each, label)| view! { <Choice class="tab" label chosen={each == page} on_click=move |_| app.go(Route::Settings(each)) /> });
    let content = match page {
        Page::Audio => view! { <audio::AudioPage /> }.into_any(),
        Page::Agents => view! { <agents::AgentsPage /> }.into_any(),
        Page::Connections => view! { <ConnectionList /> }.into_any(),
        Page::Fit => view! { <crate::fit::FitWizard /> }.into_any(),
        Page::Knowledge => view! { <knowledge::KnowledgePage /> }.into_any(),
        Page::Privacy => view! { <privacy::PrivacyPage /> }.into_any(),
        Page::Storage => view! { <storage::StoragePage /> }.into_any(),
        Page::Desktop => view! { <desktop::DesktopPage /> }.into_any(),
        Page::Usage => view! { <UsageReport meeting_id=None /> }.into_any(),
    };
    view! {
        <header class="bar plain"><h1 class="title">"Settings"</h1><theme::ThemePicker /></header>
        <nav class="tabs" aria-label="Settings pages">{tabs}</nav>
        <div class="scroll" tabindex="0"><div class="page">{content}</div></div>
    }
}
