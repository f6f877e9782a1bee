"""Voice sample/script.tsv with Piper, as one Opus file for each side of the call.

Needs ffmpeg and `pip install piper-tts huggingface_hub`.
"""

import subprocess
from functools import cache
from pathlib import Path

from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

SAMPLE = Path(__file__).parent.parent / "sample"
RATE = 22_050


@cache
def load(name: str) -> PiperVoice:
    locale, speaker, quality = name.split("-")
    path = f"en/{locale}/{speaker}/{quality}/{name}.onnx"
    hf_hub_download("rhasspy/piper-voices", path + ".json")
    return PiperVoice.load(hf_hub_download("rhasspy/piper-voices", path))


def silence(seconds: float) -> bytes:
    return bytes(2 * int(seconds * RATE))


def main() -> None:
    tracks = {"mic": silence(0.8), "system": silence(0.8)}
    for line in (SAMPLE / "script.tsv").read_text().splitlines():
        if line.startswith("#"):
            continue
        speaking, voice, words = line.split("\t")
        sentences = load(voice).synthesize(words, SynthesisConfig(volume=0.6))
        speech = silence(0.15).join(part.audio_int16_bytes for part in sentences) + silence(0.9)
        for track in tracks:
            tracks[track] += speech if track == speaking else bytes(len(speech))
    for track, audio in tracks.items():
        raw = ["-f", "s16le", "-ar", str(RATE), "-i", "-"]
        opus = [
            "-ar",
            "16000",
            "-b:a",
            "24k",
            "-fflags",
            "+bitexact",
            str(SAMPLE / f"{track}.opus"),
        ]
        subprocess.run(["ffmpeg", "-y", "-v", "error", *raw, *opus], input=audio, check=True)


if __name__ == "__main__":
    main()
