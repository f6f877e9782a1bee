//! Who said each line: live, again over the whole recording, and by name.

mod live;
mod pass;
mod remembered;
mod split;

pub(crate) use live::Labeller;
pub(crate) use pass::FINDING_SPEAKERS;
use sotto_protocol::*;
use sotto_store::Transcript;
pub(crate) use split::by_voice;

pub(crate) const MOST_SPEAKERS: usize = 50;

const UNIDENTIFIED: &str = "Unidentified";

/// Whether this is no person, but holds the lines whose voices were not looked at.
pub(crate) fn is_unidentified(speaker: &Speaker) -> bool {
    !speaker.named && speaker.name == UNIDENTIFIED
}

pub(crate) fn unidentified(track: Track) -> Speaker {
    Speaker {
        name: UNIDENTIFIED.into(),
        side: side_of(track),
        track: Some(track),
        ..Speaker::default()
    }
}

fn side_of(track: Track) -> Side {
    if track == Track::Mic { Side::Team } else { Side::External }
}

/// The speaker that a track begins with.
pub(crate) fn first_speaker(track: Track, settings: &Settings) -> Speaker {
    let (name, side, named) = match track {
        Track::Mic if settings.shared_microphone => ("This room", Side::Team, false),
        Track::Mic => (settings.user_name.as_str(), Side::Team, true),
        Track::System => ("Them", Side::External, false),
    };
    Speaker { name: name.into(), side, named, track: Some(track), ..Speaker::default() }
}

/// Adds someone to a track. A label such as "Them" no longer fits one person among several, so
/// whoever has it is numbered too.
pub(crate) fn add_voice(transcript: &mut Transcript, track: Track) -> Id {
    const LABEL: &str = "Speaker ";
    let unused = |speakers: &[Speaker]| {
        let is_free = |name: &String| {
            speakers
                .iter()
                .all(|speaker| speaker.name != *name && !speaker.former_names.contains(name))
        };
        (1..).map(|number| format!("{LABEL}{number}")).find(is_free).unwrap_or_default()
    };
    for index in 0..transcript.speakers.len() {
        let (label, speaker) = (unused(&transcript.speakers), &mut transcript.speakers[index]);
        let is_side_label =
            !speaker.named && !speaker.name.starts_with(LABEL) && !is_unidentified(speaker);
        if speaker.track == Some(track) && is_side_label {
            speaker.rename(label);
        }
    }
    transcript.add_speaker(Speaker {
        name: unused(&transcript.speakers),
        side: side_of(track),
        track: Some(track),
        ..Speaker::default()
    })
}
