//! PulseAudio, or PipeWire through its PulseAudio server. Each output has a `.monitor` source.

use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{Device, Host, SupportedStreamConfig};

pub const SILENT_MICROPHONE_REMEDY: &str = "Unmute it in the system's sound settings.";
/// Whether system audio delivers nothing at all while nothing plays.
pub const SYSTEM_AUDIO_PAUSES: bool = false;

/// Bare ALSA is not used: it has no monitors, and it takes the microphone away from the call.
pub fn host() -> Result<Host, cpal::Error> {
    cpal::host_from_id(cpal::HostId::PulseAudio)
}

fn is_monitor(device: &Device) -> bool {
    device.id().is_ok_and(|id| id.id().ends_with(".monitor"))
}

pub fn is_microphone(device: &Device) -> bool {
    device.supports_input() && !is_monitor(device)
}

pub fn system_sources(host: &Host) -> Vec<Device> {
    host.devices().into_iter().flatten().filter(is_monitor).collect()
}

pub fn default_system_source(host: &Host) -> Option<Device> {
    let monitor = format!("{}.monitor", host.default_output_device()?.id().ok()?.id());
    system_sources(host).into_iter().find(|device| device.id().is_ok_and(|id| id.id() == monitor))
}

pub fn input_config(device: &Device) -> Result<SupportedStreamConfig, cpal::Error> {
    device.default_input_config()
}
