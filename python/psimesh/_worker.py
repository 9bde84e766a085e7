"""The program's side of the exec protocol, in the array encoding."""

from __future__ import annotations

import json
import math
import mmap
import os
import pickle
import sys
import traceback
from typing import Any, Callable, Mapping

import numpy as np

from ._algorithm import Array, Inbox, Step, Strategy, Task, hint
from ._asynchronous import AsyncStrategy, Message, Outbox

# On the wire the trials are the last axis, except in these, which have none.
_WITHOUT_TRIALS = {"neighbours", "sends", "heard", "weights", "own_weight", "blocks", "own_block", "seconds", "tag", "to", "send_tag"}
_TYPES = {"neighbours": np.int64, "ages": np.int64, "heard": np.bool_, "peer": np.int64, "firings": np.int64, "sender": np.int64, "reachable": np.bool_}
_IN_STEP = ("normals", "uniforms", "common_normals", "neighbours", "peer", "seconds", "firings", "reachable")
_MESSAGES = ("own", "mixed", "messages")
_OF_LINKS = ("heard", "ages", "weights", "own_weight", "blocks", "own_block")
# What the engine takes a key to be that a section leaves out.
_UNSET = {"widths": [0], "exchanges": 1, "gradients": "first"}


def serve(algorithm: Task | Strategy) -> None:
    """Answers the engine's requests, in a script that an exec section names."""
    _serve(lambda: algorithm)


def serve_pickled() -> None:
    def unpickle() -> Any:
        with open(sys.argv[1], "rb") as file:
            return pickle.load(file)

    _serve(unpickle)


def _serve(build: Callable[[], Task | Strategy]) -> None:
    # The user's prints, and those of C libraries, go to stderr and so to the log.
    answers = os.dup(1)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # Once glibc has freed a block this large it keeps smaller ones, and NumPy's temporaries cause no page faults.
    np.empty(30 << 20, dtype=np.uint8)
    worker = _Worker(build)
    for line in sys.stdin.buffer:
        try:
            worker.answer(json.loads(line))
            answer = b"{}\n"
        except Exception as error:
            answer = json.dumps({"error": _users_traceback(error)}).encode() + b"\n"
        try:
            os.write(answers, answer)
        except BrokenPipeError:  # the run has ended
            return


