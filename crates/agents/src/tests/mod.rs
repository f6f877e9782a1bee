use sotto_protocol::*;
pub(crate) fn entry(id: Id, speaker_id: Id, start: f64, text: &str) -> Entry {
    let (speaker, track) =
        if speaker_id == 1 { ("Sam", Track::Mic) } else { ("Dana", Track::System) };
    Entry {
        id,
        start,
        end: start + 1.0,
        speaker: speaker.into(),
        speaker_id,
        track,
        text: text.into(),
    }
}
