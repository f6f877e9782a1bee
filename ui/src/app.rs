//! What the whole window shares, kept current by the core's events.

use wasm_bindgen::JsCast;

use crate::ipc;
use crate::meeting::OpenMeeting;
use crate::prelude::*;
use crate::settings::Page;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Route {
    Home,
    Meeting(Id),
    Chat,
    Search,
    Actions,
    Settings(Page),
}

#[derive(Clone, Copy)]
pub struct App {
    /// None until the core has answered.
    pub ready: RwSignal<Option<Result<()>>>,
    pub route: RwSignal<Route>,
    live: RwSignal<Snapshot>,
    pub settings: Memo<Settings>,
    pub local_models: Memo<Vec<LocalModel>>,
    pub call: Memo<Option<Call>>,
    pub agents: Memo<CrewActivity>,
    pub captions: Memo<PerTrack<String>>,
    pub seconds: Memo<u64>,
    pub jobs: Memo<Vec<(Id, Progress)>>,
    pub fit: Memo<Option<Progress>>,
    pub playback: Memo<Option<Playback>>,
    pub offer: Memo<Option<String>>,
    /// What is in the search box.
    pub query: RwSignal<String>,
    pub levels: RwSignal<PerTrack<f32>>,
    pub meetings: RwSignal<Vec<Meeting>>,
    pub model_choices: RwSignal<Vec<ModelChoice>>,
    pub open: OpenMeeting,
    pub toast: RwSignal<Option<Toast>>,
    pub confirmation: RwSignal<Option<Confirmation>>,
    /// How many are open, one above the other.
    pub dialogs: RwSignal<usize>,
    /// Events that arrive while a snapshot is on its way, to be applied after it.
    held: StoredValue<Option<Vec<Envelope>>>,
    listeners: StoredValue<Vec<Listener>>,
    sample_is_starting: StoredValue<bool>,
}

type Listener = std::sync::Arc<dyn Fn(&Event) + Send + Sync>;

pub fn app() -> App {
    expect_context()
}

/// A field saves its text when it is left, but not when it is taken off the screen.
fn leave_field() {
    let field = document().query_selector("main :is(input, textarea):focus").ok().flatten();
    field.inspect(|field| drop(field.unchecked_ref::<web_sys::HtmlElement>().blur()));
}

impl App {
    pub fn start() -> Self {
        let live = RwSignal::new(Snapshot::default());
        let app = Self {
            ready: RwSignal::new(None),
            route: RwSignal::new(Route::Home),
            live,
            settings: Memo::new(move |_| live.read().settings.clone()),
            local_models: Memo::new(move |_| live.read().models.clone()),
            call: Memo::new(move |_| live.read().call.clone()),
            agents: Memo::new(move |_| live.read().agents.clone()),
            captions: Memo::new(move |_| live.read().captions.clone()),
            seconds: Memo::new(move |_| live.read().seconds as u64),
            jobs: Memo::new(move |_| live.read().jobs.clone()),
            fit: Memo::new(move |_| live.read().fit.clone()),
            playback: Memo::new(move |_| live.read().playback),
            offer: Memo::new(move |_| live.read().offer.clone()),
            query: RwSignal::default(),
            levels: RwSignal::default(),
            meetings: RwSignal::default(),
            model_choices: RwSignal::default(),
            open: OpenMeeting::new(),
            toast: RwSignal::default(),
            confirmation: RwSignal::default(),
            dialogs: RwSignal::default(),
            held: StoredValue::new(Some(Vec::new())),
            listeners: StoredValue::default(),
            sample_is_starting: StoredValue::default(),
        };
        provide_context(app);
        spawn_local(async move {
            ipc::on_event(move |envelope| app.receive(envelope)).await;
            let synced = app.sync().await;

            app.live.read_untracked().recovery.iter().for_each(|notice| app.complain(notice));
            app.ready.set(Some(synced));
            // For the benchmark of launching.
            request_animation_frame(|| {
                drop(window().performance().map(|clock| clock.mark("library")))
            });
        });
        app
    }

    async fn sync(self) -> Result<()> {
        self.live.set(ipc::call(GetSnapshot {}).await?);
        self.meetings.set(ipc::call(ListMeetings {}).await?);
        let held = self.held.write_value().take();
        held.into_iter().flatten().for_each(|envelope| self.receive(envelope));
        Ok(())
    }

    fn receive(self, envelope: Envelope) {
        if let Some(held) = &mut *self.held.write_value() {
            return held.push(envelope);
        }
        let (Envelope { seq, event }, expected) = (envelope, self.live.read_untracked().seq + 1);
        if seq > expected {
            self.held.set_value(Some(Vec::new()));
            return spawn_local(async move {
                let _ = self.sync().await;
                self.go(self.route.get_untracked());
            });
        } else if seq == expected {
            let in_call = self.live.read_untracked().call.is_some();
            match &event {
                Event::CallChanged { call: None } => leave_field(),
                // Calls also begin from the tray and the shortcut.
                Event::CallChanged { .. } if !in_call => self.remind_of_consent(),
                _ => {}
            }
            self.live.update(|live| {
                live.seq = seq;
                live.apply(&event);
            });
        }
        match &event {
            Event::Levels { levels, .. } => self.levels.set(*levels),
            Event::MeetingChanged { background } => self.meetings.update(|meetings| {
                meetings.retain(|meeting| meeting.id != background.meeting.id);
                meetings.push(background.meeting.clone());
                meetings.sort_by_key(|meeting| std::cmp::Reverse((meeting.started_at, meeting.id)));
            }),
            Event::JobFailed { error } => self.complain(error),
            Event::LibraryReplaced => {
                self.run_then(ListMeetings {}, move |meetings| self.meetings.set(meetings))
            }
            Event::MeetingDeleted { meeting_id } => {
                self.meetings.write().retain(|meeting| meeting.id != *meeting_id);
                if self.route.get_untracked() == Route::Meeting(*meeting_id) {
                    self.go(Route::Home);
                }
            }
            _ => {}
        }
        self.listeners.get_value().iter().for_each(|listener| listener(&event));
        self.open.apply(event);
    }

