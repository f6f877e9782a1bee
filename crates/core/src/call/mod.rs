//! A live call, from Start to the hand-over to the background job.
//!
//! ```text
//! capture ─ recorder ─▶ files
//!    └─▶ listener ─▶ captions ─▶ events
//!            └─────▶ entries ──▶ store ─▶ agents
//! ```
//! Each arrow is a bounded queue that is never waited on. What overflows is read from the
//! recording later.

mod captions;
mod cloud_captions;
mod devices;
mod entries;
mod listener;
mod load;
mod offer;
mod recorder;
mod sample;
mod silence;
mod status;

use std::sync::Arc;
use std::thread::JoinHandle;

pub(crate) use captions::ECONOMY_HOP;
use recorder::Recorders;
use sotto_agents::{Configs, Crew};
use sotto_audio::{Capture, Loudspeaker};
use sotto_protocol::*;
use status::Status;
use tokio::sync::{broadcast::error::RecvError, oneshot, watch};

use crate::Core;
use crate::finishing::TRANSCRIBING;
use crate::host::Errand;
use crate::paths::Claim;
use crate::speech::Scribe;

/// What has the audio devices.
#[derive(Default)]
pub(crate) enum Slot {
    #[default]
    Free,
    /// Only the meters are running.
    Testing {
        _capture: Capture,
    },
    Live(LiveCall),
}

pub(crate) struct LiveCall {
    capture: Capture,
    status: Arc<Status>,
    /// For each track that follows the settings, the device that they last named.
    device_settings: PerTrack<Option<String>>,
    /// Set by End Call: whether a briefing is wanted.
    ending: watch::Sender<Option<bool>>,
}

/// Everything about a call that outlives its recording.
struct Running {
    core: Core,
    _claim: Claim,
    model_id: String,
    status: Arc<Status>,
    crew: Arc<Crew<Errand>>,
    threads: Vec<JoinHandle<()>>,
    catching_up: tokio::task::JoinHandle<()>,
    ending: watch::Receiver<Option<bool>>,
}

impl Handle<StartCall> for Core {
    async fn handle(&self, StartCall { options }: StartCall) -> Result<Id> {
        self.start_call(options, MeetingPlan::default(), None).await
    }
}

impl Core {
    /// `plan` is for a meeting that was not planned beforehand.
    async fn start_call(
        &self,
        options: CallOptions,
        plan: MeetingPlan,
        aloud: Option<Loudspeaker>,
    ) -> Result<Id> {
        let mut slot = self.call.lock().await;
        if matches!(*slot, Slot::Live(_)) {
            return Err(Error::new(ErrorCode::Busy, "A call is already being recorded.")
                .remedy("End it first."));
        }
        *slot = Slot::Free;
        self.handle(StopPlayback {}).await?;
        let (model_id, language) =
            self.speech_choices(options.transcription_model, options.language).await?;
        let settings = self.store.settings().await?;
        let sources = PerTrack::from_fn(|track| {
            options.sources[track]
                .clone()
                .unwrap_or_else(|| Source::from_setting(settings.device(track)))
        });
        let follows_setting =
            |track| options.sources[track].is_none() && sources[track] != Source::None;
        let device_settings = PerTrack::from_fn(|track| {
            follows_setting(track).then(|| settings.device(track).to_owned())
        });
        let speed = check_sources(&sources, options.speed)?;
        let inputs = Capture::prepare(&sources)?;

        let id = match options.meeting_id {
            Some(id) => id,
            None => self.handle(PlanMeeting { plan }).await?,
        };
        let (claim, recorders) = self.open_meeting(id, &sources, &settings, &language).await?;
        let configs = Configs::new(self.store.agents().await?);
        let plan = self.store.meeting(id).await?.plan;
        let caption_model = configs
            .switched_off(Agent::AudioGateway, &plan)
            .is_none()
            .then(|| configs[Agent::AudioGateway].model_id.clone());
        let earlier = self.store.entries(id).await?;
        let analyst_read = earlier.iter().map(|entry| entry.id).max().unwrap_or(0);
        let crew = Arc::new(Crew::new(self.errand(id), configs, earlier, analyst_read));
        let scribe = Scribe::new(self, id, Some(crew.clone())).await?;
        self.announce_meeting(id).await?;
        let status = Status::open(self.clone(), id, &language, seconds_of(recorders.1));

        let (to_entries, entry_thread, catching_up) =
            entries::start(scribe, status.clone(), &model_id, &language);
        let (to_captions, caption_thread) =
            captions::start(status.clone(), caption_model, &sources);
        let (to_listener, listener_thread) =
            listener::start(status.clone(), &sources, to_entries, to_captions);
        let (ended, on_end) = oneshot::channel();
        let capture = Capture::start(
            inputs,
            speed,
            recorder::sink(recorders, status.clone(), to_listener, aloud, ended),
        );
        let (ending, on_ending) = watch::channel(None);
        *slot = Slot::Live(LiveCall { capture, status: status.clone(), device_settings, ending });
        tracing::info!(id, "a call started");
        // A test that is still timing models would starve the call, and be wrong itself.
        self.fit_test.lock().iter().for_each(|test| test.cancel());
        let tracks = Track::BOTH.iter().filter(|track| sources[**track] != Source::None).count();
        self.tasks.spawn(load::admit(status.clone(), plan, model_id.clone(), tracks));

        let threads = vec![listener_thread, caption_thread, entry_thread];
        let running = Running {
            core: self.clone(),
            _claim: claim,
            model_id,
            status,
            crew,
            threads,
            catching_up,
            ending: on_ending,
        };
        self.tasks.spawn(running.see_through(on_end));
        Ok(id)
    }

