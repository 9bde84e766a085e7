"""Labels and orders of rows: the right numbers, or an error."""

from __future__ import annotations

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import psimesh
from test_algorithms import RING, run

STAR = nx.Graph([(3, 1), (1, 0), (1, 2)])  # its nodes are not in numeric order
NODES = list(STAR)
X = np.random.default_rng(1).normal(size=(60, 2))
Y = X @ [2, -1]
FEATURES = pd.DataFrame(X, columns=["a", "b"])


def fit(data: Any, **options: Any) -> Any:
    return run({**RING, "rounds": 400, "task": {"kind": "least-squares", "data": data}, "strategy": {"step_size": 0.1}}, **options).estimates


def test_an_index_of_numbers_names_the_agents() -> None:
    basis = psimesh.weights(STAR, subspace=pd.DataFrame({"u": np.add(NODES, 1.0)}, index=NODES)).subspace
    assert np.allclose(basis[:, 0] / basis[0, 0], [1, 2, 3, 4])

    start = pd.DataFrame(np.outer(NODES, [1, 10]), index=NODES)
    adjacency = nx.to_numpy_array(STAR)
    mixing = pd.DataFrame(np.eye(4) - (np.diag(adjacency.sum(1)) - adjacency) / 4, index=NODES, columns=NODES)
    result = run({"graph": STAR, "rounds": 1, "weights": mixing, "task": {"dim": 2}, "strategy": {"step_size": 1e-12, "start": start}})
    assert np.allclose(result.estimates[:, 0], (mixing @ start).sort_index())


def test_a_frame_without_labels_is_an_array() -> None:
    result = run({"graph": nx.path_graph(2), "rounds": 1, "weights": pd.DataFrame([[0.75, 0.25], [0.25, 0.75]])})
    assert np.allclose(result.weights, [[0.75, 0.25], [0.25, 0.75]])


def test_rows_that_could_be_in_two_orders_are_refused() -> None:
    with pytest.raises(psimesh.BadInput, match="subspace: .* own order"):
        psimesh.weights(STAR, subspace=np.arange(1.0, 5)[:, None])
    with pytest.raises(psimesh.BadInput, match="start: .* own order"):
        run({"graph": STAR, "task": {"dim": 1}, "strategy": {"start": np.arange(4.0)[:, None]}})


def test_an_adjacency_matrix_keeps_its_directions() -> None:
    graph = nx.DiGraph([(0, 1), (1, 2), (2, 0), (0, 2)])
    heard = nx.to_numpy_array(graph).T + np.eye(3)
    for each in (graph, nx.to_numpy_array(graph), nx.to_pandas_adjacency(graph)):
        assert np.allclose(psimesh.weights(each, rule="uniform").matrix, heard / heard.sum(1, keepdims=True))
    section = {"file": nx.to_numpy_array(graph)}
    assert ((run({"graph": section, "rounds": 1, "weights": "uniform"}).weights > 0) == (heard > 0)).all()
    assert (run({"graph": {**section, "directed": False}, "rounds": 1}).weights + np.eye(3) > 0).all()


def test_an_index_is_no_feature() -> None:
    frame = FEATURES.assign(y=Y).rename_axis("row")
    assert np.allclose(fit(frame), [2, -1], atol=1e-4)
    assert np.allclose(fit((X, -Y), set={"task.data.file": frame}), [2, -1], atol=1e-4)


def test_masked_entries_are_missing() -> None:
    labels = Y.copy().view(np.ma.MaskedArray)
    labels[7] = 50
    labels[7] = np.ma.masked
    assert np.allclose(fit({"file": (X, labels), "incomplete_rows": "skip"}), [2, -1], atol=1e-4)


@pytest.mark.parametrize("data, cause", [
    ((FEATURES, pd.Series(Y).iloc[::-1]), "different orders"),
    ((FEATURES.rename(columns={"a": "label"}), Y), 'called "label"'),
    ((X, Y[:50]), "60 rows"),
    (X + 1j, "complex"),
])
def test_doubtful_data_is_refused(data: Any, cause: str) -> None:
    with pytest.raises(psimesh.BadInput, match=cause):
        fit(data)


def test_a_series_that_runs_backwards_is_refused() -> None:
    backwards = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 3)), columns=list("abc")).iloc[::-1]
    with pytest.raises(psimesh.BadInput, match="--time"):
        psimesh.infer(backwards)
    for series, time in ((backwards, "none"), (backwards.assign(time=range(300)), None)):
        assert set(psimesh.infer(series, time=time).links["from"]) == set("abc")
