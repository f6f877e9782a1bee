//! Transcribing audio that is all there already, several utterances at a time.

use std::collections::VecDeque;
use std::thread::ScopedJoinHandle;

use sotto_protocol::*;
use sotto_speech::{Utterance, VoiceListener};
use sotto_store::Line;

use super::Transcriber;

/// One utterance leaves cores idle while it is decoded, and others' encoding fills them.
const AT_ONCE: usize = 3;

impl Transcriber {
    /// `keep` is given each utterance's end and its line, in order.
    pub fn hear_out(
        &mut self,
        track: Track,
        mut listener: VoiceListener,
        blocks: impl Iterator<Item = Result<Vec<f32>>>,
        mut keep: impl FnMut(usize, Option<Line>) -> Result<()>,
    ) -> Result<()> {
        // Twice the lanes, since a short utterance often waits for a stage that a long one is in.
        let at_once = self.errand.core.models.lanes().map_or(AT_ONCE, |lanes| 2 * lanes);
        std::thread::scope(|scope| {
            let (mut running, mut begun) =
                (VecDeque::<ScopedJoinHandle<(Self, usize, Result<_>)>>::new(), 0);
            let mut next = |utterance: Option<Utterance>| {
                // The first goes alone, so that the others know its language. So do all beside a call.
                let alone = utterance.is_none()
                    || (begun == 1 && self.recognizer.language().is_none())
                    || self.errand.core.events.read(|now| now.call.is_some());
                while running.len() >= if alone { 1 } else { at_once }
                    && let Some(oldest) = running.pop_front()
                {
                    let (after, end, line) =
                        oldest.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                    *self = after;
                    keep(end, line?)?;
                }
                if let Some(utterance) = utterance {
                    let mut own = self.clone();
                    begun += 1;
                    running.push_back(scope.spawn(move || {
                        let line = own.line(track, &utterance);
                        (own, utterance.end(), line)
                    }));
                }
                Ok(())
            };
            for samples in blocks {
                listener.push(&samples?)?.into_iter().map(Some).try_for_each(&mut next)?;
            }
            listener.finish().into_iter().map(Some).chain([None]).try_for_each(next)
        })
    }
}
