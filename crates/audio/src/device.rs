//! Finding the device that a track should listen to.

use cpal::Host;
use cpal::traits::{DeviceTrait, HostTrait};
use sotto_protocol::{Device, Error, ErrorCode, PerTrack, Result, Source, Track};

use crate::platform;

pub(crate) fn connect() -> Result<Host> {
    platform::host().map_err(|error| {
        let message = match error.kind() {
            cpal::ErrorKind::HostUnavailable | cpal::ErrorKind::StreamInvalidated => {
                "The sound server is not running.".into()
            }
            _ => format!("The sound server refused the connection: {error}."),
        };
        Error::new(ErrorCode::Audio, message)
            .remedy("Start PipeWire or PulseAudio, and check that `pactl info` reaches it.")
    })
}

pub(crate) fn identify(device: &cpal::Device) -> Device {
    Device {
        id: device.id().map(|id| id.id().to_owned()).unwrap_or_default(),
        name: device.description().map(|about| about.name().to_owned()).unwrap_or_default(),
    }
}

fn candidates(host: &Host, track: Track) -> Vec<cpal::Device> {
    match track {
        Track::Mic => {
            host.devices().into_iter().flatten().filter(platform::is_microphone).collect()
        }
        Track::System => platform::system_sources(host),
    }
}

pub fn list_devices() -> Result<PerTrack<Vec<Device>>> {
    let host = connect()?;
    Ok(PerTrack::from_fn(|track| candidates(&host, track).iter().map(identify).collect()))
}

/// The device for a track, and a notice if it stands in for one that has gone.
pub(crate) fn choose(
    host: &Host,
    track: Track,
    wanted: Option<&str>,
) -> Result<(cpal::Device, Option<Error>)> {
    let named = wanted.and_then(|wanted| {
        candidates(host, track).into_iter().find(|device| {
            let Device { id, name } = identify(device);
            id == wanted || name.eq_ignore_ascii_case(wanted)
        })
    });
    if let Some(device) = named {
        return Ok((device, None));
    }
    let default = match track {
        // With no microphone left, PulseAudio makes a monitor the default input.
        Track::Mic => host.default_input_device().filter(platform::is_microphone),
        Track::System => platform::default_system_source(host),
    };
    let problem = |message: String| {
        Error::new(ErrorCode::Audio, message).remedy("Plug it in, or pick a device in Settings.")
    };
    match (default, wanted) {
        (Some(device), None) => Ok((device, None)),
        (Some(device), Some(wanted)) => {
            let instead = identify(&device).name;
            Ok((device, Some(problem(format!("\"{wanted}\" is not connected; using {instead}.")))))
        }
        (None, Some(wanted)) => Err(problem(format!("\"{wanted}\" is not connected."))),
        (None, None) => Err(problem(match track {
            Track::Mic => "No microphone was found.".into(),
            Track::System => "No output was found whose sound can be recorded.".into(),
        })),
    }
}

/// The name of what a track would record now.
pub fn describe_source(track: Track, source: &Source) -> Result<String> {
    let wanted = match source {
        Source::None => return Ok("switched off".into()),
        Source::File(path) => return Ok(path.display().to_string()),
        Source::Default => None,
        Source::Device(name) => Some(name.as_str()),
    };
    match choose(&connect()?, track, wanted)? {
        (device, None) => Ok(identify(&device).name),
        (_, Some(notice)) => Err(notice),
    }
}

pub(crate) fn explain(device: &str, error: &cpal::Error) -> Error {
    let (problem, remedy) = match error.kind() {
        cpal::ErrorKind::DeviceBusy => {
            ("is in use by another program".into(), "Close that program, or pick another device.")
        }
        cpal::ErrorKind::PermissionDenied => {
            ("may not be recorded".into(), "Allow Sotto to record in the system's settings.")
        }
        cpal::ErrorKind::DeviceNotAvailable => {
            ("was disconnected".into(), "Plug it in, or pick another device.")
        }
        _ => (format!("could not be opened ({error})"), "Pick another device in Settings."),
    };
    Error::new(ErrorCode::Audio, format!("{device} {problem}.")).remedy(remedy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_device_is_named_with_a_remedy() {
        let error = explain("Desk mic", &cpal::ErrorKind::DeviceBusy.into());
        assert_eq!(error.message, "Desk mic is in use by another program.");
        assert!(error.remedy.contains("Close that program"));
    }
}
