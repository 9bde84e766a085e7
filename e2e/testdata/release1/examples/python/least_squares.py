"""A task: least squares on each agent's rows of a table.

The table's first column names the agent and its last is the label. With
`batch` in the params, each gradient uses that many rows, drawn from the seed.
"""
import csv
import functools
import json
import random
import sys
from typing import Any


@functools.cache  # data that never changes is not state
def rows_by_agent(path: str) -> dict[str, list[list[float]]]:
    rows: dict[str, list[list[float]]] = {}
    with open(path, newline="") as file:
        for name, *numbers in list(csv.reader(file))[1:]:
            rows.setdefault(name, []).append([float(x) for x in numbers])
    return rows


def answer(request: dict[str, Any]) -> dict[str, list[float]]:
    params, w = request["params"], request["w"]
    rows = rows_by_agent(params["table"])[request["name"]]
    if "batch" in params and not request["expected"]:
        rows = random.Random(request["seed"]).choices(rows, k=params["batch"])
    gradient = [0.0] * len(w)
    for *features, label in rows:
        error = sum(x * v for x, v in zip(features, w)) - label
        for d, x in enumerate(features):
            gradient[d] += x * error / len(rows)
    return {"gradient": gradient}


for line in sys.stdin:
    print(json.dumps([answer(r) for r in json.loads(line)]), flush=True)
