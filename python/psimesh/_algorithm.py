"""What a user's task or strategy is made of."""

from __future__ import annotations

import difflib
from typing import Any, ClassVar, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Integers = NDArray[np.int64]

DIM = 0
"""As a size, that of the agent's estimate."""

_TURNED_ON_BY = {
    "normals": "set `normals` on the class to how many it needs",
    "uniforms": "set `uniforms` on the class to how many it needs",
    "gradient": "only a strategy's send or fire gets it, as `gradients` says",
    **dict.fromkeys(["peer", "seconds", "firings"], "only an AsyncStrategy's fire and receive get it"),
    "reachable": "it needs an AsyncStrategy with `neighbours = True`",
    "step_size": "only a strategy gets it",
    "names": "only a task gets them",
    "blocks": "it needs `neighbours = True`, and weights that are blocks",
    "own_block": "it needs `neighbours = True`, and weights that are blocks",
    **dict.fromkeys(["neighbours", "messages", "ages", "heard", "weights", "own_weight"], "set `neighbours = True` on the class"),
}


class _Request:
    def __getattr__(self, name: str) -> Any:
        what = type(self).__name__.lower()
        raise AttributeError(f"{what}.{name} is not there: {_TURNED_ON_BY.get(name) or hint(name, list(vars(self)))}")


def hint(word: str, choices: Sequence[str]) -> str:
    near = difflib.get_close_matches(word, choices, 1)
    return f"did you mean {near[0]!r}?" if near else f"there are {', '.join(choices) or 'none'}"


class Step(_Request):
    """One call for a batch of agents. Its arrays are valid only during that call."""

    agents: Integers  # the indices of those in the batch, along the first axis of every array
    agent_count: int  # in the whole network
    names: list[str]  # of those in the batch
    round: int  # from 1
    exchange: int  # from 0
    draw: int  # counts the local steps of a round, from 0
    seeds: list[int]  # one for each agent
    normals: Array  # [agent, trial, normals]
    uniforms: Array  # [agent, trial, uniforms]
    common_normals: Array  # for a task's start: [agent, trial, dim], the same for all agents

    step_size: float  # with its schedule applied
    gradient: Array  # [agent, trial, dim]; with local steps, the sum along them
    state: dict[str, Any]  # each [agent, trial, size]; change it in place, or assign to it
    link_state: dict[str, Any]  # each [agent, link, trial, size]
    neighbours: Integers  # [agent, link]: the agent at each link's other end

    # For an AsyncStrategy, each with one value for an agent.
    peer: Integers  # a random neighbour that is not down or cut off, or −1, to which nothing is sent
    seconds: Array  # its time
    firings: Integers  # how often its clock has fired
    reachable: NDArray[np.bool_]  # [agent, link]

    def generators(self) -> list[np.random.Generator]:
        """A generator for each agent, for other distributions. It is the same whenever this call is made again."""
        return [np.random.default_rng(seed) for seed in self.seeds]


class Inbox(_Request):
    """What a batch of agents has heard. Where a strategy has several widths, a message is a tuple of arrays."""

    own: Any  # [agent, trial, width]: what each sent
    mixed: Any  # [agent, trial, width]: the weighted sum over each agent and its neighbours

    messages: Any  # [agent, link, trial, width]; the agent's own where a link is not heard
    heard: NDArray[np.bool_]  # [agent, link]: false where it is cut, or the neighbour is down or sent nothing
    ages: Integers  # [agent, link, trial]: above 0 where a frame was lost or late
    weights: Array  # [agent, link]: as they are now, after any repair; 0 where a link is not heard
    own_weight: Array  # [agent]
    blocks: Array  # [agent, link, dim, dim], where weights are blocks; the scalars are then NaN
    own_block: Array  # [agent, dim, dim]


