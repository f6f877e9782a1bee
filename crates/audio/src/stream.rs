//! Keeps a device open for one track, whatever happens to it.
//!
//! Opening and listing devices can block for seconds, so a keeper thread does that. The capture
//! thread only ever drains a ring, and the device's callback only ever fills one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, FromSample, SampleFormat, SizedSample, SupportedBufferSize};
use sotto_protocol::{Error, ErrorCode, Result, SAMPLE_RATE, Track};

use crate::watchdog::{RateCheck, SilenceCheck};
use crate::{Resampler, device, platform};

const RING_SECONDS: usize = 10;
const CHECK_EVERY: Duration = Duration::from_millis(300);
const STALLED_AFTER: Duration = Duration::from_secs(3);

enum Report {
    Opened { ring: rtrb::Consumer<f32>, rate: usize },
    Trouble(Option<Error>),
}

/// The capture thread's end of a device.
pub(crate) struct DeviceInput {
    track: Track,
    reports: mpsc::Receiver<Report>,
    /// Dropping this stops the keeper.
    _alive: mpsc::Sender<()>,
    feed: Option<Feed>,
    trouble: Option<Error>,
}

struct Feed {
    ring: rtrb::Consumer<f32>,
    resampler: Resampler,
    rate: RateCheck,
    silence: SilenceCheck,
}

impl DeviceInput {
    pub fn open(track: Track, wanted: Option<String>) -> Self {
        let (report, reports) = mpsc::channel();
        let (alive, stop) = mpsc::channel();
        std::thread::spawn(move || {
            let mut keeper =
                Keeper { track, wanted, report, host: None, open: None, stalled: None };
            let mut reported = None;
            loop {
                let trouble = keeper.tend().unwrap_or_else(Some);
                if trouble != reported {
                    reported.clone_from(&trouble);
                    let _ = keeper.report.send(Report::Trouble(trouble));
                }
                if stop.recv_timeout(CHECK_EVERY) != Err(mpsc::RecvTimeoutError::Timeout) {
                    break;
                }
            }
        });
        Self { track, reports, _alive: alive, feed: None, trouble: None }
    }

    /// Appends whatever the device has delivered since the last call.
    pub fn read(&mut self, out: &mut Vec<f32>) {
        self.drain(out);
        while let Ok(report) = self.reports.try_recv() {
            match report {
                Report::Trouble(trouble) => self.trouble = trouble,
                Report::Opened { ring, rate } => match Resampler::new(rate, SAMPLE_RATE) {
                    Ok(resampler) => {
                        let (rate, silence) = (RateCheck::new(rate), SilenceCheck::default());
                        self.feed = Some(Feed { ring, resampler, rate, silence });
                    }
                    Err(error) => self.trouble = Some(error),
                },
            }
        }
    }

    pub fn trouble(&self) -> Option<Error> {
        self.trouble.clone().or_else(|| self.feed.as_ref()?.silence.verdict(self.track))
    }

    fn drain(&mut self, out: &mut Vec<f32>) {
        let Some(feed) = &mut self.feed else { return };
        let Ok(chunk) = feed.ring.read_chunk(feed.ring.slots()) else { return };
        if let Some(real_rate) = feed.rate.observe(chunk.len(), Instant::now())
            && let Ok(resampler) = Resampler::new(real_rate, SAMPLE_RATE)
        {
            tracing::warn!(track = %self.track, real_rate, "the device delivers another rate");
            feed.resampler = resampler;
        }
        let (before, (first, second)) = (out.len(), chunk.as_slices());
        feed.resampler.push(first, out);
        feed.resampler.push(second, out);
        chunk.commit_all();
        feed.silence.observe(&out[before..]);
    }
}

struct Keeper {
    track: Track,
    wanted: Option<String>,
    report: mpsc::Sender<Report>,
    host: Option<cpal::Host>,
    open: Option<OpenStream>,
    /// Set when a stream went quiet, until its replacement delivers.
    stalled: Option<Error>,
}

struct OpenStream {
    _stream: cpal::Stream,
    /// The device's id and rate, and the default input; a change of any needs a new stream.
    identity: (String, u32, Option<String>),
    pulse: Arc<Pulse>,
    last_seen: (usize, Instant),
}

/// What the callbacks tell the keeper.
#[derive(Default)]
struct Pulse {
    callbacks: AtomicUsize,
    broken: AtomicBool,
}

