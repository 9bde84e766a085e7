"""Asynchronous strategies, against the built-in ones and against sums that must be kept."""

from __future__ import annotations

from typing import Any

import numpy as np
import pytest

import psimesh
from psimesh import DIM, Array, Message, Outbox, Step

NETWORK: dict[str, Any] = {
    "graph": {"kind": "erdos-renyi", "agents": 8, "probability": 0.5}, "rounds": 120, "trials": 3,
    "network": {"compute": ["10ms", "25ms"], "latency": {"default": ["1ms", "40ms"]}, "jitter": "5ms"},
}
FAULTS = [{"kind": "loss", "probability": 0.2}, {"kind": "crash", "agents": [2], "from_round": 30, "to_round": 60, "state": "lose"}]


class GossipLearning(psimesh.AsyncStrategy):
    state = {"age": 1}

    def fire(self, w: Array, outbox: Outbox, step: Step) -> Any:
        w = w - step.step_size * step.gradient
        step.state["age"] += 1
        outbox.send(step.peer, w, tag=step.state["age"])
        return w

    def receive(self, w: Array, message: Message, outbox: Outbox, step: Step) -> Any:
        age = step.state["age"]
        step.state["age"] = np.maximum(age, message.tag)
        return w + message.tag / (message.tag + age) * (message.values - w)


@pytest.mark.parametrize("keys, faults", [({}, []), ({"local_steps": 2, "schedule": "inverse", "decay_rounds": 5, "momentum": 0.5}, FAULTS)])
def test_gossip_learning_matches_the_built_in(keys: dict[str, Any], faults: list[Any]) -> None:
    scenario = {**NETWORK, "faults": faults}
    got = psimesh.run({**scenario, "strategy": {"kind": GossipLearning(), **keys}}, transport="memory")
    want = psimesh.run({**scenario, "strategy": {"kind": "gossip-learning", **keys}}, transport="memory")
    assert np.abs(got.estimates - want.estimates).max() < 1e-12 < 0.01 < np.abs(want.estimates).max()
    assert got.summary["messages"] == want.summary["messages"]
    assert not [note for note in got.summary["notes"] if "strategy's" in note]


def test_placement_changes_nothing() -> None:
    scenario = {**NETWORK, "faults": FAULTS}
    first = psimesh.run(scenario, strategy=GossipLearning(), transport="memory")
    for other in psimesh.run(scenario, strategy=GossipLearning()), psimesh.replay(first, processes=3):
        assert other.summary["digest"] == first.summary["digest"]
        assert other.curves["seconds"].equals(first.curves["seconds"])


class PushSum(psimesh.AsyncStrategy):
    """Shares its sum and its mass equally with all its neighbours. The mass is kept less 1, since state starts at 0."""

    clock, gradients, neighbours = "poisson", "none", True
    widths = (DIM, 1)
    state = {"mass": 1}

    def fire(self, w: Array, outbox: Outbox, step: Step) -> Any:
        mass = (step.state["mass"] + 1) / (1 + step.reachable.sum(1))[:, None, None]
        step.state["mass"] = mass - 1
        outbox.broadcast((w * mass, mass))
        return w

    def receive(self, w: Array, message: Message, outbox: Outbox, step: Step) -> Any:
        (total, mass), own = message.values, step.state["mass"] + 1
        step.state["mass"] = own + mass - 1
        return (w * own + total) / (own + mass)


def test_broadcasts_find_the_mean() -> None:
    scenario = {"graph": {"kind": "star", "agents": 4}, "task": "average", "rounds": 600, "network": {"compute": "10ms", "latency": "20ms"}}
    error = psimesh.run(scenario, strategy=PushSum(), transport="memory").curves["msd"]
    assert error.iloc[-1] < 1e-9 < 0.1 < error.iloc[0]


class Echo(psimesh.AsyncStrategy):
    """Agent 0 asks, and agent 1 answers. Each notes the sender, and the time since the question."""

    gradients = "none"

    def fire(self, w: Array, outbox: Outbox, step: Step) -> Any:
        outbox.send(1, w, tag=step.seconds, where=(step.agents == 0) & (step.firings == 1))
        return w

    def receive(self, w: Array, message: Message, outbox: Outbox, step: Step) -> Any:
        outbox.send(message.sender, w, tag=message.tag, where=step.agents == 1)
        w[..., 0] = message.sender[:, None]
        w[..., 1] = step.seconds[:, None] - message.tag[:, 0]
        return w


def test_an_answer_takes_the_round_trip() -> None:
    scenario = {"graph": {"kind": "path", "agents": 2}, "task": {"dim": 2}, "rounds": 100, "network": {"compute": "10ms", "latency": "100ms"}}
    run = psimesh.run(scenario, strategy=Echo(), transport="memory")
    assert run.summary["messages"]["delivered"] == 2
    assert run.estimates[:, 0, 0].tolist() == [1, 0]
    assert run.estimates[:, 0, 1] == pytest.approx([0.205, 0.1025], abs=0.0051)


@pytest.mark.parametrize("mistake, says", [
    (lambda w, outbox, step: outbox.send(step.agents, w), "which does not hear this one"),
    (lambda w, outbox, step: outbox.send(step.peer, w, tag=step.gradient), "which all its trials share"),
    (lambda w, outbox, step: outbox.send(step.peer, w[..., :2]), "outbox.send gave the shape"),
    (lambda w, outbox, step: [outbox.send(step.peer, w) for _ in range(2)], "sends once in a call"),
    (lambda w, outbox, step: step.reachable, "neighbours = True"),
])
def test_mistakes_are_named(mistake: Any, says: str) -> None:
    class Mistaken(GossipLearning):
        def fire(self, w: Array, outbox: Outbox, step: Step) -> Any:
            mistake(w, outbox, step)
            return w

    with pytest.raises(psimesh.Failed, match=says):
        psimesh.run(NETWORK, strategy=Mistaken(), transport="memory")


def test_randomness_of_its_own_is_noted() -> None:
    class Restless(GossipLearning):
        def receive(self, w: Array, message: Message, outbox: Outbox, step: Step) -> Any:
            return w + np.random.default_rng().random()

    assert "receive gave two answers" in " ".join(psimesh.check(NETWORK, strategy=Restless())["notes"])
