"""Tasks and strategies, against the built-in ones and against plain loops."""

from __future__ import annotations

import os
import signal
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import psimesh
from psimesh import DIM, Array, Inbox, Step

RING: dict[str, Any] = {"graph": {"kind": "ring", "agents": 6}, "rounds": 30, "trials": 3}
UNEVEN = {**RING, "graph": {"kind": "erdos-renyi", "agents": 9, "probability": 0.4}}
LOSS = [{"kind": "loss", "probability": 0.2}]


def run(scenario: dict[str, Any], **options: Any) -> psimesh.Run:
    return psimesh.run(scenario, transport="memory", **options)


def gap(a: Any, b: Any) -> float:
    assert np.abs(b).max() > 0.01
    return float(np.abs(a - b).max())


class Lms(psimesh.Task):
    dim, normals = 5, 6
    target = np.ones(5)

    def gradient(self, w: Array, step: Step) -> Any:
        u, noise = step.normals[..., :5], step.normals[..., 5:]
        return u * ((u * (w - 1)).sum(-1, keepdims=True) - 0.5 * noise)

    def expected_gradient(self, w: Array, step: Step) -> Any:
        return w - 1


class Atc(psimesh.Strategy):
    def send(self, w: Array, step: Step) -> Any:
        return w - step.step_size * step.gradient


class AtcByLink(Atc):
    neighbours = True

    def combine(self, w: Array, inbox: Inbox, step: Step) -> Any:
        return inbox.own_weight[:, None, None] * inbox.own + (inbox.weights[..., None, None] * inbox.messages).sum(1)


class Tracking(psimesh.Strategy):
    widths = (DIM, DIM)
    state = {"tracker": DIM, "gradient": DIM}

    def send(self, w: Array, step: Step) -> Any:
        tracker = step.state["tracker"] + step.gradient - step.state["gradient"]
        step.state["gradient"] = step.gradient
        return w - step.step_size * tracker, tracker

    def combine(self, w: Array, inbox: Inbox, step: Step) -> Any:
        w, step.state["tracker"] = inbox.mixed
        return w


class Pull(psimesh.Task):
    """Agent k has the cost (w − k²)²/2."""

    dim = 1

    def gradient(self, w: Array, step: Step) -> Any:
        return w - step.agents[:, None, None] ** 2


def test_a_task_matches_the_built_in_one() -> None:
    keys = {"regressor_variance": 1, "noise_variance": 0.25, "target": {"kind": "file", "file": np.ones((6, 5))}}
    scenario = {**RING, "strategy": {"step_size": 0.05, "local_steps": 2}, "faults": LOSS}
    built_in, mine = run({**scenario, "task": keys}), run(scenario, task=Lms())
    assert mine.estimates.shape == (6, 3, 5)
    assert gap(mine.estimates, built_in.estimates) < 1e-12
    assert gap(mine.curves["msd"], built_in.curves["msd"]) < 1e-7  # the optimum comes from a search


@pytest.mark.parametrize("kind, strategy", [("atc", Atc), ("atc", AtcByLink), ("gradient-tracking", Tracking)])
def test_a_strategy_matches_the_built_in_one(kind: str, strategy: type[psimesh.Strategy]) -> None:
    faults = [*LOSS, {"kind": "crash", "agents": [2], "from_round": 10}] if kind == "atc" else []
    scenario = {**UNEVEN, "strategy": {"kind": kind, "step_size": 0.05, "schedule": "inverse"}, "faults": faults}
    assert gap(run(scenario, strategy=strategy()).estimates, run(scenario).estimates) < 1e-12


def test_weights_that_are_blocks_arrive_whole() -> None:
    class ByBlock(Atc):
        neighbours = True

        def combine(self, w: Array, inbox: Inbox, step: Step) -> Any:
            return np.einsum("kij,ktj->kti", inbox.own_block, inbox.own) + np.einsum("klij,kltj->kti", inbox.blocks, inbox.messages)

    basis = np.random.default_rng(1).normal(size=(8, 2))
    scenario = {**RING, "graph": {"kind": "complete", "agents": 4}, "task": {"dim": 2}, "subspace": basis, "weights": {"rule": "projection"}}
    assert gap(run(scenario, strategy=ByBlock()).estimates, run(scenario).estimates) < 1e-12


