//! Times the speech parts on a clip, running each as a call does. Everything here blocks.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use sotto_audio::{AudioFile, Capture, CaptureEvent};
use sotto_protocol::*;
use sotto_speech::{
    CaptionStream, LiveVoices, Pace, Recognizer, Runtime, Utterance, VoiceListener,
};
use tokio_util::sync::CancellationToken;

use super::machine::own_use;
use crate::call::ECONOMY_HOP;
use crate::{Core, chosen_language};

const SHORTEST: usize = 3 * SAMPLE_RATE;
const LONGEST: usize = 30 * SAMPLE_RATE;
const BUILT_IN: std::ops::Range<usize> = 5 * SAMPLE_RATE..15 * SAMPLE_RATE;

pub(super) fn load_clip(core: &Core, clip: &Clip) -> Result<Utterance> {
    let read = |path: &std::path::Path| {
        let mut samples = Vec::new();
        AudioFile::open(path)?.read(LONGEST, &mut samples)?;
        samples.truncate(LONGEST);
        Ok::<_, Error>(samples)
    };
    let samples = match clip {
        Clip::BuiltIn => read(&core.sample_file(Track::System)?)?[BUILT_IN].to_vec(),
        Clip::File(path) => read(path)?,
        Clip::Spoken => record(&core.events.read(|now| now.settings.microphone.clone()))?,
    };
    let refuse =
        |why: String| Err(Error::invalid(why).remedy("Give 3 to 30 seconds of someone talking."));
    let mut listener = VoiceListener::new(&core.models.runtime()?, Pace::File, 0)?;
    if samples.len() < SHORTEST {
        return refuse(format!("The clip is only {:.1} s long.", seconds_of(samples.len())));
    } else if !listener
        .push(&samples)?
        .into_iter()
        .chain(listener.finish())
        .any(|heard| heard.clear)
    {
        return refuse("Nobody speaks in the clip.".into());
    }
    Ok(Utterance { start: 0, speech: 0..samples.len(), samples, clear: true })
}

fn record(microphone: &str) -> Result<Vec<f32>> {
    let sources = PerTrack { mic: Source::from_setting(microphone), system: Source::None };
    sotto_audio::describe_source(Track::Mic, &sources.mic)?;
    let (send, events) = std::sync::mpsc::channel();
    let _capture =
        Capture::start(Capture::prepare(&sources)?, 1.0, move |event| drop(send.send(event)));
    let blocks = events.iter().filter_map(|event| {
        if let CaptureEvent::Audio(block) = event { Some(block.samples.mic) } else { None }
    });
    Ok(blocks.flatten().take(BUILT_IN.len()).collect())
}

/// The name of the accelerator that reads the clip as the processor does, and clearly faster;
/// empty if the processor wins. None if the runtime offers no choice.
pub(super) fn fastest_accelerator(core: &Core, clip: &Utterance) -> Option<&'static str> {
    let runtime =
        core.models.runtime().ok().filter(|runtime| !runtime.accelerators().is_empty())?;
    let trial = |runtime: &Runtime| {
        let engines = core.models.fresh_engines(runtime).ok()?;
        let read = || Recognizer::new(None).transcribe(&engines, clip).ok();
        read()?;
        let began = Instant::now();
        Some((read()?.text.split(' ').count(), began.elapsed()))
    };
    let (words, to_beat) = trial(&runtime)?;
    let trials = runtime
        .accelerators()
        .into_iter()
        .filter_map(|accelerator| Some((trial(&runtime.on(accelerator))?, accelerator.name())));
    let best = trials
        .filter(|((count, time), _)| count.abs_diff(words) <= 2 && *time < to_beat.mul_f64(0.8))
        .min_by_key(|((_, time), _)| *time);
    Some(best.map_or("", |(_, name)| name))
}

pub(super) fn time(
    core: &Core,
    part: &str,
    clip: &Utterance,
    cancelled: &CancellationToken,
) -> Result<SpeechTimings> {
    let language = core.events.read(|now| now.settings.language.clone());
    let run = |clip: &Utterance| match part {
        _ if cancelled.is_cancelled() => Err(Error::cancelled()),
        SPEAKER_LABELS => {
            LiveVoices::default().label(&core.models.speaker_models()?.1, clip).map(drop)
        }
        LOCAL_CAPTIONS => {
            let mut stream = CaptionStream::new(core.models.parakeet()?)?;
            clip.samples.chunks(ECONOMY_HOP).try_for_each(|samples| {
                stream.push(samples);
                stream.update().map(drop)
            })
        }
        _ => Recognizer::new(chosen_language(&language))
            .transcribe(&core.models.engines(part)?, clip)
            .map(drop),
    };
    run(&Utterance {
        samples: clip.samples[..SHORTEST].to_vec(),
        speech: 0..SHORTEST,
        start: 0,
        clear: true,
    })?;

    let (before, began, finished) = (own_use(), Instant::now(), AtomicBool::new(false));
    let (wall, peak) = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let sample = || {
                (!finished.load(Relaxed))
                    .then(|| own_use().bytes)
                    .inspect(|_| std::thread::sleep(Duration::from_millis(40)))
            };
            std::iter::from_fn(sample).max().unwrap_or(0)
        });
        let wall = run(clip).map(|()| began.elapsed().as_secs_f64());
        finished.store(true, Relaxed);
        (wall, watcher.join().unwrap_or(0))
    });
    let share = |seconds: f64| (1000.0 * seconds / seconds_of(clip.samples.len())).round() / 1000.0;
    let wall_seconds = share(wall?);
    Ok(SpeechTimings {
        wall_seconds,
        cpu_seconds: share(own_use().cpu_seconds - before.cpu_seconds),
        weight_bytes: match part {
            SPEAKER_LABELS => core.models.bytes_on_disk(core.models.speaker_models()?.0),
            _ => core.models.bytes_on_disk(if part == LOCAL_CAPTIONS { PARAKEET } else { part }),
        },
        working_bytes: peak.saturating_sub(before.bytes),
        // A word waits half a hop for the next update on average, and then for that update.
        delay_seconds: (part == LOCAL_CAPTIONS)
            .then(|| seconds_of(ECONOMY_HOP) * (0.5 + wall_seconds)),
    })
}
