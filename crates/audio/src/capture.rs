//! The thread that turns two sources into one stream of aligned blocks, paced by the clock.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use sotto_protocol::{Error, PerTrack, Result, Source, Track, samples_in};

use crate::lane::Lane;
use crate::stream::DeviceInput;
use crate::{AudioFile, FRAME};

const TICK: Duration = Duration::from_millis(20);
/// A tick this late means that the machine was asleep, so the clock stands still. Whatever the
/// devices delivered meanwhile is kept, since a stalled disk looks the same.
const ASLEEP: Duration = Duration::from_secs(8);

/// The same stretch of time on both tracks.
#[derive(Debug, Clone, Default)]
pub struct Block {
    /// Samples since the start of the call, pauses left out.
    pub start: usize,
    pub samples: PerTrack<Vec<f32>>,
}

impl Block {
    pub fn end(&self) -> usize {
        self.start + self.samples.mic.len()
    }
}

pub enum CaptureEvent {
    Audio(Block),
    /// A track's problem began, changed or went away. Silence is recorded in its place.
    Trouble(Track, Option<Error>),
    /// Nothing more will come: capture was stopped, or its files are used up.
    Ended,
}

#[derive(Default)]
struct Switches {
    paused: AtomicBool,
    muted: AtomicBool,
    stopped: AtomicBool,
}

/// Captures until it is dropped.
pub struct Capture {
    switches: Arc<Switches>,
    replacements: mpsc::Sender<(Track, Input)>,
    thread: Option<JoinHandle<()>>,
}

/// Sources that are ready to be captured.
pub struct Inputs(PerTrack<Input>);

impl Capture {
    /// Fails only for a file that cannot be read. A missing device is trouble, not failure,
    /// because the other track is still worth recording and the device may come back.
    pub fn prepare(sources: &PerTrack<Source>) -> Result<Inputs> {
        PerTrack::try_from_fn(|track| Input::open(track, &sources[track])).map(Inputs)
    }

    pub fn start(
        inputs: Inputs,
        speed: f64,
        mut deliver: impl FnMut(CaptureEvent) + Send + 'static,
    ) -> Self {
        let switches = Arc::new(Switches::default());
        let (shared, (replacements, replaced)) = (switches.clone(), mpsc::channel());
        let thread = std::thread::spawn(move || {
            pump(inputs.0, speed, &shared, &replaced, &mut deliver);
            deliver(CaptureEvent::Ended);
        });
        Self { switches, replacements, thread: Some(thread) }
    }

    /// While paused, nothing is captured and the call's clock stands still.
    pub fn pause(&self, paused: bool) {
        self.switches.paused.store(paused, Relaxed);
    }

    /// While muted, the microphone's track is silence.
    pub fn mute(&self, muted: bool) {
        self.switches.muted.store(muted, Relaxed);
    }

    /// Carries a track on from another source.
    pub fn switch(&self, track: Track, source: &Source) -> Result<()> {
        let _ = self.replacements.send((track, Input::open(track, source)?));
        Ok(())
    }

