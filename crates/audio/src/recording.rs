//! A track on disk: Ogg Opus in 20 ms packets, one page a second. Each page stands alone, so a
//! file that was cut off by a crash is valid up to its last whole page.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::Path;

use ogg::{PacketReader, PacketWriteEndInfo, PacketWriter};
use opus::{Application, Bitrate, Channels, Decoder, Encoder};
use sotto_protocol::{Context, Error, ErrorCode, Result, SAMPLE_RATE};

const PACKET: usize = SAMPLE_RATE / 50;
const PACKETS_PER_PAGE: usize = 50;
/// Both tracks together stay under 24 MB an hour, and far less when one side is quiet.
const BITS_PER_SECOND: i32 = 24_000;
/// Ogg Opus counts time at 48 kHz whatever the audio's rate.
const TICKS_PER_SAMPLE: usize = 48_000 / SAMPLE_RATE;
const STREAM_SERIAL: u32 = 1;

pub struct Recorder {
    /// Holds what the disk has not taken yet, so that a disk that is full for a while loses nothing.
    pages: PacketWriter<'static, Vec<u8>>,
    file: File,
    encoder: Encoder,
    waiting: Vec<f32>,
    packets: usize,
    samples: usize,
    /// Samples by which the decoder's output trails the input.
    pre_skip: usize,
    /// Each page is forced to disk as it is written.
    durable: bool,
}

fn unwritable<T>(result: Result<T, impl std::fmt::Display>) -> Result<T> {
    result
        .context(ErrorCode::Storage, "The recording could not be written")
        .map_err(|error| error.remedy("Free some disk space."))
}

impl Recorder {
    pub fn create(path: &Path) -> Result<Self> {
        let mut encoder =
            unwritable(Encoder::new(SAMPLE_RATE as u32, Channels::Mono, Application::Voip))?;
        unwritable(encoder.set_bitrate(Bitrate::Bits(BITS_PER_SECOND)))?;
        // The top setting doubles the processor time for no gain in recognition.
        unwritable(encoder.set_complexity(3))?;
        let pre_skip = unwritable(encoder.get_lookahead())? as usize;

        let mut head = b"OpusHead\x01\x01".to_vec();
        head.extend(((pre_skip * TICKS_PER_SAMPLE) as u16).to_le_bytes());
        head.extend((SAMPLE_RATE as u32).to_le_bytes());
        head.extend([0; 3]);
        let tags = b"OpusTags\x05\0\0\0Sotto\0\0\0\0".to_vec();
        let (mut pages, file) =
            (PacketWriter::new(Vec::new()), unwritable(File::create_new(path))?);
        for header in [head, tags] {
            unwritable(pages.write_packet(header, STREAM_SERIAL, PacketWriteEndInfo::EndPage, 0))?;
        }
        let mut recorder = Self {
            pages,
            file,
            encoder,
            waiting: Vec::new(),
            packets: 0,
            samples: 0,
            pre_skip,
            durable: false,
        };
        recorder.flush().map(|()| Self { durable: true, ..recorder })
    }

    /// For audio that can be read again from its source, and so need not survive a power cut.
    pub fn unhurried(self) -> Self {
        Self { durable: false, ..self }
    }

    /// Carries on a recording, or begins one, after filling it with silence up to `position`. The
    /// old packets are copied as they are, and take the old file's place only when all are there.
    pub fn resume(path: &Path, position: usize) -> Result<Self> {
        let copy = path.with_extension("resumed");
        let _ = std::fs::remove_file(&copy);
        let mut recorder = Self::create(&copy)?.unhurried();
        let (mut earlier, silence) = (
            path.exists().then(|| Recording::open(path, 0)).transpose()?,
            recorder.encode(&[0.0; PACKET])?,
        );
        for _ in 0..position.div_ceil(PACKET) {
            let packet = earlier
                .as_mut()
                .and_then(Recording::next_packet)
                .map_or_else(|| silence.clone(), |packet| packet.data);
            recorder.samples += PACKET;
            recorder.put(packet, recorder.next_boundary())?;
            recorder.flush()?;
        }
        if earlier.is_some_and(|earlier| earlier.damaged) {
            let _ = std::fs::remove_file(&copy);
            return Err(Error::new(
                ErrorCode::Storage,
                "The earlier recording is damaged, so it is left as it is.",
            )
            .remedy("Start a new meeting."));
        }
        unwritable(recorder.file.sync_data())?;
        unwritable(std::fs::rename(copy, path))?;
        Ok(Self { durable: true, ..recorder })
    }

    /// Where a recording of this length can be carried on from: past its last packet, on a page's edge.
    pub fn resume_position(samples: usize) -> usize {
        (samples + PACKET).next_multiple_of(PACKET * PACKETS_PER_PAGE)
    }

