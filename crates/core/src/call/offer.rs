//! Offers to record when another program begins to use the microphone. It never starts a call.

use std::time::Duration;

use sotto_protocol::*;

use crate::{Core, blocking};

const LOOK_EVERY: Duration = Duration::from_secs(2);

impl Core {
    /// Runs for as long as the program does.
    pub async fn watch_microphone(self) {
        let mut known = None;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let (wanted, recording) = self.events.read(|now| {
                (now.settings.offer_recording && now.settings.first_run_done, now.call.is_some())
            });
            let user = if wanted {
                blocking(|| Ok(sotto_audio::microphone_user())).await.unwrap_or_default()
            } else {
                None
            };
            // Once for each use, so that ending a recording before its call brings no new offer.
            if std::mem::replace(&mut known, user.clone()) != user && !recording {
                self.events.emit(Event::RecordingOffered { program: user });
            }
        }
    }
}

impl Handle<DeclineOffer> for Core {
    async fn handle(&self, _: DeclineOffer) -> Result<()> {
        self.events.emit(Event::RecordingOffered { program: None });
        Ok(())
    }
}