class _Algorithm:
    normals: int = 0
    uniforms: int = 0
    curves: Sequence[str] = ()
    """The names of the figures that score gives."""
    curve_every: int = 0
    """The rounds between the first scores, or 0 to leave that to psimesh."""
    params: Mapping[str, Any] = {}
    """The section's `params`, which a comparison can sweep. They are set before the first call."""

    # A slip in one of these names would otherwise pass in silence.
    _optional: ClassVar[Sequence[str]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        unset = [name for name in cls._optional if name not in vars(cls)]
        for name in vars(cls):
            near = difflib.get_close_matches(name, unset, 1, cutoff=0.85)
            if near and not name.startswith("_") and not any(hasattr(base, name) for base in cls.__bases__):
                raise TypeError(f"{cls.__name__}.{name} means nothing to psimesh; did you mean {near[0]!r}? If not, rename it")

    def score(self, w: Array, step: Step) -> Mapping[str, ArrayLike]:
        """An array [agent, trial] for each of `curves`, at the end of a round. NaN is no value."""
        raise NotImplementedError(f"{type(self).__name__} has `curves`, and so needs a method score(self, w, step)")

    def _overrides(self, method: str) -> bool:
        base = Task if isinstance(self, Task) else Strategy
        own = getattr(type(self), method)
        return callable(own) and own is not getattr(base, method)

    def _section(self) -> dict[str, Any]:
        """The keys of an exec section that follow from the class."""
        if self._overrides("score") and not self.curves or isinstance(self.curves, str):
            raise TypeError(f"{type(self).__name__} needs `curves`, a list of the names that its score gives")
        return {"encoding": "arrays", "normals": self.normals, "uniforms": self.uniforms, "curves": list(self.curves), "curve_every": self.curve_every}


class Task(_Algorithm):
    """What agents learn. An answer for an agent must follow from the arguments alone, whoever else is in the batch."""

    dim: int
    target: ArrayLike | None = None
    """The true vector, if it is known. The run then has msd_target."""

    _optional = ("expected_gradient", "curve_every")

    def gradient(self, w: Array, step: Step) -> ArrayLike:
        """This round's gradient at w[agent, trial, dim]."""
        raise NotImplementedError(f"{type(self).__name__} needs a method gradient(self, w, step)")

    def expected_gradient(self, w: Array, step: Step) -> ArrayLike:
        """The true gradient. If this is defined psimesh finds the optimum, and the run has msd."""
        raise NotImplementedError

    def start(self, step: Step) -> ArrayLike:
        """If defined, the first estimates. Here step.normals has dim numbers for each agent and trial."""
        raise NotImplementedError

    def _section(self) -> dict[str, Any]:
        if not hasattr(self, "dim"):
            raise TypeError(f"{type(self).__name__} needs `dim`, the size of an agent's estimate")
        keys = {**super()._section(), "dim": self.dim, "optimum": self._overrides("expected_gradient"), "starts": self._overrides("start")}
        if self.target is not None:
            keys["target"] = np.asarray(self.target, dtype=float).tolist()
        return keys


class Strategy(_Algorithm):
    """How agents learn together. Keep nothing on self: what outlasts a call belongs in w or in the step's state."""

    widths: Sequence[int] = (DIM,)
    """The size of each vector in a message."""
    state: Mapping[str, int] = {}
    """The name and size of each vector that an agent keeps. They start at zero."""
    link_state: Mapping[str, int] = {}
    """Likewise, for each link."""
    exchanges: int = 1
    gradients: str = "first"
    """The exchanges in which send gets a gradient: first, every or none."""
    neighbours: bool = False
    """Whether combine gets each link's message and weight."""

    _optional: ClassVar[Sequence[str]] = ("combine", "address", "gradient_at", "exchanges", "gradients", "curve_every")

    def send(self, w: Array, step: Step) -> Any:
        """The message, [agent, trial, width]."""
        raise NotImplementedError(f"{type(self).__name__} needs a method send(self, w, step)")

    def combine(self, w: Array, inbox: Inbox, step: Step) -> ArrayLike:
        """The new estimate. By default it is the weighted sum of the messages' first vectors."""
        mixed: Array = inbox.mixed if len(self.widths) == 1 else inbox.mixed[0]
        return mixed

    def address(self, message: Any, step: Step) -> tuple[Any, ArrayLike]:
        """If defined, a message for each link, [agent, link, trial, width], and whether to send it, [agent, link]."""
        raise NotImplementedError

    def gradient_at(self, w: Array, step: Step) -> ArrayLike:
        """If defined, the point at which to take the gradient instead of w."""
        raise NotImplementedError

    def _section(self) -> dict[str, Any]:
        return {
            **super()._section(), "widths": list(self.widths), "keeps": dict(self.state), "link_keeps": dict(self.link_state),
            "exchanges": self.exchanges, "gradients": self.gradients, "neighbours": self.neighbours, "clock": None,
            "addressed": self._overrides("address"), "gradient_at": self._overrides("gradient_at"),
            "mixes": not self._overrides("combine") and self.widths[0] == DIM,
        }
