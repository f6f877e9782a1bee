use std::path::Path;

use sotto_audio::{Mix, Recorder};
use sotto_protocol::*;

pub(super) fn write(mut mix: Mix, format: ExportFormat, path: &Path) -> Result<()> {
    if format == ExportFormat::Opus {
        let mut recorder = Recorder::create(path)?.unhurried();
        mix.try_for_each(|samples| recorder.write(&samples))?;
        return recorder.finish();
    }
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: SAMPLE_RATE as u32,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let write = || {
        let mut writer = hound::WavWriter::create(path, spec)?;
        mix.flatten().try_for_each(|sample| writer.write_sample((sample * 32767.0) as i16))?;
        writer.finalize()
    };
    write().context(ErrorCode::Storage, "The audio could not be written")
}
