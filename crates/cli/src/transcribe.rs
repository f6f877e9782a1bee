use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use sotto_core::{Core, FileTranscriber};
use sotto_protocol::Result;

use crate::arguments::{Format, Transcribe};
use crate::output;

/// Whether every file could be read. One that cannot does not stop the others.
pub async fn run(
    core: &Core,
    Transcribe { files, speech, speakers, speaker_count, format }: Transcribe,
) -> Result<bool> {
    core.expect_files(&files);
    let mut transcriber = FileTranscriber::load(core, speech.model, speech.language).await?;
    let speakers = speakers || speaker_count.is_some();
    if speakers && let Err(why) = transcriber.label_speakers(speaker_count.map(usize::from)) {
        output::warn(&format!("Speakers cannot be told apart. {why}"));
    }
    let template =
        ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("a fixed template");
    let mut all_read = true;
    for path in &files {
        let bar = ProgressBar::no_length()
            .with_style(template.clone())
            .with_message(path.display().to_string());
        let show = |done: f64, length: Option<f64>| {
            length.inspect(|length| bar.set_length(*length as u64));
            bar.set_position(done as u64);
        };
        let began = Instant::now();
        let transcript = tokio::task::block_in_place(|| transcriber.transcribe(path, show));
        bar.finish_and_clear();
        let Ok(transcript) = transcript.inspect_err(output::complain) else {
            all_read = false;
            continue;
        };
        transcript.warning.iter().for_each(output::warn);
        if format == Format::Json {
            let mut line = serde_json::json!(transcript);
            line["processing_seconds"] = began.elapsed().as_secs_f64().into();
            output::json(&line);
            continue;
        } else if files.len() > 1 {
            output::heading(&transcript.file);
        }
        transcript.entries.iter().for_each(|entry| {
            if speakers { output::entry(entry) } else { output::say(output::plain(&entry.text)) }
        });
    }
    Ok(all_read)
}
