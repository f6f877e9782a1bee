use super::GroupFilter;
use crate::prelude::*;
use crate::time;

const DAY: Timestamp = 86_400_000;

#[component]
pub fn SearchScreen() -> impl IntoView {
    let app = app();
    let [person, kind, days, group] = [(); 4].map(|()| RwSignal::new(String::new()));
    let found = Remote::new(move || Search {
        query: Query {
            text: app.query.get(),
            person: person.get(),
            meeting_type: kind.read().parse().ok(),
            group: group.get(),
            from: days.read().parse::<i64>().ok().map(|days| time::now() - days * DAY),
            until: None,
        },
    });
    let kinds = options(
        [("", "Any type")]
            .into_iter()
            .chain(MeetingType::ALL.iter().map(|kind| (kind.key(), kind.label()))),
        |pair| pair,
    );
    let periods = options(
        [
            ("", "Any time"),
            ("7", "Past week"),
            ("31", "Past month"),
            ("92", "Past three months"),
            ("366", "Past year"),
        ],
        |pair| pair,
    );
    let results = move |hits: Vec<Hit>| {
        match hits.is_empty() {
        true => view! { <Empty icon=icon::LuSearch title="Nothing found" text="Search covers transcripts, notes, insights, briefings and titles. Every word must be in the same line." /> }.into_any(),
        false => hits.chunk_by(|a, b| a.meeting_id == b.meeting_id).map(|hits| view! {
            <section class="panel">
                <div class="row spread hits-title"><b class="one-line">{hits[0].title.clone()}</b><span class="facts">{time::day(hits[0].started_at)}</span></div>
                {hits.iter().map(|hit| hit_row(app, hit.clone())).collect_view()}
            </section>
        }).collect_view().into_any(),
    }
    };
    view! {
        <header class="bar"><h1 class="title">"Search"</h1></header>
        <div class="row wrap filters">
            <input type="text" size="14" aria-label="Person" placeholder="Anyone" bind:value=person />
            <Select label="Type of meeting" options=kinds value=kind on_change=move |key| kind.set(key) />
            <Select label="Date" options=periods value=days on_change=move |key| days.set(key) />
            <GroupFilter chosen=group />
        </div>
        <div class="scroll"><div class="page" role="region" aria-label="Results">{found.view(results)}</div></div>
    }
}

fn hit_row(
    app: App,
    Hit { meeting_id, kind, id, seconds, speaker, snippet, matches, .. }: Hit,
) -> impl IntoView {
    let mut done = 0;
    let marked: Vec<_> = matches.iter().map(|&(start, end)| view! { {snippet[std::mem::replace(&mut done, end)..start].to_owned()}<mark>{snippet[start..end].to_owned()}</mark> }).collect();
    let source = [
        Some(if speaker.is_empty() { type_label(kind.key()) } else { speaker }),
        seconds.map(clock),
    ]
    .into_iter()
    .flatten()
    .collect::<Vec<_>>()
    .join(", ");
    let open = move |_| {
        app.go(Route::Meeting(meeting_id));
        app.open.wanted.set(Some(kind));
        if kind == HitKind::Transcript {
            app.open.reveal(id);
        }
    };
    view! { <button class="hit" on:click=open><small>{source}</small><span dir="auto">{marked}{snippet[done..].to_owned()}</span></button> }
}
