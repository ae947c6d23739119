"""Clocks, memory gauges and table rows that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import av
import psutil
import torch

RANET = (sys.executable, "-m", "ranet")


def machine() -> str:
    gpu = f", {torch.cuda.get_device_name()}" if torch.cuda.is_available() else ", no GPU"
    return f"{torch.cpu.get_capabilities()['cpu_name']}, {torch.get_num_threads()} cores{gpu}"


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def row(title: str, target: str, measured: str) -> None:
    print(f"{title:<54}{target:<12}{measured}", flush=True)


def ratio(plain: float, ours: float) -> str:
    scale, unit = (1000, "ms") if plain < 1 else (1, "s")
    return f"{plain / ours:.1f}x (plain {plain * scale:.1f} {unit}, ours {ours * scale:.1f} {unit})"


def run(home: Path, *command: object, at_most: float = 3600) -> tuple[float, float]:
    """Return a command's seconds, and the peak gigabytes that it and its children held."""
    began, peak = time.perf_counter(), 0
    environment = {**os.environ, "RANET_HOME": str(home)}
    with psutil.Popen(
        list(map(str, command)),
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_info().rss for p in (process, *process.children(True)))
                )
            if time.perf_counter() > began + at_most:
                for each in (*process.children(True), process):
                    each.kill()
                return at_most, peak / 1e9
            time.sleep(0.03)
    if process.returncode:
        raise SystemExit(f"This failed: {command}")
    return time.perf_counter() - began, peak / 1e9


def repeat(video: Path, out_path: Path, seconds: float) -> Path:
    """Repeat an MP4, without encoding it again, up to a length."""
    with av.open(video) as source, av.open(out_path, "w") as out:
        stream = source.streams.video[0]
        copy, ticks = out.add_stream_from_template(stream), round(seconds / stream.time_base)
        packets = [
            (bytes(p), p.pts, p.dts, p.duration, p.is_keyframe) for p in source.demux(stream)
        ]
        for shift in range(0, ticks, stream.duration):
            for data, pts, dts, duration, is_keyframe in packets[:-1]:
                if dts + shift < ticks:
                    packet = av.Packet(data)
                    packet.pts, packet.dts, packet.duration = pts + shift, dts + shift, duration
                    packet.stream, packet.time_base = copy, stream.time_base
                    packet.is_keyframe = is_keyframe
                    out.mux(packet)
    return out_path
