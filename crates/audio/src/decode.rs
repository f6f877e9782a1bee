use std::fs::File;
use std::path::Path;
use std::sync::LazyLock;

use sotto_protocol::{Context, Error, ErrorCode, Result, SAMPLE_RATE, clock, seconds_of};
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::codecs::registry::CodecRegistry;
use symphonia::core::errors::Error as MediaError;
use symphonia::core::formats::{FormatReader, TrackType, probe::Hint};
use symphonia::core::io::MediaSourceStream;

use crate::Resampler;

static CODECS: LazyLock<CodecRegistry> = LazyLock::new(|| {
    let mut codecs = CodecRegistry::new();
    symphonia::default::register_enabled_codecs(&mut codecs);
    codecs.register_audio_decoder::<symphonia_adapter_libopus::OpusDecoder>();
    codecs
});

/// An audio or video file, recognised by its content and decoded as a stream.
pub struct AudioFile {
    name: String,
    container: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track_id: u32,
    resampler: Option<(u32, Resampler)>,
    interleaved: Vec<f32>,
    ended: bool,
    damaged: bool,
    produced: usize,
    seconds: Option<f64>,
}

impl AudioFile {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let unsupported = |why: &str| {
            Error::new(ErrorCode::Audio, format!("{name} {why}."))
                .remedy("Sotto reads WAV, FLAC, MP3, M4A, MP4, MOV, MKV, Ogg and WebM.")
        };
        let file =
            File::open(path).context(ErrorCode::Audio, format!("{name} could not be opened"))?;
        if file.metadata().is_ok_and(|about| about.is_file() && about.len() == 0) {
            return Err(Error::new(ErrorCode::Audio, format!("{name} is empty.")));
        }
        let stream = MediaSourceStream::new(Box::new(file), Default::default());
        let container = symphonia::default::get_probe()
            .probe(&Hint::new(), stream, Default::default(), Default::default())
            .map_err(|_| unsupported("is not audio that Sotto can read"))?;
        let track = container.default_track(TrackType::Audio);
        let parameters = track.and_then(|track| track.codec_params.as_ref()?.audio());
        let (track, parameters) =
            track.zip(parameters).ok_or_else(|| unsupported("has no sound"))?;
        let decoder = CODECS
            .make_audio_decoder(parameters, &Default::default())
            .map_err(|_| unsupported("uses a codec that Sotto cannot decode"))?;
        let seconds = track.num_frames.zip(parameters.sample_rate);
        Ok(Self {
            seconds: seconds.map(|(frames, rate)| frames as f64 / f64::from(rate)),
            track_id: track.id,
            name,
            container,
            decoder,
            resampler: None,
            interleaved: Vec::new(),
            ended: false,
            damaged: false,
            produced: 0,
        })
    }

    /// The length that the file's header claims, if it does.
    pub fn seconds(&self) -> Option<f64> {
        self.seconds
    }

    /// Appends about `wanted` samples to `out`. False once the file is used up.
    pub fn read(&mut self, wanted: usize, out: &mut Vec<f32>) -> Result<bool> {
        let before = out.len();
        while !self.ended && out.len() < before + wanted {
            self.decode_packet(out)?;
        }
        self.produced += out.len() - before;
        if self.ended && self.produced == 0 {
            return Err(Error::new(
                ErrorCode::Audio,
                format!("{} has no readable sound.", self.name),
            ));
        }
        Ok(out.len() > before)
    }

    /// Says so if part of the file could not be read. Meaningful once the file is used up.
    pub fn warning(&self) -> Option<String> {
        let read = seconds_of(self.produced);
        let cut_short = self.seconds.is_some_and(|claimed| claimed - read > 1.0);
        (self.damaged || cut_short)
            .then(|| format!("{} is cut off or damaged; {} could be read.", self.name, clock(read)))
    }

    fn decode_packet(&mut self, out: &mut Vec<f32>) -> Result<()> {
        let packet = match self.container.next_packet() {
            Ok(Some(packet)) if packet.track_id == self.track_id => packet,
            Ok(Some(_)) => return Ok(()),
            end => {
                // Streamed recordings end without a marker, so running out of bytes is no damage.
                self.damaged |= !matches!(end, Ok(None) | Err(MediaError::IoError(_)));
                self.ended = true;
                self.flush(out);
                return Ok(());
            }
        };
        let Ok(decoded) = self.decoder.decode(&packet) else {
            self.damaged = true;
            return Ok(());
        };
        let (rate, channels) = (decoded.spec().rate(), decoded.spec().channels().count().max(1));
        decoded.copy_to_vec_interleaved(&mut self.interleaved);
        let mono: Vec<f32> = self
            .interleaved
            .chunks_exact(channels)
            .map(|frame| frame.iter().sum::<f32>() / channels as f32)
            // One NaN in a float file would poison every filter and model after it.
            .map(|sample| if sample.is_finite() { sample } else { 0.0 })
            .collect();
        if self.resampler.as_ref().is_some_and(|(known, _)| *known != rate) {
            self.flush(out);
        }
        let (_, resampler) = match &mut self.resampler {
            Some(known) => known,
            none => none.insert((rate, Resampler::new(rate as usize, SAMPLE_RATE)?)),
        };
        resampler.push(&mono, out);
        Ok(())
    }

    fn flush(&mut self, out: &mut Vec<f32>) {
        if let Some((_, mut resampler)) = self.resampler.take() {
            resampler.finish(out);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(bytes: &[u8]) -> String {
        let file = tempfile::NamedTempFile::with_suffix(".wav").unwrap();
        std::fs::write(&file, bytes).unwrap();
        AudioFile::open(file.path()).err().unwrap().to_string()
    }

    #[test]
    fn files_that_are_not_audio_are_refused_with_the_cause() {
        assert!(refusal(b"").contains("is empty"));
        assert!(refusal(b"Dear diary, no sound today.").contains("is not audio"));
    }
}