def test_exchanges_and_the_gradients_point_match_a_loop() -> None:
    class Twice(psimesh.Strategy):
        exchanges = 2
        state = {"before": DIM}

        def gradient_at(self, w: Array, step: Step) -> Any:
            return 2 * w - step.state["before"]

        def send(self, w: Array, step: Step) -> Any:
            if step.exchange > 0:
                return w
            step.state["before"] = w
            return w - step.step_size * step.gradient

    result = run(UNEVEN, task=Pull(), strategy=Twice())
    w, before = np.zeros(9), np.zeros(9)
    for _ in range(30):
        w, before = result.weights @ result.weights @ (w - 0.01 * (2 * w - before - np.arange(9) ** 2)), w
    assert gap(result.estimates[:, 0, 0], w) < 1e-12


def test_each_link_has_its_own_message_and_state() -> None:
    class Upwards(psimesh.Strategy):
        widths, gradients, neighbours = (1,), "none", True
        link_state = {"sum": 1}

        def send(self, w: Array, step: Step) -> Any:
            return 100.0 * step.agents[:, None, None]

        def address(self, message: Any, step: Step) -> tuple[Any, Any]:
            return message[:, None] + step.neighbours[..., None, None], step.neighbours > step.agents[:, None]

        def combine(self, w: Array, inbox: Inbox, step: Step) -> Any:
            step.link_state["sum"] += inbox.heard[..., None, None] * inbox.messages
            return step.link_state["sum"].sum(1)

    result = run(UNEVEN, task=Pull(), strategy=Upwards())
    want = [30 * sum(100 * sender + k for sender in range(k) if result.weights[k, sender]) for k in range(9)]
    assert gap(result.estimates[:, 2, 0], want) == 0


def test_starts_and_curves_are_the_users_own() -> None:
    class Scored(Pull):
        curves, curve_every = ["mean"], 1

        def start(self, step: Step) -> Any:
            return step.agents[:, None, None] + step.common_normals

        def score(self, w: Array, step: Step) -> Any:
            return {"mean": w[..., 0]}

    class Still(psimesh.Strategy):
        state, curves, curve_every = {"rounds": 1}, ["rounds"], 1

        def send(self, w: Array, step: Step) -> Any:
            step.state["rounds"] += 1
            return w

        def combine(self, w: Array, inbox: Inbox, step: Step) -> Any:
            return w

        def score(self, w: Array, step: Step) -> Any:
            w[...] = 0  # which must not reach the agent
            return {"rounds": step.state["rounds"][..., 0]}

    result = run(RING, task=Scored(), strategy=Still())
    common = result.estimates[..., 0] - np.arange(6)[:, None]
    assert np.allclose(common, common[0]) and len(set(common[0])) == 3
    scored = result.curves.dropna(subset=["mean"])
    assert len(scored) > 15 and np.allclose(scored["mean"], result.estimates.mean())
    assert list(scored["rounds"]) == list(scored["round"])
    given = np.arange(6.0)[:, None] / 7
    assert gap(run({**RING, "strategy": {"start": given}}, task=Pull(), strategy=Still()).estimates[:, 0], given) == 0


def test_one_digest_in_one_process_in_three_after_a_kill_and_in_replay(tmp_path: Path) -> None:
    armed = tmp_path / "armed"

    class Killer(Lms):
        def gradient(self, w: Array, step: Step) -> Any:
            if step.round == 40 and 4 in step.agents and armed.exists():
                armed.unlink()
                os.kill(os.getppid(), signal.SIGKILL)  # its host
            return super().gradient(w, step)

    scenario = {**UNEVEN, "rounds": 60, "faults": LOSS}
    one = run(scenario, task=Killer(), strategy=Tracking(), out="one")
    three = psimesh.run(scenario, task=Killer(), strategy=Tracking(), processes=3)
    armed.touch()
    killed = psimesh.run({**scenario, "pace": "10ms"}, task=Killer(), strategy=Tracking(), processes=3, checkpoint_every="100ms")
    assert (three.summary["recoveries"], killed.summary["recoveries"]) == (0, 1)
    assert len({each.summary["digest"] for each in (one, three, killed, psimesh.replay(one))}) == 1
    with pytest.raises(psimesh.BadInput, match="allow-exec"):
        psimesh.replay("one")


def test_a_run_on_the_wall_clock_replays() -> None:
    live = psimesh.run({**RING, "clock": "realtime", "pace": "20ms"}, task=Lms(), strategy=AtcByLink())
    assert psimesh.replay(live).summary["digest"] == live.summary["digest"]


def test_an_exception_has_the_users_traceback_and_agent() -> None:
    class Fragile(Pull):
        def gradient(self, w: Array, step: Step) -> Any:
            if step.round == 7 and 4 in step.agents:
                raise KeyError("no such row")
            return w

    with pytest.raises(psimesh.Failed) as raised:
        run({**RING, "graph": {"kind": "complete", "agents": 6}}, task=Fragile())
    for part in ('agent "4"', "round 7", "test_algorithms.py", 'raise KeyError("no such row")'):
        assert part in str(raised.value)
    assert "_worker.py" not in str(raised.value)


