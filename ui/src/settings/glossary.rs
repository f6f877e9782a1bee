use crate::ipc;
use crate::prelude::*;

#[component]
pub fn Glossary() -> impl IntoView {
    let app = app();
    let import = move |_| {
        spawn_local(async move {
            for path in ipc::pick(&["txt", "csv", "tsv", "xlsx"]).await {
                app.run_then(ImportGlossary { path }, move |added| {
                    app.tell(format!("{} added.", counted(added, "term")))
                });
            }
        })
    };
    view! {
        <section class="panel stack">
            <div class="row spread"><div><b>"Glossary"</b><p class="detail">"Names and jargon that transcripts and agents should get right."</p></div><Button icon=icon::LuUpload label="Import" on_click=import /></div>
            <TextField label="Glossary" rows=3 placeholder="Separate them with commas or new lines" value=Signal::derive(move || app.settings.read().glossary.replace('\n', ", ")) on_change=move |terms: String| app.set("glossary", terms) />
        </section>
    }
}
