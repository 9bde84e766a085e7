"""Objects in, results out."""

from __future__ import annotations

import gc
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import psimesh
from conftest import ROOT
from test_algorithms import RING, Atc, Pull, run


def test_a_graph_may_be_an_object() -> None:
    graph = nx.path_graph(["NA", "=b", "007", "d e"])
    want = nx.to_numpy_array(graph)
    frame = nx.to_pandas_adjacency(graph)
    for each in (graph, want, want.tolist(), frame, nx.to_pandas_edgelist(graph), {"file": graph}):
        result = run({"graph": each, "rounds": 2})
        assert ((result.weights > 0) == (want + np.eye(4) > 0)).all()
        assert result.agents == (list("0123") if isinstance(each, (np.ndarray, list)) else list(graph))


def test_data_may_be_a_frame_or_arrays() -> None:
    x = np.random.default_rng(1).normal(size=(60, 2))
    y = x @ [2, -1]
    frame = pd.DataFrame({"y": y, "a": x[:, 0], "b": x[:, 1]}).sample(frac=1, random_state=1)
    for data in ({"file": frame, "label": "y"}, (x, y)):
        task = {"kind": "least-squares", "data": data}
        result = run({**RING, "rounds": 400, "task": task, "strategy": {"step_size": 0.1}})
        assert np.allclose(result.estimates, [2, -1], atol=1e-4)


def test_a_result_is_shown_loaded_and_tidied_away() -> None:
    result = run({**RING, "observer": {"taps": "psi"}})
    assert list(result.curves["round"]) == list(range(1, 31))
    assert len(result.links) == 30
    assert result.summary["digest"] in repr(result) and "<img" in result._repr_html_()
    assert psimesh.load(result.folder).summary == result.summary
    folder = result.folder
    del result
    gc.collect()
    assert not folder.exists()


def test_a_file_takes_objects_and_keeps_its_keys() -> None:
    Path("mine.yaml").write_text("{graph: {kind: complete, agents: 3}, task: {kind: lms, noise_variance: 1}, strategy: {step_size: 1}}")
    result = psimesh.run(Path("mine.yaml"), task=Pull(), strategy=Atc(), set={"rounds": 1})
    assert np.allclose(result.estimates, 5 / 3)


def test_errors_have_the_commands_message() -> None:
    with pytest.raises(psimesh.BadInput, match="step_size"):
        run({**RING, "strategy": {"stepsize": 1}})
    with pytest.raises(psimesh.BadInput, match="--procesess"):
        run(RING, procesess=2)
    with pytest.raises(psimesh.Unmet, match="msd_db") as raised:
        run({**RING, "expect": {"msd_db": {"max": -100}}})
    assert raised.value.result.summary["msd_db"] > -100


def test_compare_takes_objects_as_cases() -> None:
    scenario = {**RING, "cases": {"built in": {"strategy": {"kind": "atc"}}, "mine": {"strategy": Atc()}}}
    comparison = psimesh.compare(scenario, sweep={"strategy.step_size": np.array([0.01, 0.1])}, transport="memory")
    errors = comparison.table.pivot(index="strategy.step_size", columns="case", values="msd_db")
    assert list(errors.index) == [0.01, 0.1] and np.allclose(errors["mine"], errors["built in"])
    assert [each.summary["digest"] for each in comparison.runs.values()] == list(comparison.table["digest"])


def test_an_object_never_loses_the_step_size() -> None:
    scenario = {**RING, "strategy": {"step_size": 0.2}}
    built_in = psimesh.run(scenario, transport="memory")
    mine = psimesh.run(scenario, set={"strategy": Atc()}, transport="memory")
    assert np.allclose(mine.estimates, built_in.estimates)
    with pytest.raises(psimesh.BadInput, match="give each a case"):
        psimesh.compare(scenario, sweep={"strategy": [Atc(), "cta"]})
    with pytest.raises(psimesh.BadInput, match="give each a case"):
        psimesh.compare({**scenario, "sweep": {"strategy": [Atc, "cta"]}})


def test_weights_reach_the_known_optimum() -> None:
    # On a path the fastest weights are 1/2, and contract by cos(π/N).
    designed = psimesh.weights(nx.path_graph(5))
    assert np.linalg.norm(designed.matrix - designed.subspace @ designed.subspace.T, 2) == pytest.approx(np.cos(np.pi / 5), abs=1e-3)


def test_infer_finds_a_link() -> None:
    y = np.random.default_rng(1).normal(size=(3000, 3))
    y[1:, 2] += 0.5 * y[:-1, 0]
    for series, link in ((pd.DataFrame(y, columns=list("abc")), ["a", "c"]), (y, ["0", "2"])):
        found = psimesh.infer(series, directed=True)
        assert found.summary["verdict"] == psimesh.load(found.folder).summary["verdict"] == "conclusive"
        links = found.links
        assert links[links["linked"] == 1][["from", "to"]].values.tolist() == [link]


def processes_in(folder: Path) -> list[str]:
    def inside(process: Path) -> Any:
        try:
            return f"TMPDIR={folder}\0".encode() in (process / "environ").read_bytes()
        except OSError:
            return False

    return [process.name for process in Path("/proc").glob("[0-9]*") if inside(process)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ctrl_c_leaves_no_process_and_the_run_resumes(tmp_path: Path) -> None:
    script = f"""import pathlib, psimesh
class Notebook(psimesh.Task):
    dim = 1
    def gradient(self, w, step):
        if step.round == 5:
            pathlib.Path({str(tmp_path / "running")!r}).touch()
        return w - 1
psimesh.run({{"graph": {{"kind": "ring", "agents": 4}}, "rounds": 300, "pace": "100ms"}}, task=Notebook(), processes=2, out="out")
"""
    with subprocess.Popen([sys.executable, "-c", script], env={**os.environ, "PYTHONPATH": str(ROOT / "python")}, stderr=subprocess.PIPE) as user:
        while not Path("running").exists() and user.poll() is None:
            time.sleep(0.02)
        assert len(processes_in(tmp_path)) >= 6
        user.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in user.communicate()[1]
    assert processes_in(tmp_path) == []
    assert psimesh.load("out").summary["status"] == "interrupted"
    scenario = Path("out/scenario.yaml")
    scenario.write_text(scenario.read_text().replace("pace: 100ms", "pace: 1ms"))
    assert np.allclose(psimesh.resume("out", allow_exec=True).estimates, 1 - 0.99 ** 300)