def test_the_first_nan_is_named_but_divergence_is_still_that() -> None:
    class Hole(Lms):
        def gradient(self, w: Array, step: Step) -> Any:
            w[step.agents == 3, 1:2, 4] = np.nan if step.round == 5 else 0
            return w

    with pytest.raises(psimesh.Failed, match=r'(?s)agent "3".*round 5.*first NaN.*trial 1, at entry 4'):
        run(RING, task=Hole())
    with pytest.raises(psimesh.Failed) as raised:
        run({**RING, "rounds": 2000, "strategy": {"step_size": 50}}, task=Lms())
    assert raised.value.result.summary["status"] == "diverged"


def test_prints_reach_the_log_and_params_the_task() -> None:
    class Loud(Pull):
        def gradient(self, w: Array, step: Step) -> Any:
            if step.round == 2 and 0 in step.agents:
                print(self.params["word"], step.agent_count, step.names[0])
            return w

    assert run({**RING, "task": {"params": {"word": "hello"}}}, task=Loud()).printed == ["hello 6 0"]


@pytest.mark.parametrize("answer, message", [
    (lambda w, step: w[:, 0], r"want \(1, 3, 5\)"),
    (lambda w, step: None, "return missing"),
    (lambda w, step: step.gradeint, "did you mean 'gradient'"),
    (lambda w, step: step.uniforms, "set `uniforms`"),
    (lambda w, step: step.state.update(trackr=w) or w, "did you mean 'tracker'"),
])
def test_a_wrong_answer_is_explained(answer: Any, message: str) -> None:
    class Wrong(psimesh.Strategy):
        state = {"tracker": DIM}

        def send(self, w: Array, step: Step) -> Any:
            return answer(w, step)

    with pytest.raises(psimesh.Failed, match=message):
        run(RING, strategy=Wrong())


def test_a_misspelt_method_is_refused() -> None:
    with pytest.raises(TypeError, match="did you mean 'combine'"):
        type("Slip", (Atc,), {"combin": lambda *_: 0})


def test_check_finds_answers_that_vary() -> None:
    class ByPosition(Pull):
        def gradient(self, w: Array, step: Step) -> Any:
            return w - np.arange(len(w))[:, None, None]

    class Unseeded(Pull):
        def gradient(self, w: Array, step: Step) -> Any:
            return np.random.normal(size=w.shape)

    class Central(AtcByLink):
        def combine(self, w: Array, inbox: Inbox, step: Step) -> Any:
            return inbox.own.mean(0, keepdims=True)

    def notes(**algorithms: Any) -> str:
        return " ".join(psimesh.check(UNEVEN, **algorithms).get("notes", []))

    assert "gradient depends on the batch" in notes(task=ByPosition())
    assert "two answers to one request" in notes(task=Unseeded())
    assert "combine depends on the batch" in notes(strategy=Central())
    with pytest.warns(UserWarning, match="two answers"):
        run(RING, task=Unseeded())
    assert "digest" not in notes(task=Lms(), strategy=AtcByLink())


def test_a_script_is_told_which_keys_its_section_lacks() -> None:
    Path("mine.py").write_text("""import psimesh
class Mine(psimesh.Task):
    dim, normals = 1, 1
    def gradient(self, w, step):
        return w - 3 + step.normals / 100
psimesh.serve(Mine())
""")
    task = {"kind": "exec", "encoding": "arrays", "command": ["python3", "mine.py"], "dim": 1, "optimum": False}
    with pytest.raises(psimesh.BadInput, match="Mine needs `normals: 1`"):
        run({**RING, "task": task}, allow_exec=True)
    assert gap(run({**RING, "task": {**task, "normals": 1}, "strategy": {"step_size": 0.5}}, allow_exec=True).estimates, 3) < 0.05


def test_what_send_leaves_on_self_is_noticed() -> None:
    class Lazy(psimesh.Strategy):
        def send(self, w: Any, step: psimesh.Step) -> Any:
            self.psi = w - step.step_size * step.gradient
            return self.psi

        def combine(self, w: Any, inbox: psimesh.Inbox, step: psimesh.Step) -> Any:
            return (self.psi + inbox.mixed) / 2

    notes = psimesh.check(RING, strategy=Lazy())["notes"]
    assert any("last send left behind" in note and "will not repeat" in note for note in notes)
