"""Word errors in other languages and in noise, and what a glossary changes."""

import csv
import re
import sys
import tempfile
from pathlib import Path

import jiwer
import librosa
import numpy as np
import peers
import soundfile
from faster_whisper import WhisperModel
from harness import PEERS, SHARED, THREADS, Json, row, sotto, table
from speech import PARAKEET, RATE, WHISPER, load_clips, texts, word_errors
from whisper_normalizer.basic import BasicTextNormalizer

MODELS = {"Whisper base": WHISPER, "Parakeet, or else Whisper": PARAKEET}


def transcribe(
    paths: list[Path], model: str, language: str, settings: Json | None = None
) -> list[str]:
    options = "--model", model, "--language", language, "--format", "json"
    return texts(sotto("transcribe", *paths, *options, settings=settings).lines)


def untuned(paths: list[Path], language: str) -> list[list[str]]:
    """What the same two models hear in `faster-whisper` and in fp32, given each clip whole."""
    whisper = WhisperModel(str(PEERS / "whisper"), compute_type="int8", cpu_threads=THREADS)
    parakeet = peers.Parakeet(PEERS / "parakeet-fp32", THREADS)
    clips = [librosa.load(path, sr=RATE)[0] for path in paths]
    segments = [
        whisper.transcribe(clip, language=language, beam_size=1, without_timestamps=True)[0]
        for clip in clips
    ]
    by_whisper = [" ".join(segment.text for segment in own) for own in segments]
    if language == "zh":
        return [by_whisper, by_whisper]
    return [by_whisper, [parakeet.text(parakeet.hear(clip)) for clip in clips]]


def compare(name: str, paths: list[Path], references: list[str], language: str) -> None:
    def errors(heard: list[str]) -> str:
        if language == "en":
            return f"{word_errors(references, heard):.1f}%"
        sides = [list(map(BasicTextNormalizer(), side)) for side in (references, heard)]
        if language == "zh":
            sides = [[" ".join(text.replace(" ", "")) for text in side] for side in sides]
        return f"{100 * jiwer.wer(*sides):.1f}%"

    own = [transcribe(paths, model, language) for model in MODELS.values()]
    pairs = zip(untuned(paths, language), own, strict=True)
    row(name, str(len(paths)), *(f"{errors(theirs)}, {errors(ours)}" for theirs, ours in pairs))


def conditions(work: Path) -> None:
    folder = SHARED / "data/speech"
    with (folder / "manifest.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    table("Word errors, for Chinese character errors: peer, Sotto", "Clips", *MODELS)
    for language in ("de", "fr", "es", "zh"):
        own = [r for r in rows if r["language"] == language]
        compare(language, [folder / r["file"] for r in own], [r["text"] for r in own], language)
    clips, noises = load_clips(3, 2), sorted((SHARED / "data/noise").glob("*.flac"))
    paths = [work / f"{index}.wav" for index in range(len(clips))]
    for index, clip in enumerate(clips):
        noise = np.resize(librosa.load(noises[index % len(noises)], sr=RATE)[0], len(clip.audio))
        mixed = clip.audio + noise * clip.audio.std() / noise.std() / 10**0.5
        soundfile.write(paths[index], mixed / max(1, abs(mixed).max()), RATE)
    compare("English 10 dB above noise", paths, [clip.text for clip in clips], "en")


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z']{5,}", text.lower()))


def glossary(_: Path) -> None:
    """As a user would, lists the unusual words that came out wrong, and listens again."""
    clips = load_clips(1, 0)
    paths, references = [clip.path for clip in clips], [clip.text for clip in clips]
    usual = words(" ".join(path.read_text() for path in (SHARED / "data/meetings").glob("*.txt")))
    table(
        "Glossary", "Terms right: without, with", "Inserted elsewhere", "Word errors: without, with"
    )
    for name, model in MODELS.items():
        before = transcribe(paths, model, "en")
        missed = [
            words(said) - words(heard) - usual
            for said, heard in zip(references, before, strict=True)
        ]
        terms = set(sorted(set().union(*missed), key=lambda term: (-len(term), term))[:30])
        after = transcribe(
            paths, model, "en", {"glossary": ",".join(map(str.title, sorted(terms)))}
        )
        spoken = [words(said) & terms for said in references]
        right = [
            sum(len(own & words(t)) for own, t in zip(spoken, side, strict=True))
            for side in (before, after)
        ]
        inserted = sum(len((words(t) & terms) - own) for own, t in zip(spoken, after, strict=True))
        errors = ", ".join(f"{word_errors(references, side):.1f}%" for side in (before, after))
        row(name, f"{right[0]}, {right[1]} of {sum(map(len, spoken))}", str(inserted), errors)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (conditions, glossary):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
