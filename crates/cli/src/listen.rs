//! A live call in the terminal.

use std::path::Path;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use sotto_core::Core;
use sotto_protocol::*;

use crate::arguments::Listen;
use crate::output;

/// A file if it exists or is spelt like one; otherwise a device, `default` or `none`.
fn source(typed: &str) -> Source {
    let path = Path::new(typed);

    let named_like_audio = path
        .extension()
        .is_some_and(|found| AUDIO_TYPES.iter().any(|known| found.eq_ignore_ascii_case(known)));
    if path.is_file() || path.is_absolute() || named_like_audio {
        Source::File(path.into())
    } else {
        Source::from_setting(typed)
    }
}

pub async fn run(
    core: &Core,
    Listen { mic, system, sample, resume, speed, speech, json }: Listen,
) -> Result<()> {
    let mut sources =
        PerTrack { mic: mic.as_deref().map(source), system: system.as_deref().map(source) };
    // Someone who plays a file does not expect the room to be recorded beside it.
    if Track::BOTH.iter().any(|track| matches!(sources[*track], Some(Source::File(_)))) {
        sources = PerTrack::from_fn(|track| sources[track].clone().or(Some(Source::None)));
    }
    let options = CallOptions {
        meeting_id: resume,
        sources,
        transcription_model: speech.model,
        language: speech.language,
        speed,
    };
    core.load_speech_models(options.transcription_model.clone()).await?;

    let mut events = core.subscribe();
    let meeting_id = if sample {
        core.handle(StartSample { speed }).await?
    } else {
        core.handle(StartCall { options }).await?
    };
    let mut printer = Printer::new(json);
    printer.line("started", json!({"meeting_id": meeting_id}));
    if !json {
        output::remark(format!("Recording meeting {meeting_id}. Ctrl-C ends the call."));
    }
    let mut ending = false;
    loop {
        tokio::select! {
            received = events.recv() => match received.map(|envelope| envelope.event) {
                Ok(Event::JobProgress { meeting_id: id, progress: None }) if id == meeting_id => break,
                Ok(event) => printer.print(event),
                Err(_) => output::warn(&"The output was not read in time, so some events were skipped. All is saved."),
            },
            _ = tokio::signal::ctrl_c() => {
                if std::mem::replace(&mut ending, true) {
                    output::warn(&"Stopped. `sotto doctor --repair` finishes what is left.");
                    std::process::exit(1);
                }
                let _ = core.handle(EndCall { briefing: true }).await;
            }
        }
    }
    printer.status.finish_and_clear();
    let meeting = core.handle(GetMeeting { id: meeting_id }).await?.background.meeting;
    meeting.wrap_up.done.iter().filter_map(|stage| stage.error.as_ref()).for_each(output::warn);
    printer.line("ended", json!({"meeting_id": meeting_id, "seconds": meeting.seconds, "untranscribed_seconds": meeting.untranscribed_seconds}));
    if !json {
        output::remark(format!("Saved. `sotto show {meeting_id}` prints it."));
    }
    Ok(())
}

/// Nothing for a clean pass.
fn shortfall(capacity: &Capacity) -> Option<Error> {
    let relief: Vec<_> =
        capacity.relief.iter().map(|relief| relief.label().to_lowercase()).collect();
    let remedy = match capacity.status {
        CapacityStatus::Ok if !capacity.partial => return None,
        CapacityStatus::Ok => "`sotto fit` measures it.".into(),
        _ if relief.is_empty() => {
            "Recording goes on; `sotto fit --last` proposes what fits.".into()
        }
        _ => format!("Recording goes on. If it falls behind, Sotto will {}.", relief.join(", ")),
    };
    Some(
        Error::new(
            ErrorCode::Busy,
            [&[capacity.summary()], &capacity.reasons[..]].concat().join(" "),
        )
        .remedy(remedy),
    )
}

struct Printer {
    json: bool,
    began: Instant,
    /// The one line that is rewritten: captions, then progress. Drawn only on a terminal.
    status: ProgressBar,
    captions: PerTrack<String>,
    /// What has been warned of, so that a standing problem is told once.
    told: Vec<Error>,
}

impl Printer {
    fn new(json: bool) -> Self {
        let status = if json { ProgressBar::hidden() } else { ProgressBar::no_length() };
        status
            .set_style(ProgressStyle::with_template("{wide_msg:.dim}").expect("a fixed template"));
        Self {
            json,
            began: Instant::now(),
            status,
            captions: PerTrack::default(),
            told: Vec::new(),
        }
    }

    fn line(&self, kind: &str, fields: Value) {
        if self.json {
            let mut line = json!({"type": kind, "at": (self.began.elapsed().as_secs_f64() * 1000.0).round() / 1000.0});
            fields
                .as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, value)| line[key] = value.clone());
            output::json(&line);
        }
    }

    fn print(&mut self, event: Event) {
        let problems: Vec<_> = match &event {
            Event::CallChanged { call: Some(call) } => call
                .health
                .notices
                .iter()
                .map(|notice| notice.error.clone())
                .chain(call.admission.as_deref().and_then(shortfall))
                .collect(),
            Event::AgentActivity { agents, .. } => {
                agents.values().filter_map(|agent| agent.last_error.clone()).collect()
            }
            Event::JobFailed { error } => vec![error.clone()],
            _ => Vec::new(),
        };
        if matches!(&event, Event::CallChanged { call: Some(Call { stops_at: Some(_), .. }) }) {
            self.status.suspend(|| output::warn(&"Nobody has spoken for a long time. The call ends in two minutes unless someone does."));
        }
        for problem in problems {
            if !self.told.contains(&problem) {
                self.status.suspend(|| output::warn(&problem));
                self.told.push(problem);
            }
        }
        match event {
            Event::Levels { .. } | Event::MeetingChanged { .. } => {}
            Event::EntryAdded { entry, .. } if self.json => self.line("entry", json!(entry)),
            event if self.json => self.line("", json!(event)),
            Event::EntryAdded { entry, .. } => self.status.suspend(|| output::entry(&entry)),
            Event::InsightAdded { insight } => self.status.suspend(|| output::insight(&insight)),
            Event::JobProgress { progress: Some(progress), .. } => {
                self.status.set_message(progress.stage)
            }
            Event::Caption { track, text } => {
                self.captions[track] = text;
                self.status.set_message(self.latest_words());
            }
            _ => {}
        }
    }

    /// The end of each track's caption, as much as fits on one line.
    fn latest_words(&self) -> String {
        let speaking: Vec<_> = Track::BOTH
            .iter()
            .map(|track| &self.captions[*track])
            .filter(|text| !text.is_empty())
            .collect();
        let room =
            usize::from(console::Term::stderr().size().1).saturating_sub(4) / speaking.len().max(1);
        let ends = speaking.iter().map(|text| {
            text.char_indices().nth_back(room).map_or(&text[..], |(start, _)| &text[start..])
        });
        output::plain(&ends.collect::<Vec<_>>().join(" | "))
    }
}
