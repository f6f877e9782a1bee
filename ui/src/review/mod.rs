//! Document reviews. The room is one set of components, which the host sees in the window and
//! guests in a browser.

mod cards;
mod chat;
mod document;
mod guest;
mod header;
mod host;
mod host_dialogs;
mod set_up;

pub use guest::GuestPage;
pub use host::ReviewScreen;

use crate::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Tab {
    Chat,
    Document,
    Cards(CardKind),
}

/// One person's place in a room.
#[derive(Clone, Copy)]
struct Seat {
    view: RwSignal<RoomView>,
    me: RwSignal<ParticipantId>,
    tab: RwSignal<Tab>,
    page: RwSignal<usize>,
    /// What is being typed. It stays until the room has it.
    draft: RwSignal<String>,
    sending: RwSignal<Option<GuestFrame>>,
    /// A guest's actions are only ever [`HostAction::Take`].
    act: Callback<(HostAction,)>,
    /// For the host.
    meeting_id: Option<Id>,
}

fn seat() -> Seat {
    expect_context()
}

impl Seat {
    fn new(meeting_id: Option<Id>, act: impl Fn(HostAction) + Send + Sync + 'static) -> Self {
        let seat = Self {
            view: RwSignal::default(),
            me: RwSignal::new(HOST),
            tab: RwSignal::new(Tab::Chat),
            page: RwSignal::new(0),
            draft: RwSignal::default(),
            sending: RwSignal::default(),
            act: act.into(),
            meeting_id,
        };
        provide_context(seat);
        seat
    }

    /// False if events were missed.
    fn receive(self, frame: RoomFrame) -> bool {
        if let RoomEvent::Message { message } = &frame.event
            && matches!(&self.sending.get_untracked(), Some(GuestFrame::Say { client_id, .. }) if message.client_id.as_ref() == Some(client_id))
        {
            self.draft.set(String::new());
            self.sending.set(None);
        }
        self.view.try_update(|view| view.apply(frame)).unwrap_or(true)
    }

    fn part<T: PartialEq + Send + Sync + 'static>(
        self,
        look: impl Fn(&RoomView) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| look(&self.view.read()))
    }

    fn is_host(self) -> bool {
        self.meeting_id.is_some()
    }

    fn is_open(self) -> Memo<bool> {
        self.part(|view| matches!(view.state, RoomState::Live | RoomState::Paused))
    }

    fn send(self, frame: GuestFrame) {
        self.act.run((HostAction::Take(frame),));
    }

    fn show_page(self, page: usize) {
        self.page.set(page);
        self.tab.set(Tab::Document);
    }
}

fn tone(participant: ParticipantId) -> String {
    format!("voice-{}", participant % 6)
}

/// `children` are the controls at the end of the header.
#[component]
fn Room(children: Children) -> impl IntoView {
    let seat = seat();
    let tab = move |each: Tab| {
        let label = seat.part(move |view| match each {
            Tab::Cards(kind) => {
                format!("{}s {}", type_label(kind.key()), view.ledger.standing(kind).len())
            }
            _ => format!("{each:?}"),
        });
        view! { <Choice class="tab" label chosen=Signal::derive(move || seat.tab.get() == each) on_click=move |_| seat.tab.set(each) /> }
    };
    let shown = Memo::new(move |_| seat.tab.get());
    let content = move || match shown.get() {
        Tab::Chat => view! { <chat::RoomChat /> }.into_any(),
        Tab::Document => view! { <document::DocumentTab /> }.into_any(),
        Tab::Cards(kind) => view! { <cards::Cards kind /> }.into_any(),
    };
    view! {
        <header::RoomHeader>{children()}</header::RoomHeader>
        <nav class="tabs" aria-label="Parts of the review">{[Tab::Chat, Tab::Document].into_iter().chain(CardKind::ALL.iter().copied().map(Tab::Cards)).map(tab).collect_view()}</nav>
        <div class="after">{content}</div>
    }
}