    /// Passes on every event for as long as the component that asks is on screen.
    pub fn listen(self, listener: impl Fn(&Event) + Send + Sync + 'static) {
        let listener: Listener = std::sync::Arc::new(listener);
        self.listeners.write_value().push(listener.clone());
        on_cleanup(move || {
            self.listeners.write_value().retain(|other| !std::sync::Arc::ptr_eq(other, &listener))
        });
    }

    pub fn go(self, route: Route) {
        if route != self.route.get_untracked() {
            leave_field();
            self.confirmation.set(None);
        }
        if let Route::Meeting(id) = route {
            self.open.revealed.set(None);
            self.open.wanted.set(None);
            self.open.load(id);
        }
        self.route.set(route);
    }

    /// Sends a command; a failure is shown and `then` is not called.
    pub fn run_then<R: Request + 'static>(self, request: R, then: impl FnOnce(R::Reply) + 'static) {
        spawn_local(async move {
            match ipc::call(request).await {
                Ok(reply) => then(reply),
                Err(error) => self.complain(&error),
            }
        });
    }

    /// Sends a change to the open meeting that is on screen already, and takes it off if it is refused.
    pub fn amend<R: Request + 'static>(self, request: R, then: impl FnOnce(R::Reply) + 'static) {
        spawn_local(async move {
            match ipc::call(request).await {
                Ok(reply) => then(reply),
                Err(error) => {
                    self.complain(&error);
                    self.open.load(self.open.id());
                }
            }
        });
    }

    pub fn run<R: Request + 'static>(self, request: R) {
        self.run_then(request, drop);
    }

    pub fn complain(self, error: &Error) {
        if error.code == ErrorCode::Cancelled {
            return;
        }
        self.toast.set(Some(Toast { text: error.to_string(), is_error: true, action: None }));
    }

    pub fn tell(self, text: impl Into<String>) {
        self.toast.set(Some(Toast { text: text.into(), is_error: false, action: None }));
    }

    pub fn set(self, key: &str, value: impl ToString) {
        self.run(SetSetting { key: key.into(), value: value.to_string() });
    }

    /// Starts recording, into a planned or ended meeting if one is given.
    pub fn start_call(self, meeting_id: Option<Id>) {
        let options = CallOptions { meeting_id, ..CallOptions::default() };
        self.run(StartCall { options });
    }

    fn remind_of_consent(self) {
        let words = self.settings.get_untracked().consent_text;
        let is_sample = std::mem::take(&mut *self.sample_is_starting.write_value());
        if !words.is_empty() && !is_sample {
            self.toast.set(Toast::offering(
                "Ask the others for their consent.",
                "Copy words for the chat",
                move || self.copy(words.clone()),
            ));
        }
    }

    pub fn play_sample(self) {
        self.sample_is_starting.set_value(true);
        self.run(StartSample { speed: None });
    }

    pub fn plan_meeting(self) {
        self.run_then(PlanMeeting { plan: MeetingPlan::default() }, move |id| {
            self.go(Route::Meeting(id))
        });
    }

    pub fn pick_and_review(self) {
        spawn_local(async move {
            ipc::pick(&crate::meeting::DOCUMENT_TYPES)
                .await
                .into_iter()
                .for_each(|path| self.review(path))
        });
    }

    pub fn review(self, path: std::path::PathBuf) {
        self.run_then(CreateReview { path }, move |id| self.go(Route::Meeting(id)));
    }

    pub fn refresh_model_choices(self) {
        self.run_then(ListModels {}, move |choices| {
            if *self.model_choices.read_untracked() != choices {
                self.model_choices.set(choices)
            }
        });
    }

    pub fn copy(self, text: String) {
        let written = wasm_bindgen_futures::JsFuture::from(
            window().navigator().clipboard().write_text(&text),
        );
        spawn_local(async move {
            self.tell(if written.await.is_ok() {
                "Copied."
            } else {
                "It could not be copied. Select the text and press Ctrl+C."
            })
        });
    }

    pub fn meeting(self, id: Id) -> Meeting {
        self.meetings.read().iter().find(|meeting| meeting.id == id).cloned().unwrap_or_default()
    }

    pub fn job(self, meeting_id: Id) -> Option<Progress> {
        self.jobs
            .read()
            .iter()
            .find(|(id, _)| *id == meeting_id)
            .map(|(_, progress)| progress.clone())
    }
}