    /// Asks capture to end; [`CaptureEvent::Ended`] follows.
    pub fn stop(&self) {
        self.switches.stopped.store(true, Relaxed);
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.stop();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

enum Input {
    Device(Box<DeviceInput>),
    File(Box<AudioFile>),
    /// Switched off, or a file that is used up.
    Silent(Option<Error>),
}

impl Input {
    fn open(track: Track, source: &Source) -> Result<Self> {
        let device = |wanted| Self::Device(Box::new(DeviceInput::open(track, wanted)));
        Ok(match source {
            Source::Default => device(None),
            Source::Device(name) => device(Some(name.clone())),
            Source::File(path) => Self::File(Box::new(AudioFile::open(path)?)),
            Source::None => Self::Silent(None),
        })
    }

    /// Fills the lane up to `due` on the clock, of which `taken` samples have left it.
    fn feed(&mut self, lane: &mut Lane, taken: usize, due: usize) {
        let missing = (due - taken).saturating_sub(lane.queue.len());
        match self {
            Self::Device(device) => {
                let mut fresh = Vec::new();
                device.read(&mut fresh);
                lane.advance(&fresh, due);
            }
            _ if missing == 0 => {}
            Self::File(file) => match file.read(missing, &mut lane.queue) {
                Ok(true) => {}
                ended => *self = Self::Silent(ended.err()),
            },
            Self::Silent(_) => lane.queue.resize(due - taken, 0.0),
        }
    }

    fn trouble(&self) -> Option<Error> {
        match self {
            Self::Device(device) => device.trouble(),
            Self::File(_) => None,
            Self::Silent(trouble) => trouble.clone(),
        }
    }
}

fn pump(
    mut inputs: PerTrack<Input>,
    speed: f64,
    switches: &Switches,
    replaced: &mpsc::Receiver<(Track, Input)>,
    deliver: &mut impl FnMut(CaptureEvent),
) {
    let has_file = |inputs: &PerTrack<Input>| {
        Track::BOTH.iter().any(|track| matches!(inputs[*track], Input::File(_)))
    };
    let plays_files = has_file(&inputs);
    let (mut lanes, mut files_end) = (PerTrack::<Lane>::default(), 0);
    let mut troubles = PerTrack::<Option<Error>>::default();
    let (mut last_tick, mut running, mut taken) = (Instant::now(), Duration::ZERO, 0);
    loop {
        std::thread::sleep(TICK);
        let now = Instant::now();
        let elapsed = now - std::mem::replace(&mut last_tick, now);
        let stopped = switches.stopped.load(Relaxed);
        let paused = switches.paused.load(Relaxed);
        if !paused && elapsed <= ASLEEP {
            running += elapsed;
        }
        let due = samples_in(running.as_secs_f64() * speed).max(taken);
        for (track, input) in replaced.try_iter() {
            lanes[track].restart_at(taken);
            inputs[track] = input;
        }
        for track in Track::BOTH {
            match &mut inputs[track] {
                Input::Device(device) if paused => device.read(&mut Vec::new()),
                input => input.feed(&mut lanes[track], taken, due),
            }
            if matches!(inputs[track], Input::File(_)) {
                files_end = files_end.max(taken + lanes[track].queue.len());
            }
            let trouble = inputs[track].trouble();
            if trouble != troubles[track] {
                troubles[track].clone_from(&trouble);
                deliver(CaptureEvent::Trouble(track, trouble));
            }
        }

        let files_done = plays_files && !has_file(&inputs);
        let (mic, system) = (lanes.mic.queue.len(), lanes.system.queue.len());
        let count = match (stopped, files_done) {
            (_, true) => files_end.saturating_sub(taken).next_multiple_of(FRAME),
            (true, _) => mic.max(system).min(due - taken).next_multiple_of(FRAME),
            _ => mic.min(system).min(due - taken) / FRAME * FRAME,
        };
        if count > 0 {
            let mut samples = PerTrack::from_fn(|track| {
                let queue = &mut lanes[track].queue;
                queue.resize(queue.len().max(count), 0.0);
                queue.drain(..count).collect::<Vec<_>>()
            });
            if switches.muted.load(Relaxed) {
                samples.mic.fill(0.0);
            }
            deliver(CaptureEvent::Audio(Block { start: taken, samples }));
            taken += count;
        }
        if stopped || files_done {
            return;
        }
    }
}

#[cfg(test)]
mod tests {

    use sotto_protocol::SAMPLE_RATE;

    use super::*;
    use crate::{Recorder, rms, tone};

    fn play(seconds: PerTrack<usize>, prepare: impl Fn(&Capture)) -> PerTrack<Vec<f32>> {
        let folder = tempfile::tempdir().unwrap();
        let sources = PerTrack::from_fn(|track| {
            let path = folder.path().join(track.key());
            let mut recorder = Recorder::create(&path).unwrap();
            recorder.write(&tone(300.0, SAMPLE_RATE, seconds[track] * SAMPLE_RATE)).unwrap();
            recorder.finish().unwrap();
            Source::File(path)
        });
        let (send, events) = mpsc::channel();
        let inputs = Capture::prepare(&sources).unwrap();
        let capture = Capture::start(inputs, 10.0, move |event| drop(send.send(event)));
        prepare(&capture);
        let mut heard = PerTrack::<Vec<f32>>::default();
        for event in events {
            if let CaptureEvent::Audio(block) = event {
                assert_eq!(block.start, heard.mic.len());
                Track::BOTH
                    .into_iter()
                    .for_each(|track| heard[track].extend(&block.samples[track]));
            }
        }
        heard
    }

    #[test]
    fn the_shorter_file_is_padded_and_the_longer_one_is_played_whole() {
        let heard = play(PerTrack { mic: 1, system: 8 }, |_| {});
        assert_eq!(heard.mic.len(), heard.system.len());
        assert!(rms(&heard.system[8 * SAMPLE_RATE - 800..8 * SAMPLE_RATE - 200]) > 0.2);
        assert_eq!(rms(&heard.mic[2 * SAMPLE_RATE..]), 0.0);
    }

    #[test]
    fn mute_silences_only_the_microphone_and_pause_loses_nothing_of_a_file() {
        let heard = play(PerTrack { mic: 8, system: 8 }, |capture| {
            capture.mute(true);
            capture.pause(true);
            std::thread::sleep(10 * TICK);
            capture.pause(false);
        });
        assert_eq!(rms(&heard.mic[6 * SAMPLE_RATE..]), 0.0);
        assert!(heard.system[..8 * SAMPLE_RATE].chunks(1600).all(|tenth| rms(tenth) > 0.2));
    }
}
