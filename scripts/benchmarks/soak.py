"""Three hours: a two-track call with the crew running, and an import."""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import soundfile
from harness import SOTTO, row, sotto, table
from speech import RATE, WHISPER, Audio, load_clips

MINUTES = 180
# Ten minutes are made, and repeated.
LOOP = 600 * RATE


class Model(BaseHTTPRequestHandler):
    """Makes one card of the last line that it is shown."""

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        prompt = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][1]
        said = [line for line in prompt["content"].splitlines() if line.startswith("[L")]
        quote = said[-1].partition("): ")[2][:100] if said else ""
        card = {"item_type": "observation", "text": quote, "source_context": quote}
        lists = ["operations", "signals", "matches", "top_outcomes"]
        reply = json.dumps({"items": [card]} | {name: [] for name in lists})
        event = {"choices": [{"delta": {"content": reply}, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: object, **__: object) -> None:
        pass


def ten_minutes(share_of_speech: float) -> Audio:
    """Two sides taking turns. Both begin with the same click, by which they are lined up."""
    tracks, position = np.zeros((2, LOOP), np.float32), 2 * RATE
    tracks[:, RATE : RATE + 16] = 0.9
    for index, clip in enumerate(load_clips(1, 0)):
        if position + len(clip.audio) < LOOP:
            tracks[index % 2, position : position + len(clip.audio)] = clip.audio
        position += int(len(clip.audio) / share_of_speech)
    return tracks


def write(path: Path, audio: Audio, minutes: int) -> Path:
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for _ in range(minutes // 10):
            file.write(audio)
    return path


def last_click(recording: Path) -> float:
    """How far from its place the click of the last ten minutes lies, in milliseconds."""
    cut = ["-ss", str(60 * MINUTES - 600), "-i", str(recording), "-t", "1.9"]
    raw = subprocess.check_output(
        ["ffmpeg", "-v", "error", *cut, "-ar", str(RATE), "-f", "f32le", "-"]
    )
    return float(abs(np.frombuffer(raw, np.float32)).argmax() / RATE - 1) * 1000


def call(work: Path, tracks: Audio, speed: float) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    add = [SOTTO, "endpoint", "add", "own", f"127.0.0.1:{server.server_port}"]
    subprocess.run(
        add, env={**os.environ, "SOTTO_HOME": str(work)}, capture_output=True, check=True
    )
    mic, system = (write(work / f"{side}.wav", tracks[side], MINUTES) for side in (0, 1))
    settings = {"agents.all.model": "endpoint:own:any", "agents.all.interval_seconds": "5"}
    run = sotto(
        "listen",
        "--mic",
        mic,
        "--system",
        system,
        "--speed",
        str(speed),
        "--json",
        home=work,
        settings=settings,
    )
    early, late = (
        max(size for at, size in run.memory if minutes - 20 < at * speed / 60 <= minutes)
        for minutes in (10, MINUTES)
    )
    meeting = sotto("show", "1", "--json", home=work).lines[0]
    health = [line["call"] for line in run.lines if line.get("call")][-1]["health"]
    clicks = [last_click(work / f"recordings/1/{side}.opus") for side in ("mic", "system")]
    table(f"A call of {MINUTES} minutes at {speed:g} times real time", "")
    row(
        "Memory after 10 minutes, and at the end",
        f"{early:.0f} MB, {late:.0f} MB ({100 * (late / early - 1):+.1f}%)",
    )
    row(
        "Lines; cards; utterances deferred",
        f"{len(meeting['entries'])}; {len(meeting['insights'])}; {health['deferred']}",
    )
    row("Untranscribed", f"{meeting['untranscribed_seconds']} s")
    row("Tracks apart at the end", f"{abs(clicks[0] - clicks[1]):.0f} ms")


def imports(work: Path, tracks: Audio) -> None:
    table("Import with Whisper base", "Time", "Peak memory")
    for minutes in (10, MINUTES):
        path, began = write(work / "import.wav", tracks.sum(0), minutes), time.monotonic()
        run = sotto("import", path, settings={"transcription_model": WHISPER})
        row(
            f"{minutes} minutes",
            f"{time.monotonic() - began:.0f} s",
            f"{run.peak_megabytes:.0f} MB",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["call", "imports"], help="call, imports")
    parser.add_argument("--speed", type=float, default=1, help="of the call")
    parser.add_argument(
        "--speech", type=float, default=0.6, help="the share of the time that someone talks"
    )
    arguments = parser.parse_args()
    tracks = ten_minutes(arguments.speech)
    with tempfile.TemporaryDirectory() as work:
        if "call" in arguments.parts:
            call(Path(work), tracks, arguments.speed)
        if "imports" in arguments.parts:
            imports(Path(work), tracks)


if __name__ == "__main__":
    main()