impl Keeper {
    /// Makes sure that the right device is open, and says what the user should know.
    fn tend(&mut self) -> Result<Option<Error>> {
        // After a failure the connection is made anew, in case the sound server was restarted.
        let previous = self.open.take();
        let host = self.host.take().map_or_else(device::connect, Ok)?;
        let (device, notice) = device::choose(&host, self.track, self.wanted.as_deref())?;
        let named = device::identify(&device);
        let config =
            platform::input_config(&device).map_err(|e| device::explain(&named.name, &e))?;
        // With no microphone, PulseAudio's default input is a monitor. When one is plugged in, it
        // moves that monitor's streams to it, and the user's voice would pass for the other side.
        let default_input = host.default_input_device().map(|input| device::identify(&input).id);
        let identity = (named.id, config.sample_rate(), default_input);

        let still_right =
            |open: &OpenStream| open.identity == identity && !open.pulse.broken.load(Relaxed);
        if let Some(mut open) = previous.filter(still_right) {
            let callbacks = open.pulse.callbacks.load(Relaxed);
            let may_pause = self.track == Track::System && platform::SYSTEM_AUDIO_PAUSES;
            if callbacks != open.last_seen.0 || may_pause {
                (open.last_seen, self.stalled) = ((callbacks, Instant::now()), None);
            }
            if open.last_seen.1.elapsed() < STALLED_AFTER {
                self.open = Some(open);
            } else {
                let message = format!("{} has stopped delivering sound.", named.name);
                let remedy = "Sotto keeps reopening it. Check its cable, or pick another device.";
                self.stalled = Some(Error::new(ErrorCode::Audio, message).remedy(remedy));
            }
        }
        if self.open.is_none() {
            let pulse = Arc::new(Pulse::default());
            let rate = config.sample_rate() as usize;
            let (producer, ring) = rtrb::RingBuffer::new(rate * RING_SECONDS);
            let stream = start(&device, &config, producer, &pulse)
                .map_err(|error| device::explain(&named.name, &error))?;
            let _ = self.report.send(Report::Opened { ring, rate });
            let last_seen = (0, Instant::now());
            self.open = Some(OpenStream { _stream: stream, identity, pulse, last_seen });
        }
        self.host = Some(host);
        Ok(self.stalled.clone().or(notice))
    }
}

fn start(
    device: &cpal::Device,
    supported: &cpal::SupportedStreamConfig,
    ring: rtrb::Producer<f32>,
    pulse: &Arc<Pulse>,
) -> Result<cpal::Stream, cpal::Error> {
    let mut config = supported.config();
    // Default buffers run to 70 ms, all of which captions would wait for.
    if let SupportedBufferSize::Range { min, max } = *supported.buffer_size() {
        config.buffer_size = BufferSize::Fixed((config.sample_rate / 50).clamp(min, max));
    }
    let stream = match supported.sample_format() {
        SampleFormat::U8 => build::<u8>(device, config, ring, pulse),
        SampleFormat::I16 => build::<i16>(device, config, ring, pulse),
        SampleFormat::I32 => build::<i32>(device, config, ring, pulse),
        _ => build::<f32>(device, config, ring, pulse),
    }?;
    stream.play()?;
    Ok(stream)
}

fn build<T: SizedSample>(
    device: &cpal::Device,
    config: cpal::StreamConfig,
    mut ring: rtrb::Producer<f32>,
    pulse: &Arc<Pulse>,
) -> Result<cpal::Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let channels = usize::from(config.channels);
    let (on_data, on_error) = (pulse.clone(), pulse.clone());
    device.build_input_stream(
        config,
        // This runs on the sound system's real-time thread: no allocation, lock or I/O.
        move |samples: &[T], _: &_| {
            on_data.callbacks.fetch_add(1, Relaxed);
            for frame in samples.chunks_exact(channels) {
                let sum: f32 = frame.iter().map(|sample| sample.to_sample::<f32>()).sum();
                // A full ring shows as a gap against the clock, which the lane pads and counts.
                let _ = ring.push(sum / channels as f32);
            }
        },
        move |error| {
            use cpal::ErrorKind::{DeviceChanged, RealtimeDenied, Xrun};
            if !matches!(error.kind(), DeviceChanged | RealtimeDenied | Xrun) {
                on_error.broken.store(true, Relaxed);
            }
        },
        Some(STALLED_AFTER),
    )
}