    /// The files and the row exist before the first sample, so that a crash finds both.
    async fn open_meeting(
        &self,
        id: Id,
        sources: &PerTrack<Source>,
        settings: &Settings,
        language: &str,
    ) -> Result<(Claim, (Recorders, usize))> {
        let (meeting, claim) = (self.store.meeting(id).await?, self.paths.claim_now(id)?);
        let position = match meeting.status {
            MeetingStatus::Planned => 0,
            _ if meeting.has_work_left() => {
                return Err(Error::new(
                    ErrorCode::Busy,
                    "This meeting's earlier part is not finished yet.",
                )
                .remedy("Let Sotto transcribe it first, or start a new meeting."));
            }
            _ => sotto_audio::Recorder::resume_position(samples_in(meeting.seconds)),
        };
        let (paths, wanted) = (self.paths.clone(), sources.clone());
        let recorders =
            crate::blocking(move || recorder::create(&paths, id, &wanted, position)).await?;

        let speakers: Vec<_> = Track::BOTH
            .into_iter()
            .filter(|track| sources[*track] != Source::None)
            .map(|track| crate::speakers::first_speaker(track, settings))
            .collect();
        self.store.begin_recording(id, &speakers, language, crate::now()).await?;
        if position > 0 {
            self.store
                .end_of_earlier_part(
                    id,
                    PerTrack::from_fn(|track| recorders[track].as_ref().map_or(0, |_| position)),
                )
                .await?;
        }
        Ok((claim, (recorders, position)))
    }

    async fn with_call<T>(&self, act: impl FnOnce(&LiveCall) -> T) -> Result<T> {
        match &*self.call.lock().await {
            Slot::Live(call) => Ok(act(call)),
            _ => Err(Error::not_found("call in progress")),
        }
    }
}

fn check_sources(sources: &PerTrack<Source>, speed: Option<f64>) -> Result<f64> {
    let uses_device = Track::BOTH
        .iter()
        .any(|track| matches!(sources[*track], Source::Default | Source::Device(_)));
    match speed.unwrap_or(1.0) {
        _ if sources.mic == Source::None && sources.system == Source::None => {
            Err(Error::invalid("Both the microphone and system audio are switched off.")
                .remedy("Pick a device for at least one."))
        }
        speed if !(0.1..=1000.0).contains(&speed) => {
            Err(Error::invalid("The speed is between 0.1 and 1000."))
        }
        speed if speed != 1.0 && uses_device => {
            Err(Error::invalid("Only files can be played at another speed.")
                .remedy("Give a file or \"none\" for both tracks."))
        }
        speed => Ok(speed),
    }
}