    fn next_boundary(&self) -> PacketWriteEndInfo {
        match (self.packets + 1).is_multiple_of(PACKETS_PER_PAGE) {
            true => PacketWriteEndInfo::EndPage,
            false => PacketWriteEndInfo::NormalPacket,
        }
    }

    /// After a failure the samples are kept, and written once that is possible again.
    pub fn write(&mut self, samples: &[f32]) -> Result<()> {
        self.samples += samples.len();
        self.waiting.extend_from_slice(samples);
        while self.waiting.len() >= PACKET {
            self.encode_packet(self.next_boundary())?;
        }
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        let unwritten = self.pages.inner_mut();
        if unwritten.is_empty() {
            return Ok(());
        }
        while !unwritten.is_empty() {
            unwritten.drain(..unwritable(self.file.write(unwritten))?);
        }
        if self.durable { unwritable(self.file.sync_data()) } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<()> {
        let packets = (self.waiting.len() + self.pre_skip).div_ceil(PACKET);
        self.waiting.resize(packets * PACKET, 0.0);
        for _ in 1..packets {
            self.encode_packet(PacketWriteEndInfo::NormalPacket)?;
        }
        self.encode_packet(PacketWriteEndInfo::EndStream)?;
        Self { durable: true, ..self }.flush()
    }

    fn encode_packet(&mut self, boundary: PacketWriteEndInfo) -> Result<()> {
        let samples: Vec<_> = self.waiting.drain(..PACKET).collect();
        let packet = self.encode(&samples)?;
        self.put(packet, boundary)
    }

    fn encode(&mut self, samples: &[f32]) -> Result<Vec<u8>> {
        unwritable(self.encoder.encode_vec_float(samples, 400))
    }

    fn put(&mut self, packet: Vec<u8>, boundary: PacketWriteEndInfo) -> Result<()> {
        self.packets += 1;
        let position = (self.packets * PACKET).min(self.samples + self.pre_skip) * TICKS_PER_SAMPLE;
        unwritable(self.pages.write_packet(packet, STREAM_SERIAL, boundary, position as u64))
    }
}

/// Reads a recorded track from any position, also while it is still being written.
pub struct Recording {
    packets: PacketReader<BufReader<File>>,
    decoder: Decoder,
    /// Decoded samples that lie before the wanted position.
    discard: usize,
    /// Reading stopped at a bad page, and not at the end or a torn last page.
    damaged: bool,
}

impl Recording {
    pub fn open(path: &Path, from_sample: usize) -> Result<Self> {
        /// Packets decoded before the position, for the decoder to settle.
        const RUN_UP: usize = 5;
        let attempt = format!("The recording {} could not be read", path.display());
        let file = File::open(path).context(ErrorCode::Storage, &attempt)?;
        let mut packets = PacketReader::new(BufReader::new(file));
        let head = packets.read_packet_expected().context(ErrorCode::Storage, &attempt)?.data;
        let Some(&[low, high]) = head.strip_prefix(b"OpusHead").and_then(|rest| rest.get(2..4))
        else {
            return Err(Error::new(ErrorCode::Storage, format!("{attempt}: it is not Opus.")));
        };
        let decoder =
            Decoder::new(SAMPLE_RATE as u32, Channels::Mono).context(ErrorCode::Audio, &attempt)?;
        let position =
            from_sample + usize::from(u16::from_le_bytes([low, high])) / TICKS_PER_SAMPLE;
        let skipped = (position / PACKET).saturating_sub(RUN_UP);
        let mut recording =
            Self { packets, decoder, discard: position - skipped * PACKET, damaged: false };
        // The first of these is the tags packet.
        std::iter::from_fn(|| recording.next_packet()).nth(skipped);
        Ok(recording)
    }

    /// How many samples the file holds, found without decoding.
    pub fn length(path: &Path) -> Result<usize> {
        let mut recording = Self::open(path, 0)?;
        let ticks = std::iter::from_fn(|| recording.next_packet()).last().map(|p| p.absgp_page());
        Ok((ticks.unwrap_or(0) as usize / TICKS_PER_SAMPLE).saturating_sub(recording.discard))
    }

    /// Appends about `wanted` samples to `out`. False at the end of the recording.
    pub fn read(&mut self, wanted: usize, out: &mut Vec<f32>) -> bool {
        let before = out.len();
        while out.len() < before + wanted
            && let Some(packet) = self.next_packet()
        {
            let mut samples = [0.0; PACKET];
            if self.decoder.decode_float(&packet.data, &mut samples, false).is_err() {
                samples.fill(0.0);
            }
            let skip = self.discard.min(PACKET);
            self.discard -= skip;
            out.extend_from_slice(&samples[skip..]);
        }
        out.len() > before
    }

