//! Questions about one finished meeting, or several.

use crate::prelude::*;
use crate::settings::AskModelPicker;
use crate::{ipc, time};

const MOST_MEETINGS: usize = 20;

/// Each question with its answer.
pub type Conversation = RwSignal<Vec<(String, ChatReply)>>;

#[component]
pub fn ChatPane(
    #[prop(into)] meeting_ids: Signal<Vec<Id>>,
    conversation: Conversation,
) -> impl IntoView {
    let (app, draft, waiting) = (app(), RwSignal::new(String::new()), RwSignal::new(false));
    let send = move || {
        let (question, earlier) = (draft.get_untracked(), conversation.get_untracked());
        let turns = earlier.into_iter().flat_map(|(question, reply)| {
            [Message::user(question), Message::assistant(reply.text)]
        });
        let request = Chat {
            meeting_ids: meeting_ids.get_untracked(),
            messages: turns.chain([Message::user(&question)]).collect(),
        };
        waiting.set(true);
        spawn_local(async move {
            match ipc::call(request).await {
                Ok(reply) => {
                    conversation.try_update(|turns| turns.push((question, reply)));
                    draft.try_set(String::new());
                }
                Err(error) => app.complain(&error),
            }
            waiting.try_set(false);
        });
    };
    let turn = move |index: usize| {
        let (question, reply) = conversation.read_untracked()[index].clone();
        let source = move |(meeting_id, evidence): (Id, Evidence)| {
            view! {
                <button class="quote" on:click=move |_| {
                    app.go(Route::Meeting(meeting_id));
                    app.open.reveal(evidence.id);
                }>{evidence.quote.clone()}</button>
            }
        };
        view! {
            <p class="question">{question}</p>
            <div class="answer"><Markdown text=reply.text />{reply.quotes.into_iter().map(source).collect_view()}</div>
        }
        .into_any()
    };
    let turns = Memo::new(move |_| (0..conversation.read().len()).collect());
    view! {
        <VirtualList class="conversation" label="Conversation" keys=turns row_height=160.0 row=turn follow=true>
            <Show when=move || conversation.read().is_empty()>
                <Empty icon=icon::LuMessagesSquare title="Ask anything about it" text="What did they commit to? Where do we disagree? Every quote in an answer is checked against the transcript." />
            </Show>
        </VirtualList>
        <Composer draft waiting placeholder="Ask a question" on_send=send><AskModelPicker /></Composer>
    }
}

#[component]
pub fn ChatAcrossMeetings() -> impl IntoView {
    let app = app();
    let finished = Memo::new(move |_| {
        app.meetings
            .read()
            .iter()
            .filter(|meeting| meeting.status == MeetingStatus::Completed)
            .map(|meeting| meeting.id)
            .collect::<Vec<_>>()
    });
    let chosen = RwSignal::new(finished.get_untracked().into_iter().take(5).collect::<Vec<_>>());
    let row = move |id: Id| {
        let meeting = untrack(|| app.meeting(id));
        let is_chosen = move || chosen.read().contains(&id);
        view! {
            <label class="check">
                <input type="checkbox" prop:checked=is_chosen disabled=move || { !is_chosen() && chosen.read().len() >= MOST_MEETINGS } on:change=move |_| chosen.update(|ids| toggle(ids, id)) />
                <span><span class="one-line">{meeting.plan.title}</span><small>{time::day(meeting.started_at)}</small></span>
            </label>
        }
        .into_any()
    };
    view! {
        <header class="bar"><h1 class="title">"Ask your meetings"</h1></header>
        <div class="columns across">
            <section class="column"><ChatPane meeting_ids=chosen conversation=RwSignal::default() /></section>
            <section class="column">
                <h2 class="eyebrow">{move || format!("{} chosen, of at most {MOST_MEETINGS}", chosen.read().len())}</h2>
                <VirtualList class="padded" label="Meetings to ask about" keys=finished row_height=52.0 row>
                    <Show when=move || finished.read().is_empty()><p class="hint">"Record a meeting first."</p></Show>
                </VirtualList>
            </section>
        </div>
    }
}
