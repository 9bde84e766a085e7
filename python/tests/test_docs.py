"""The guide's code, and PyTorch."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import psimesh
from conftest import ROOT

BLOCKS = re.findall(r"(?ms)^```python\n(.*?)^```$", (ROOT / "docs/python.md").read_text(encoding="utf-8"))


def follow(blocks: list[str]) -> None:
    """As in a notebook, their classes are in __main__ and in no file."""
    assert blocks
    subprocess.run([sys.executable, "-c", "\n".join(["import psimesh", *blocks])], env={**os.environ, "PYTHONPATH": str(ROOT / "python")}, check=True)


def test_the_guide() -> None:
    follow([block for block in BLOCKS if "import torch" not in block])


def test_the_guide_to_pytorch() -> None:
    pytest.importorskip("torch")
    follow([block for block in BLOCKS if "import torch" in block])


def test_a_torch_task_matches_numpy() -> None:
    torch = pytest.importorskip("torch")
    from psimesh.torch import TorchTask

    x = np.random.default_rng(1).normal(size=(30, 3))
    y = np.sin(x[:, :1])
    module = torch.nn.Linear(3, 1, bias=False).double()
    first = module.weight.detach().numpy()

    class Linear(psimesh.Task):
        dim, uniforms = 3, 5

        def start(self, step: psimesh.Step) -> psimesh.Array:
            return np.array([first])

        def gradient(self, w: psimesh.Array, step: psimesh.Step) -> psimesh.Array:
            rows = step.agents[:, None, None] + 3 * (10 * step.uniforms[..., :4]).astype(int)
            return np.asarray((2 * x[rows] * ((x[rows] * w[:, :, None]).sum(-1, keepdims=True) - y[rows])).mean(2))

    scenario = {"graph": {"kind": "path", "agents": 3}, "rounds": 20, "trials": 2}
    task = TorchTask(module, torch.nn.MSELoss(), (x, y), batch=4)
    got, want = psimesh.run(scenario, task=task).estimates, psimesh.run(scenario, task=Linear()).estimates
    assert np.abs(got - want).max() < 1e-12 < np.abs(got - first).min()
    assert (task.module(got[1, 1]).weight.detach().numpy() == got[1, 1]).all()


def test_a_network_learns_digits_on_a_ring_under_loss() -> None:
    torch = pytest.importorskip("torch")
    from psimesh.torch import TorchTask

    path = Path(os.environ.get("PSIMESH_SHARED", "")) / "data/tables/digits.csv"
    if not path.exists():
        pytest.skip("needs digits.csv under $PSIMESH_SHARED")
    digits = pd.read_csv(path).sample(frac=1, random_state=1)
    x, y = digits.drop(columns="label") / 16, digits["label"]
    torch.manual_seed(1)
    network = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.ReLU(), torch.nn.Dropout(0.1), torch.nn.Linear(32, 10))
    task = TorchTask(network, torch.nn.CrossEntropyLoss(), (x[360:], y[360:]), held_out=(x[:360], y[:360]), batch=16, curve_every=16)
    scenario = {"graph": {"kind": "ring", "agents": 8}, "rounds": 320, "strategy": {"step_size": 0.3}, "faults": [{"kind": "loss", "probability": 0.2}]}
    run = psimesh.run(scenario, task=task)
    accuracy = run.curves.set_index("round")["held_out_accuracy"].dropna()
    print(accuracy)
    assert accuracy.iloc[0] < 0.8 and accuracy.iloc[-1] > 0.9
    assert psimesh.replay(run, processes=2).summary["digest"] == run.summary["digest"]
