"""A strategy: gradient tracking, with `vectors: 2` and `state: 1`.

Each agent sends its adapted estimate and its tracker y. Between rounds it
keeps the combined tracker less its last gradient.
"""
import json
import sys
from typing import Any

Vector = list[float]


def add(x: Vector, scale: float, y: Vector) -> Vector:
    return [a + scale * b for a, b in zip(x, y)]


def answer(request: dict[str, Any]) -> dict[str, Any]:
    (kept,) = request["state"]
    if request["op"] == "send":
        y = add(request["gradient"], 1, kept)
        return {"send": [add(request["w"], -request["step_size"], y), y]}
    w, y = request["mixed"]
    return {"w": w, "state": [add(kept, 1, add(y, -1, request["own"][1]))]}


for line in sys.stdin:
    print(json.dumps([answer(r) for r in json.loads(line)]), flush=True)
