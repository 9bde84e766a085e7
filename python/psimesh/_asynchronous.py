"""Strategies whose agents act on their own clocks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._algorithm import Array, Integers, Step, Strategy

NOBODY = -1
_EVERYONE = -2


@dataclass(frozen=True)
class Message:
    """What has reached each agent of a batch. Where a strategy has several widths, the values are a tuple of arrays."""

    sender: Integers  # [agent]
    tag: Array  # [agent, 1, 1]: the sender's own number, which no fault changes
    values: Any  # [agent, trial, width]


class Outbox:
    """Takes one message from each agent of a batch. All its trials go the same way."""

    def __init__(self, agents: int) -> None:
        self._to: Integers = np.full(agents, NOBODY)
        self._tag: Array = np.zeros(agents)
        self._values: Any = None

    def send(self, to: ArrayLike, values: Any, tag: ArrayLike = 0, where: ArrayLike = True) -> None:
        """Sends values[agent, trial, width] to the agents to[agent], such as step.peer or message.sender, from those where[agent] is true."""
        if self._values is not None:
            raise ValueError("an agent sends once in a call; choose for each with np.where, or use broadcast")
        self._to = np.where(self._each(where, "where"), self._each(to, "to"), NOBODY)
        self._tag = self._each(tag, "tag").astype(float)
        self._values = tuple(map(np.array, values)) if isinstance(values, (tuple, list)) else np.array(values)

    def broadcast(self, values: Any, tag: ArrayLike = 0, where: ArrayLike = True) -> None:
        """Like send, to every neighbour that is not down or cut off."""
        self.send(_EVERYONE, values, tag, where)

    def _each(self, value: ArrayLike, what: str) -> Any:
        """One number for each agent. One for each trial will do if they are all the same, as in a state of size 1."""
        array, agents = np.asarray(value), len(self._to)
        if array.ndim == 0:
            return np.full(agents, array)
        rows = array.reshape(len(array), -1)
        if len(rows) != agents or not np.array_equal(rows, np.broadcast_to(rows[:, :1], rows.shape), equal_nan=True):
            raise ValueError(f"`{what}` must have one value for each of the {agents} agents, which all its trials share; it has the shape {array.shape}")
        return rows[:, 0]


class AsyncStrategy(Strategy):
    """How agents learn together without rounds. A batch holds agents that act in one tick."""

    clock: str = "steady"
    """When an agent's clock fires: steady, once for each gradient, or poisson, as often but at random."""
    gradients: str = "first"
    """Where step.gradient is given: first, in fire; every, in receive too; or none."""
    neighbours: bool = False
    """Whether a step has `neighbours` and `reachable`."""

    _optional = ("gradient_at", "gradients", "clock", "curve_every")

    def fire(self, w: Array, outbox: Outbox, step: Step) -> ArrayLike:
        """The new estimate, when the agent's clock fires."""
        raise NotImplementedError(f"{type(self).__name__} needs a method fire(self, w, outbox, step)")

    def receive(self, w: Array, message: Message, outbox: Outbox, step: Step) -> ArrayLike:
        """The new estimate, when a message has come."""
        raise NotImplementedError(f"{type(self).__name__} needs a method receive(self, w, message, outbox, step)")

    def _section(self) -> dict[str, Any]:
        for method in ("send", "combine", "address"):
            if self._overrides(method):
                raise TypeError(f"{type(self).__name__}.{method} would never be called: an AsyncStrategy has fire and receive")
        return {**super()._section(), "clock": self.clock, "mixes": False}
