"""Times a Python task and a Python strategy against a plain NumPy loop, on work A with 200 trials.

usage: PYTHONPATH=python PSIMESH_BINARY=./psimesh python3 bench/python_speed.py NUMPY_SIM.PY [ROUNDS [REPEATS]]

Each run of psimesh is timed as a whole, start-up and results included, in turn with the baseline's loop.
The table has the medians, and the ratios to the baseline by the wall clock and by CPU time.
"""

from __future__ import annotations

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from typing import Any

import psimesh

AGENTS, PROBABILITY, DIM, TRIALS = 50, 0.33, 5, 200


class Lms(psimesh.Task):
    dim, normals = DIM, DIM + 1

    def gradient(self, w: psimesh.Array, step: psimesh.Step) -> Any:
        u, noise = step.normals[..., :-1], step.normals[..., -1:]
        return u * ((u * (w - 1)).sum(-1, keepdims=True) - 0.5 * noise)


class Atc(psimesh.Strategy):
    def send(self, w: psimesh.Array, step: psimesh.Step) -> Any:
        return w - step.step_size * step.gradient

    def combine(self, w: psimesh.Array, inbox: psimesh.Inbox, step: psimesh.Step) -> Any:
        return inbox.mixed


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def baseline(script: str, rounds: int) -> tuple[float, float]:
    """Rounds a second, and rounds a CPU second with one BLAS thread, since idle ones spin."""
    def speed(timeout: float | None, **settings: str) -> float:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")} | settings
        command = [sys.executable, script, "lms", *map(str, (AGENTS, PROBABILITY, DIM, TRIALS, rounds))]
        return float(json.loads(subprocess.check_output(command, env=environment, timeout=timeout))["rounds_per_second"])

    before = cpu_seconds()
    single = speed(None, OPENBLAS_NUM_THREADS="1")
    by_cpu = rounds / (cpu_seconds() - before)
    try:
        return max(single, speed(rounds / single + 1)), by_cpu
    except subprocess.TimeoutExpired:  # on a busy machine more threads are far slower
        return single, by_cpu


def measure(rounds: int, options: dict[str, Any]) -> tuple[float, float]:
    scenario = {"graph": {"kind": "erdos-renyi", "agents": AGENTS, "probability": PROBABILITY}, "trials": TRIALS, "rounds": rounds}
    started, before = time.perf_counter(), cpu_seconds()
    psimesh.run(scenario, **options)
    return rounds / (time.perf_counter() - started), rounds / (cpu_seconds() - before)


def main(script: str, rounds: str = "10000", repeats: str = "3") -> None:
    algorithms: dict[str, dict[str, Any]] = {"task": {"task": Lms()}, "strategy": {"strategy": Atc()}}
    placements: dict[str, dict[str, Any]] = {"memory": {"transport": "memory"}, "NATS": {}, "2 processes": {"processes": 2}}
    print("| in Python | over | rounds a second | NumPy's | ratio | by CPU time |\n| --- | --- | --- | --- | --- | --- |")
    for where, placement in placements.items():
        samples = [[baseline(script, int(rounds)), *(measure(int(rounds), each | placement) for each in algorithms.values())]
                   for _ in range(int(repeats))]
        theirs, *ours = [[statistics.median(figure) for figure in zip(*program)] for program in zip(*samples)]
        for what, (wall, cpu) in zip(algorithms, ours):
            print(f"| {what} | {where} | {wall:.0f} | {theirs[0]:.0f} | {wall / theirs[0]:.2f}× | {cpu / theirs[1]:.2f}× |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
