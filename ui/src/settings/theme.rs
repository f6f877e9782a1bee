use crate::ipc;
use crate::prelude::*;

/// Applies the stored theme, after storing `chosen` if it is given.
pub fn apply_theme(chosen: Option<String>) {
    spawn_local(async move {
        if let (Some(theme), Some(root)) =
            (ipc::preference("theme", chosen).await, document().document_element())
        {
            let _ = root.set_attribute("data-theme", &theme);
        }
    });
}

#[component]
pub fn ThemePicker() -> impl IntoView {
    let value = document()
        .document_element()
        .and_then(|root| root.get_attribute("data-theme"))
        .unwrap_or("system".into());
    let themes =
        options([("system", "System theme"), ("light", "Light"), ("dark", "Dark")], |pair| pair);
    view! { <Select label="Theme" options=themes value on_change=|theme| apply_theme(Some(theme)) /> }
}
