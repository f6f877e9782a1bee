//! How each system exposes microphones and the sound it plays.
//!
//! Each file gives `host`, `is_microphone`, `system_sources`, `default_system_source`,
//! `input_config`, `SILENT_MICROPHONE_REMEDY` and `SYSTEM_AUDIO_PAUSES`.

#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "linux.rs")]
mod current;

pub(crate) use current::*;
