//! WASAPI. Opening an output device for input gives its loopback.

use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{Device, Host, SupportedStreamConfig};

pub const SILENT_MICROPHONE_REMEDY: &str =
    "Unmute it, and allow desktop apps under Settings, Privacy & security, Microphone.";
pub const SYSTEM_AUDIO_PAUSES: bool = true;

pub fn host() -> Result<Host, cpal::Error> {
    Ok(cpal::default_host())
}

pub fn is_microphone(device: &Device) -> bool {
    device.supports_input()
}

pub fn system_sources(host: &Host) -> Vec<Device> {
    host.output_devices().into_iter().flatten().collect()
}

pub fn default_system_source(host: &Host) -> Option<Device> {
    host.default_output_device()
}

pub fn input_config(device: &Device) -> Result<SupportedStreamConfig, cpal::Error> {
    device.default_input_config().or_else(|_| device.default_output_config())
}
