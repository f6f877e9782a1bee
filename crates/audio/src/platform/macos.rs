//! Core Audio, macOS 14.6 or later. Opening an output device for input makes a tap on it.

use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{Device, Host, SupportedStreamConfig};

pub const SILENT_MICROPHONE_REMEDY: &str =
    "Allow Sotto under System Settings, Privacy & Security, Microphone.";
pub const SYSTEM_AUDIO_PAUSES: bool = false;

pub fn host() -> Result<Host, cpal::Error> {
    Ok(cpal::default_host())
}

pub fn is_microphone(device: &Device) -> bool {
    device.supports_input()
}

/// A device that also has inputs would record its microphone instead of being tapped.
fn can_be_tapped(device: &Device) -> bool {
    device.supports_output() && !device.supports_input()
}

pub fn system_sources(host: &Host) -> Vec<Device> {
    host.devices().into_iter().flatten().filter(can_be_tapped).collect()
}

pub fn default_system_source(host: &Host) -> Option<Device> {
    host.default_output_device().filter(can_be_tapped)
}

pub fn input_config(device: &Device) -> Result<SupportedStreamConfig, cpal::Error> {
    device.default_input_config().or_else(|_| device.default_output_config())
}
