"""A PyTorch module and a loss as a task. Only this module needs PyTorch."""

from __future__ import annotations

import copy
from typing import Any, Callable, Iterator

import numpy as np
import torch

from ._algorithm import Array, Step, Task


class TorchTask(Task):
    """Each agent trains a copy of the module on its own rows, starting from the module's parameters as they are now.

    data is (inputs, targets), whose rows are dealt to the agents in turn, or a list with such a pair for each agent.
    Each gradient is of loss(module(inputs), targets) on `batch` rows, drawn with replacement.
    The curves have each agent's `local_loss` and, with held_out, `held_out_loss` and for classes `held_out_accuracy`.
    """

    def __init__(self, module: Any, loss: Callable[[Any, Any], Any], data: Any, *,
                 held_out: tuple[Any, Any] | None = None, batch: int = 32, curve_every: int = 0) -> None:
        if any(getattr(layer, "track_running_stats", False) for layer in module.modules()):
            raise ValueError("running statistics are state that no checkpoint holds: pass track_running_stats=False, or use GroupNorm")
        self._module = copy.deepcopy(module).cpu()
        self._loss = loss
        self._parameters = _trained(self._module)
        self._start = _flat(self._parameters)
        self._dealt = not isinstance(data[0], (tuple, list))
        self._data = [self._tensors(*pair) for pair in ([data] if self._dealt else data)]
        self._held_out = self._tensors(*held_out) if held_out is not None else None

        self.dim = len(self._start)
        self.uniforms = batch + 1  # the last seeds PyTorch, for dropout
        self.curve_every = curve_every
        self.curves = ["local_loss"]
        if self._held_out:
            self.curves += ["held_out_loss"] + ["held_out_accuracy"] * (not self._held_out[1].is_floating_point())

    def _tensors(self, inputs: Any, targets: Any) -> tuple[Any, Any]:
        def tensor(values: Any) -> Any:
            values = values.detach().cpu().clone() if torch.is_tensor(values) else torch.tensor(np.asarray(values))
            return values.to(self._parameters[0].dtype) if values.is_floating_point() else values

        if len(inputs) != len(targets):
            raise ValueError(f"there are {len(inputs)} rows of inputs, but {len(targets)} targets")
        return tensor(inputs), tensor(targets)

    def _rows(self, agent: int, agents: int) -> tuple[Any, Any]:
        if not self._dealt and len(self._data) != agents:
            raise ValueError(f"there are data for {len(self._data)} agents, but the graph has {agents}")
        inputs, targets = (part[agent::agents] for part in self._data[0]) if self._dealt else self._data[agent]
        if len(inputs) == 0:
            raise ValueError("this agent has no rows")
        return inputs, targets

    def _each(self, w: Array, step: Step) -> Iterator[tuple[tuple[int, int], Any, Any]]:
        """Loads one estimate at a time, so that no sum's order depends on the batch or on the number of cores."""
        torch.set_num_threads(1)
        for i, agent in enumerate(step.agents):
            inputs, targets = self._rows(int(agent), step.agent_count)
            for trial in range(w.shape[1]):
                _load(self._parameters, w[i, trial])
                yield (i, trial), inputs, targets

    def start(self, step: Step) -> Array:
        return self._start[None, None]

    def gradient(self, w: Array, step: Step) -> Array:
        self._module.train()
        gradient = np.empty_like(w)
        for at, inputs, targets in self._each(w, step):
            *draws, seed = step.uniforms[at]
            rows = torch.from_numpy((np.array(draws) * len(inputs)).astype(np.int64))
            torch.default_generator.manual_seed(int(seed * 2**53))
            parts = torch.autograd.grad(self._loss(self._module(inputs[rows]), targets[rows]), self._parameters, allow_unused=True)
            gradient[at] = _flat([torch.zeros_like(each) if part is None else part for each, part in zip(self._parameters, parts)])
        return gradient

    def score(self, w: Array, step: Step) -> dict[str, Array]:
        self._module.eval()
        scores = {name: np.empty(w.shape[:2]) for name in self.curves}
        with torch.no_grad():
            for at, inputs, targets in self._each(w, step):
                scores["local_loss"][at] = float(self._loss(self._module(inputs), targets))
                if not self._held_out:
                    continue
                outputs, truth = self._module(self._held_out[0]), self._held_out[1]
                scores["held_out_loss"][at] = float(self._loss(outputs, truth))
                if "held_out_accuracy" in scores:
                    scores["held_out_accuracy"][at] = float((outputs.argmax(1) == truth).double().mean())
        return scores

    def module(self, w: Array) -> Any:
        """A copy of the module with one estimate as its parameters, such as run.estimates[0, 0]."""
        module = copy.deepcopy(self._module)
        _load(_trained(module), w)
        return module.eval()


def _trained(module: Any) -> list[Any]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


def _flat(tensors: list[Any]) -> Array:
    return np.asarray(torch.cat([tensor.detach().reshape(-1) for tensor in tensors]).double().numpy())


def _load(parameters: list[Any], w: Array) -> None:
    with torch.no_grad():
        for parameter, part in zip(parameters, torch.tensor(w).split([each.numel() for each in parameters])):
            parameter.copy_(part.view(parameter.shape))
