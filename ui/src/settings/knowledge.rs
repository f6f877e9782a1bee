//! Offerings, collections and files for the Opportunity Specialist.

use crate::ipc;
use crate::meeting::DOCUMENT_TYPES;
use crate::prelude::*;

type Sources = Remote<Vec<KnowledgeSource>>;

#[component]
pub fn KnowledgePage() -> impl IntoView {
    let (all, kind): (Sources, _) =
        (Remote::new(|| ListKnowledge {}), RwSignal::new(SourceKind::Collection));
    let save = all.changer();
    let ids = move || {
        all.with(|all| Some(all.iter().map(|source| source.id).collect::<Vec<_>>()))
            .unwrap_or_default()
    };
    let kinds = options(
        [(SourceKind::Collection, "Records"), (SourceKind::Files, "Files")],
        |(kind, label)| (kind.key(), label),
    );
    view! {
        <p class="lead">"In sales and delivery meetings, opportunities are matched against what you list here. Choose which sources are read under Agents."</p>
        {all.status()}
        <For each=ids key=|id| *id children=move |id| view! { <SourcePanel id all /> } />
        <div class="row fields">
            <Select label="Kind of source" options=kinds value=Signal::derive(move || kind.get().to_string()) on_change=move |key: String| kind.set(key.parse().unwrap_or(SourceKind::Collection)) />
            <AddField placeholder="A name for a new source, such as Case studies" action="Add source" on_add=move |name| save(SaveSource { source: KnowledgeSource::new(name, kind.get_untracked()) }) />
        </div>
    }
}

#[component]
fn SourcePanel(id: Id, all: Sources) -> impl IntoView {
    let (app, editing) = (app(), RwSignal::new(None));
    let source = Memo::new(move |_| {
        all.with(|all| all.iter().find(|source| source.id == id).cloned())
            .unwrap_or(KnowledgeSource::new(String::new(), SourceKind::Collection))
    });
    let (KnowledgeSource { name, kind, .. }, save_source, remove_source) =
        (source.get_untracked(), all.changer(), all.changer());
    let (save_record, remove_record) = (all.changer(), all.changer());
    let settings = move || KnowledgeSource { records: Vec::new(), ..source.get_untracked() };
    let import = move |_| {
        spawn_local(async move {
            for path in ipc::pick(if kind == SourceKind::Files {
                &DOCUMENT_TYPES
            } else {
                &["csv", "tsv", "txt", "xlsx"]
            })
            .await
            {
                app.run_then(
                    ImportKnowledge { source_id: id, path },
                    move |Imported { added, updated }| {
                        app.tell(format!("{added} added, {updated} updated."));
                        all.reload();
                    },
                );
            }
        });
    };
    let remove = move |_| {
        app.confirmation.set(Confirmation::ask(
            "Delete this source?",
            "All of its entries go with it.",
            "Delete",
            move || remove_source(RemoveSource { id }),
        ))
    };
    let row = move |record_id: Id| {
        let record = Memo::new(move |_| {
            source
                .read()
                .records
                .iter()
                .find(|record| record.id == record_id)
                .cloned()
                .unwrap_or_default()
        });
        let remove = move |_| {
            let record = KnowledgeRecord { id: 0, ..record.get_untracked() };
            remove_record(RemoveRecord { id: record_id });
            app.toast.set(Toast::undoable("Entry deleted.", move || {
                save_record(SaveRecord { source_id: id, record: record.clone() })
            }));
        };
        view! {
            <div class="row record">
                <Switch label="Use this entry" on=Signal::derive(move || record.read().active) on_change=move |active| save_record(SaveRecord { source_id: id, record: KnowledgeRecord { active, ..record.get_untracked() } }) />
                <span class="grow"><b class="one-line">{move || record.get().title}</b><small class="one-line">{move || record.read().body.chars().take(200).collect::<String>()}</small></span>
                <IconButton icon=icon::LuPencil label="Edit" on_click=move |_| editing.set(Some(record.get_untracked())) />
                <IconButton icon=icon::LuTrash2 label="Delete" on_click=remove />
            </div>
        }
        .into_any()
    };
    let ids = Memo::new(move |_| {
        source.read().records.iter().map(|record| record.id).collect::<Vec<_>>()
    });
    let empty = match kind {
        SourceKind::Offerings => {
            "Add what you sell, or import a CSV or XLSX sheet with columns such as Product name, Description, Vendor, Category and Use cases."
        }
        SourceKind::Collection => {
            "Add records, or import a CSV or XLSX sheet with Title and Body columns."
        }
        SourceKind::Files => {
            "Import PDF, DOCX, Markdown or text files. They are read on this device."
        }
    };
    let editor = move |record| {
        view! {
            <RecordEditor record kind on_close=move || editing.set(None) on_save=move |record| {
                save_record(SaveRecord { source_id: id, record });
                editing.set(None);
            } />
        }
    };
    view! {
        <section class="panel">
            <Setting name=name.clone() hint=Signal::derive(move || counted(ids.read().len(), if kind == SourceKind::Files { "file" } else { "item" }))>
                {(kind != SourceKind::Files).then(|| view! { <Button icon=icon::LuPlus label="Add" on_click=move |_| editing.set(Some(KnowledgeRecord { active: true, ..Default::default() })) /> })}
                <Button icon=icon::LuUpload label="Import" on_click=import />
                {(id != CATALOGUE).then(|| view! { <IconButton icon=icon::LuTrash2 label="Delete this source" on_click=remove /> })}
                <Switch label=format!("Use {name}") on=Signal::derive(move || source.read().active) on_change=move |active| save_source(SaveSource { source: KnowledgeSource { active, ..settings() } }) />
            </Setting>
            <VirtualList class="records" label="Entries" keys=ids row_height=52.0 row>
                <Show when=move || ids.read().is_empty()><p class="hint">{empty}</p></Show>
            </VirtualList>
            <details>
                <summary>"Fine-tune"</summary>
                <Setting name="Reading limit" hint="How many characters of this source the specialist reads.">
                    <TextField label="Reading limit" attr:size="8" value=Signal::derive(move || source.read().limit.to_string())
                        on_change=move |limit: String| save_source(SaveSource { source: KnowledgeSource { limit: limit.replace([',', ' ', '.'], "").parse().unwrap_or(0), ..settings() } }) />
                </Setting>
            </details>
        </section>
        {move || editing.get().map(editor)}
    }
}