impl Running {
    async fn see_through(mut self, on_end: oneshot::Receiver<PerTrack<usize>>) {
        let (core, id) = (self.core.clone(), self.status.meeting_id);
        let samples = tokio::select! {
            samples = on_end => samples.unwrap_or_default(),
            never = self.steer() => never,
        };
        self.crew.stop();
        let ended_by_user = *self.ending.borrow();
        let closed = self.close_recording(samples, ended_by_user.unwrap_or(true)).await;
        // Files that ran out have nobody waiting to start the next call, so their captions finish.
        if ended_by_user.is_none() {
            self.join_threads().await;
        }
        let job = core.job(id);
        job.announce(TRANSCRIBING, 1, 1);
        self.status.close();
        *core.call.lock().await = Slot::Free;

        job.step(TRANSCRIBING, 1, 1, self.join_threads()).await;
        let _ = (&mut self.catching_up).await;
        if let Err(error) =
            closed.and(core.finish(&job, &self.model_id, Some(self.crew.clone())).await)
        {
            tracing::warn!(id, code = %error.code, "the work after a call is not finished");
        }
        drop(self);
    }

    /// Starts the agents, and passes on the changes that apply in mid-call.
    async fn steer(&self) -> PerTrack<usize> {
        let mut events = self.core.subscribe();
        let _ = self.crew.start().await;
        loop {
            let event = events.recv().await.map(|envelope| envelope.event);
            if let Ok(Event::CallChanged { call: Some(call) }) = &event {
                self.crew.widen_intervals(call.health.relief.contains(&Relief::WidenIntervals));
            }
            if matches!(event, Ok(Event::TranscriptChanged { meeting_id }) if meeting_id == self.status.meeting_id)
                && let Ok(entries) = self.core.store.entries(self.status.meeting_id).await
            {
                self.crew.reread(entries);
            }
            if matches!(
                event,
                Ok(Event::SettingsChanged { .. } | Event::MeetingChanged { .. })
                    | Err(RecvError::Lagged(_))
            ) {
                self.core.follow_device_settings().await;
                let _ = self.crew.reconsider().await;
            }
        }
    }

    async fn close_recording(&self, samples: PerTrack<usize>, briefing: bool) -> Result<()> {
        let (store, id) = (&self.core.store, self.status.meeting_id);
        let pending = self.crew.stages(&store.meeting(id).await?.plan, briefing);
        let wrap_up = WrapUp {
            find_speakers: true,
            pending,
            analyst_read: self.crew.analyst_read(),
            ..WrapUp::default()
        };
        store.end_recording(id, samples, false, &wrap_up).await?;
        self.core.announce_meeting(id).await
    }

    async fn join_threads(&mut self) {
        let threads = std::mem::take(&mut self.threads);
        let _ = tokio::task::spawn_blocking(|| {
            threads.into_iter().for_each(|thread| drop(thread.join()))
        })
        .await;
    }
}

impl Handle<EndCall> for Core {
    async fn handle(&self, EndCall { briefing }: EndCall) -> Result<()> {
        let end = |call: &LiveCall| {
            call.ending.send_replace(Some(briefing));
            call.capture.stop();
            call.ending.subscribe()
        };
        // The sender is dropped when the slot is freed, which is when another call can start.
        let mut ending = self.with_call(end).await?;
        while ending.changed().await.is_ok() {}
        Ok(())
    }
}

impl Handle<PauseCall> for Core {
    async fn handle(&self, PauseCall { paused }: PauseCall) -> Result<()> {
        let pause = |call: &LiveCall| {
            call.capture.pause(paused);
            call.status.update(|call| call.paused = paused);
        };
        self.with_call(pause).await
    }
}

impl Handle<KeepRecording> for Core {
    async fn handle(&self, _: KeepRecording) -> Result<()> {
        self.with_call(|call| call.status.keep_recording()).await
    }
}

impl Handle<MuteCall> for Core {
    async fn handle(&self, MuteCall { muted }: MuteCall) -> Result<()> {
        let mute = |call: &LiveCall| {
            call.capture.mute(muted);
            call.status.update(|call| call.muted = muted);
        };
        self.with_call(mute).await
    }
}
