//! Transcribes recorded audio that live transcription missed, for whatever reason.

use std::sync::Arc;

use sotto_agents::Crew;

use sotto_protocol::*;
use sotto_speech::VoiceListener;
use sotto_store::Gap;

use super::{Scribe, TrackReader, Transcriber};
use crate::host::Errand;
use crate::{Core, blocking};

impl Core {
    /// Only the holder of the meeting's claim may call this, and only once at a time.
    pub(crate) async fn catch_up(
        &self,
        meeting_id: Id,
        model_id: &str,
        crew: Option<Arc<Crew<Errand>>>,
        gauge: impl Fn(f64) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let gaps = self.store.gaps(meeting_id).await?;
        let (scribe, model_id) = (Scribe::new(self, meeting_id, crew).await?, model_id.to_owned());
        blocking(move || {
            let mut transcribers = PerTrack::<Option<Transcriber>>::default();
            let (all, mut done) = (gaps.iter().map(|gap| gap.span.len()).sum::<usize>(), 0);
            let mut advance = |samples| {
                done += samples;
                gauge(done as f64 / all as f64)
            };
            gaps.iter().try_for_each(|gap| {
                let new =
                    || Transcriber::new(scribe.core.errand(meeting_id), &model_id, &gap.language);
                fill(&scribe, transcribers[gap.track].get_or_insert_with(new), gap, &mut advance)
            })
        })
        .await
    }
}

fn fill(
    scribe: &Scribe,
    transcriber: &mut Transcriber,
    Gap { track, span, .. }: &Gap,
    advance: &mut impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    let core = &scribe.core;
    let listener =
        VoiceListener::new(&core.models.runtime()?, super::pace_for(&scribe.tracks), span.start)?;
    let mut saved_until = span.start;
    let mut save = |until: usize, line| {
        let span = std::mem::replace(&mut saved_until, until)..until;
        core.runtime.block_on(async {
            let lines = scribe.unlabelled(scribe.without_echoes(line).await?).await?;
            scribe.save(*track, span, lines).await
        })
    };
    let blocks = TrackReader::open(&core.paths, scribe.meeting_id, *track, span.clone())?
        .map(|samples| advance(samples.len()).map(|()| samples));
    transcriber.hear_out(*track, listener, blocks, &mut save)?;
    save(span.end, None)
}