    /// The loudness of `bars` equal parts of `length` samples. Only a few moments of each are decoded.
    pub fn loudness(mut self, length: usize, bars: usize) -> Vec<f32> {
        const MOMENT: usize = 4;
        let packets = (length / PACKET).max(1);
        let (stride, mut loudness) = ((packets / bars / 6).max(MOMENT), vec![0.0_f32; bars]);
        for index in 0..packets {
            let (Some(packet), mut samples) = (self.next_packet(), [0.0; PACKET]) else { break };
            if index % stride < MOMENT
                && self.decoder.decode_float(&packet.data, &mut samples, false).is_ok()
            {
                let bar = &mut loudness[index * bars / packets];
                *bar = bar.max(crate::rms(&samples));
            }
        }
        loudness
    }

    fn next_packet(&mut self) -> Option<ogg::Packet> {
        let read = self.packets.read_packet();
        self.damaged |= read.as_ref().is_err_and(|error| !matches!(error, ogg::OggReadError::ReadError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof));
        read.ok().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AudioFile, rms, tone};

    /// Ten seconds that are silent except for the fifth.
    fn record(path: &Path) -> Recorder {
        let mut recorder = Recorder::create(path).unwrap();
        for second in 0..10 {
            let hertz = if second == 4 { 300.0 } else { 0.0 };
            recorder.write(&tone(hertz, SAMPLE_RATE, SAMPLE_RATE)).unwrap();
        }
        recorder
    }

    #[test]
    fn a_recording_reads_back_from_any_position() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mic.opus");
        record(&path).finish().unwrap();
        assert_eq!(Recording::length(&path), Ok(10 * SAMPLE_RATE));
        let mut heard = Vec::new();
        Recording::open(&path, 4 * SAMPLE_RATE - 800).unwrap().read(1600, &mut heard);
        assert!(rms(&heard[..700]) < 0.02 && rms(&heard[900..1600]) > 0.15);
    }

    #[test]
    fn other_readers_accept_a_recording() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mic.opus");
        record(&path).finish().unwrap();
        let (mut file, mut heard) = (AudioFile::open(&path).unwrap(), Vec::new());
        while file.read(SAMPLE_RATE, &mut heard).unwrap() {}
        assert!(heard.len().abs_diff(10 * SAMPLE_RATE) < PACKET);
        assert!(rms(&heard[4 * SAMPLE_RATE..5 * SAMPLE_RATE]) > 0.2);
        assert_eq!(file.warning(), None);
    }

    #[test]
    fn a_resumed_recording_keeps_its_sound_and_adds_the_new_at_its_position() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mic.opus");
        record(&path).finish().unwrap();
        let mut recorder =
            Recorder::resume(&path, Recorder::resume_position(10 * SAMPLE_RATE)).unwrap();
        recorder.write(&tone(300.0, SAMPLE_RATE, SAMPLE_RATE)).unwrap();
        recorder.finish().unwrap();
        assert_eq!(Recording::length(&path), Ok(12 * SAMPLE_RATE));
        let loud = crate::Mix::open(&[path], 0)
            .unwrap()
            .flatten()
            .collect::<Vec<_>>()
            .chunks_exact(SAMPLE_RATE)
            .map(|second| rms(second) > 0.2)
            .collect::<Vec<_>>();
        assert_eq!(Vec::from_iter((0..12).filter(|second| loud[*second])), [4, 11]);
    }

    #[test]
    fn a_torn_page_costs_only_its_own_second() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mic.opus");
        drop(record(&path));
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(&path, &bytes[..bytes.len() - 7]).unwrap();
        assert!(Recording::length(&path).unwrap().abs_diff(9 * SAMPLE_RATE) < PACKET);
    }

    #[test]
    fn a_recording_with_a_bad_page_is_not_replaced_by_its_beginning() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mic.opus");
        record(&path).finish().unwrap();
        let mut bytes = std::fs::read(&path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        std::fs::write(&path, &bytes).unwrap();
        assert!(
            Recorder::resume(&path, 11 * SAMPLE_RATE).is_err()
                && std::fs::read(&path).unwrap() == bytes
        );
    }

    #[test]
    fn two_tracks_of_unbroken_noise_stay_under_30_mb_an_hour() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mic.opus");
        let noise: Vec<f32> = (0..20 * SAMPLE_RATE as u64)
            .map(|i| (i * i * 7919 % 1009) as f32 / 1009.0 - 0.5)
            .collect();
        let mut recorder = Recorder::create(&path).unwrap();
        recorder.write(&noise).unwrap();
        recorder.finish().unwrap();
        assert!(std::fs::metadata(&path).unwrap().len() * 180 * 2 < 30_000_000);
    }
}