def _users_traceback(error: Exception) -> str:
    most = 16_000  # characters, since a message may hold a whole array
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    return text if len(text) <= most else text[:most // 2] + " … " + text[-most // 2:]


class _Worker:
    def __init__(self, build: Callable[[], Task | Strategy]) -> None:
        self.build = build
        self.file = ""

    def answer(self, request: dict[str, Any]) -> None:
        if isinstance(request, list):
            sys.exit("psimesh.serve needs `encoding: arrays` in the scenario's section")
        if request["op"] == "setup":
            self.set_up(request["section"])
            return
        arrays = self.map_arrays(request)
        step = Step()
        vars(step).update(request, agents=np.array(request["agents"]))
        vars(step).update((name, arrays[name]) for name in _IN_STEP if name in arrays)
        if isinstance(self.algorithm, Task):
            _answer_task(self.algorithm, request, arrays, step)
        else:
            _answer_strategy(self.algorithm, request, arrays, step)

    def set_up(self, section: dict[str, Any]) -> None:
        self.algorithm = self.build()
        self.algorithm.params = {**self.algorithm.params, **section.get("params", {})}
        for key, value in self.algorithm._section().items():
            given = section.get(key, _UNSET.get(key))
            may_differ = key in ("target", "curve_every") or key in ("optimum", "mixes") and not given
            if (given or None) != (value or None) and not may_differ:
                raise ValueError(f"{type(self.algorithm).__name__} needs `{key}: {json.dumps(value)}` in its section of the scenario")

    def map_arrays(self, request: dict[str, Any]) -> dict[str, Array]:
        if request["file"] != self.file:
            with open(os.path.join(_FOLDER, request["file"]), "r+b") as file:
                self.numbers = np.frombuffer(mmap.mmap(file.fileno(), 0), dtype="<f8")
            self.file = request["file"]
        arrays = {}
        for placed in request.pop("arrays"):
            name, shape, start = placed["name"], placed["shape"], placed["offset"] // 8
            array = self.numbers[start:start + math.prod(shape)].reshape(shape)
            if name in _TYPES:
                array = array.astype(_TYPES[name])
            elif name not in _WITHOUT_TRIALS:
                array = array.swapaxes(-1, -2)
            arrays[name] = array
        return arrays


_FOLDER = os.getcwd()  # before the user's code can change it


def _answer_task(task: Task, request: dict[str, Any], arrays: dict[str, Array], step: Step) -> None:
    if request["op"] == "start":
        _store(arrays["w"], task.start(step), "start")
    elif request["op"] == "score":
        _score(task, arrays, step)
    elif request["expected"]:
        _store(arrays["gradient"], task.expected_gradient(arrays["w"], step), "expected_gradient")
    else:
        _store(arrays["gradient"], task.gradient(arrays["w"], step), "gradient")


def _score(algorithm: Task | Strategy, arrays: dict[str, Array], step: Step) -> None:
    scores, names = algorithm.score(arrays["w"], step), list(algorithm.curves)
    for name in scores:
        if name not in names:
            raise KeyError(f"score gave {name!r}, which is not among `curves`; {hint(name, names)}")
        _store(arrays["scores"][..., names.index(name)], scores[name], f"score, for {name!r},")


def _answer_strategy(strategy: Strategy, request: dict[str, Any], arrays: dict[str, Array], step: Step) -> None:
    op, w, widths = request["op"], arrays["w"], request["widths"]
    state = {name: arrays["state." + name] for name in strategy.state}
    link_state = {name: arrays["link_state." + name] for name in strategy.link_state}
    step.state = dict(state)
    step.link_state = dict(link_state)
    if "gradient" in arrays:
        step.gradient = arrays["gradient"]
    if op == "gradient_at":
        answers = [(arrays["point"], strategy.gradient_at(w, step), op)]
    elif op == "score":
        _score(strategy, arrays, step)
        answers = []
    elif isinstance(strategy, AsyncStrategy):
        answers = [(w, _react(strategy, arrays, widths, step), op)]
    elif op == "send":
        _send(strategy, arrays, widths, step)
        answers = []
    else:
        inbox = Inbox()
        vars(inbox).update((name, _split(arrays[name], widths)) for name in _MESSAGES if name in arrays)
        vars(inbox).update((name, arrays[name]) for name in _OF_LINKS if name in arrays)
        answers = [(w, strategy.combine(w, inbox, step), op)]
    answers += _assigned("state", state, step.state) + _assigned("link_state", link_state, step.link_state)
    if len(answers) > 1:
        # One answer may be a view of another's place, as in state["before"] = w.
        answers = [(place, np.array(value) if isinstance(value, np.ndarray) else value, what) for place, value, what in answers]
    for place, value, what in answers:
        _store(place, value, what)


def _send(strategy: Strategy, arrays: dict[str, Array], widths: list[int], step: Step) -> None:
    _store_message(arrays["send"], strategy.send(arrays["w"], step), widths, "send")
    if "send_to" in arrays:
        messages, sends = strategy.address(_split(arrays["send"], widths), step)
        _store_message(arrays["send_to"], messages, widths, "address")
        arrays["sends"][...] = sends


def _react(strategy: AsyncStrategy, arrays: dict[str, Array], widths: list[int], step: Step) -> Any:
    outbox = Outbox(len(step.agents))
    if "message" in arrays:
        message = Message(arrays["sender"].astype(np.int64), arrays["tag"][:, None, None], _split(arrays["message"], widths))
        w = strategy.receive(arrays["w"], message, outbox, step)
    else:
        w = strategy.fire(arrays["w"], outbox, step)
    arrays["to"][...] = outbox._to
    arrays["send_tag"][...] = outbox._tag
    if outbox._values is None:
        arrays["send"][...] = 0
    else:
        _store_message(arrays["send"], outbox._values, widths, "outbox.send")
    return w


def _assigned(what: str, places: Mapping[str, Array], values: Mapping[str, Any]) -> list[tuple[Array, Any, str]]:
    for name in values:
        if name not in places:
            raise KeyError(f"step.{what}[{name!r}] is not declared in the class's `{what}`; {hint(name, list(places))}")
    return [(places[name], value, f"step.{what}[{name!r}]") for name, value in values.items() if value is not places[name]]


def _split(stacked: Array, widths: list[int]) -> Any:
    if len(widths) == 1:
        return stacked
    return tuple(np.split(stacked, np.cumsum(widths[:-1]), axis=-1))


def _store_message(place: Array, message: Any, widths: list[int], what: str) -> None:
    if len(widths) == 1:
        _store(place, message, what)
        return
    if not isinstance(message, (tuple, list)) or len(message) != len(widths):
        raise ValueError(f"{what} must give a tuple of {len(widths)} arrays, one for each of `widths`")
    for part, vector in zip(_split(place, widths), message):
        _store(part, vector, what)


def _store(place: Array, value: Any, what: str) -> None:
    """An axis of length 1 is repeated, but none is added: NumPy would take agents for trials."""
    if value is None:
        raise TypeError(f"{what} gave None; is a return missing?")
    array = np.asarray(value)
    fits = array.ndim == place.ndim and all(has in (1, wants) for has, wants in zip(array.shape, place.shape))
    if not fits or place.ndim > 2 and array.shape[-1] != place.shape[-1]:
        axes = {2: "agent, trial", 3: "agent, trial, size", 4: "agent, link, trial, size"}[place.ndim]
        message = f"{what} gave the shape {array.shape}; want {place.shape}, which is [{axes}]"
        if array.shape[1:] == place.shape[1:]:
            message += ". Each call has other agents: index your data by step.agents, and keep vectors in step.state, not on self"
        raise ValueError(message)
    np.copyto(place, array)
