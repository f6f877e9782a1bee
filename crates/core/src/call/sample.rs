//! The built-in sample meeting.

use sotto_audio::Loudspeaker;
use sotto_protocol::*;

use crate::{Core, blocking};

const AUDIO: PerTrack<&[u8]> = PerTrack {
    mic: include_bytes!("../../../../sample/mic.opus"),
    system: include_bytes!("../../../../sample/system.opus"),
};

impl Core {
    pub(crate) fn sample_file(&self, track: Track) -> Result<std::path::PathBuf> {
        let path = self.paths.home.join(format!("sample-{track}.opus"));
        if !std::fs::read(&path).is_ok_and(|there| there == AUDIO[track]) {
            std::fs::write(&path, AUDIO[track])
                .context(ErrorCode::Storage, "The sample could not be unpacked")?;
        }
        Ok(path)
    }
}

impl Handle<StartSample> for Core {
    async fn handle(&self, StartSample { speed }: StartSample) -> Result<Id> {
        let sources = PerTrack::try_from_fn(|track| {
            self.sample_file(track).map(|path| Some(Source::File(path)))
        })?;
        let plan = MeetingPlan {
            title: "Sample sales call (fiction, synthetic voices)".into(),
            meeting_type: MeetingType::ClientSales,
            context: "I sell route-planning software to delivery companies.".into(),
            ..MeetingPlan::default()
        };
        // Without a loudspeaker the sample is still worth watching.
        let aloud = if speed.is_none_or(|speed| speed == 1.0) {
            blocking(Loudspeaker::open).await.ok()
        } else {
            None
        };
        let options =
            CallOptions { sources, speed, language: Some("en".into()), ..CallOptions::default() };
        self.start_call(options, plan, aloud).await
    }
}