#[component]
fn RecordEditor(
    record: KnowledgeRecord,
    kind: SourceKind,
    #[prop(into)] on_save: Callback<(KnowledgeRecord,)>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    type Part = fn(&mut KnowledgeRecord) -> &mut String;
    let record = RwSignal::new(record);
    let field = move |(label, part): (&'static str, Part)| {
        let (value, typed) = (part(&mut record.get_untracked()).clone(), move |event| {
            *part(&mut record.write()) = event_target_value(&event)
        });
        let control = match label {
            "Description" => {
                view! { <textarea rows="5" prop:value=value on:input=typed></textarea> }.into_any()
            }
            _ => view! { <input type="text" prop:value=value on:input=typed /> }.into_any(),
        };
        view! { <label class="field">{label}{control}</label> }
    };
    let basics: [(_, Part); 2] = [("Name", |r| &mut r.title), ("Description", |r| &mut r.body)];
    let details: [(_, Part); 6] = [
        ("Vendor", |r| &mut r.vendor),
        ("Category", |r| &mut r.category),
        ("Subcategory", |r| &mut r.subcategory),
        ("Use cases", |r| &mut r.use_cases),
        ("Note", |r| &mut r.note),
        ("Tags", |r| &mut r.tags),
    ];
    view! {
        <Dialog title=if kind == SourceKind::Offerings { "Offering" } else { "Entry" } wide=true on_close>
            {basics.map(field)}
            {(kind == SourceKind::Offerings).then(|| view! { <div class="grid">{details.map(field)}</div> })}
            <div class="row end"><Button kind="primary" label="Save" disabled=move || record.read().title.trim().is_empty() on_click=move |_| on_save.run((record.get_untracked(),)) /></div>
        </Dialog>
    }
}
