//! Listing devices, trying them out, and changing them in mid-call.

use sotto_audio::{Capture, CaptureEvent, describe_source};
use sotto_protocol::*;

use super::{Slot, recorder};
use crate::{Core, blocking};

impl Core {
    /// Moves the call to a device that has been picked since it began.
    pub(super) async fn follow_device_settings(&self) {
        let Slot::Live(call) = &mut *self.call.lock().await else { return };
        for track in Track::BOTH {
            let chosen = self.events.read(|now| now.settings.device(track).to_owned());
            if let Some(known) =
                call.device_settings[track].as_mut().filter(|known| **known != chosen)
            {
                let _ = call.capture.switch(track, &Source::from_setting(&chosen));
                *known = chosen;
            }
        }
    }
}

impl Handle<ListDevices> for Core {
    async fn handle(&self, _: ListDevices) -> Result<PerTrack<Vec<Device>>> {
        blocking(sotto_audio::list_devices).await
    }
}

impl Handle<TestDevices> for Core {
    async fn handle(&self, TestDevices { on }: TestDevices) -> Result<PerTrack<Option<Error>>> {
        let mut slot = self.call.lock().await;
        if matches!(*slot, Slot::Live(_)) {
            return Ok(PerTrack::default());
        }
        *slot = Slot::Free;
        if !on {
            return Ok(PerTrack::default());
        }
        let settings = self.store.settings().await?;
        let sources = PerTrack::from_fn(|track| Source::from_setting(settings.device(track)));
        let (core, mut meter) = (self.clone(), recorder::Meter::default());
        let show = move |event| {
            if let CaptureEvent::Audio(block) = event {
                meter.show(&core, &block, 0.0);
            }
        };
        *slot = Slot::Testing { _capture: Capture::start(Capture::prepare(&sources)?, 1.0, show) };
        drop(slot);
        blocking(move || {
            Ok(PerTrack::from_fn(|track| describe_source(track, &sources[track]).err()))
        })
        .await
    }
}
