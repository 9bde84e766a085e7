"""What arrays and DataFrames mean: which labels count, and which orders of rows would be a guess."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Iterable

import numpy as np

from ._algorithm import Array
from ._binary import BadInput

# These sections' tables have a row for each agent.
BY_AGENT = {"weights", "subspace", "start"}
_AGENT_HEADINGS = {"agent", "node", "id", "name"}


def is_frame(value: Any) -> bool:
    return hasattr(value, "to_csv")


def _counts(index: Any) -> bool:
    """Whether this is the index that pandas gives where there are no labels."""
    import pandas as pd

    return isinstance(index, pd.RangeIndex) and index.name is None and list(index) == list(range(len(index)))


def is_bare(value: Any) -> bool:
    """Whether a table has no labels at all."""
    return not is_frame(value) or all(_counts(axis) for axis in value.axes)


def _has_agent_column(frame: Any) -> bool:
    return any(str(column).lower() in _AGENT_HEADINGS for column in getattr(frame, "columns", []))


def _is_square(frame: Any) -> bool:
    return frame.ndim == 2 and list(frame.index) == list(frame.columns)


def _unmasked(value: Any) -> Any:
    if not isinstance(value, np.ma.MaskedArray) or not value.mask.any():
        return np.asarray(value)
    return np.where(value.mask, np.nan, np.asarray(value, dtype=float if value.dtype.kind in "biuf" else object))


def numbers(name: str, value: Any) -> Array:
    try:
        array = value.toarray() if hasattr(value, "toarray") else _unmasked(value)  # toarray is for SciPy's sparse matrices
        if np.iscomplexobj(array) and array.imag.any():
            raise ValueError("these numbers are complex")
        return np.ascontiguousarray(array.real, dtype=float)
    except (TypeError, ValueError) as error:
        raise BadInput(f"{name}: want a path, an array of real numbers, a DataFrame or a graph: {error}") from None


def adjacency(value: Any) -> tuple[list[Any], Array] | None:
    """The nodes and the entries of a graph's table, if it is a matrix and not a list of links."""
    if is_frame(value) and not _is_square(value):
        return None
    try:
        matrix = numbers("graph", value)
    except BadInput:  # it may be a list of links between names
        return None
    # Two columns may be the ends of two links.
    if matrix.ndim != 2 or not 2 < len(matrix) == matrix.shape[1] or not np.isfinite(matrix).all():
        return None
    return list(value.index if is_frame(value) else range(len(matrix))), matrix


def write_frame(path: Path, name: str, frame: Any) -> None:
    """Writes the index only where it means something to the section, which would otherwise take it for a column."""
    index = frame.index
    is_numbering = index.dtype.kind in "iu" and index.name is None
    if name == "data":  # dates are never features, and a series in long form is sorted by them
        frame.to_csv(path, index=index.dtype.kind == "M")
    elif name in BY_AGENT and index.nlevels == 1:
        frame.to_csv(path, index=not _counts(index) and not _has_agent_column(frame), index_label="agent")
    elif name == "series":  # the reader refuses rows that are numbered out of order and have no time
        frame.to_csv(path, index=not is_numbering or not index.is_monotonic_increasing)
    else:
        frame.to_csv(path, index=not is_numbering or name == "graph" and _is_square(frame))


def examples(name: str, pair: tuple[Any, ...]) -> Any:
    """One DataFrame of features and labels."""
    import pandas as pd

    if len(pair) != 2:
        raise BadInput(f"{name}: a tuple stands for (features, labels), but this has {len(pair)} parts")
    features, labels = pair
    if hasattr(features, "toarray"):
        features = features.toarray()
    table = pd.DataFrame(features) if is_frame(features) else pd.DataFrame(_unmasked(features)).add_prefix("x")
    column = _unmasked(labels)
    if column.shape not in ((len(table),), (len(table), 1)):
        raise BadInput(f"{name}: the features have {len(table)} rows, so want as many labels, and not the shape {column.shape}")
    if any(str(heading).lower() == "label" for heading in table.columns):
        raise BadInput(f'{name}: one of the features is called "label", which is the name that the labels get; drop it or rename it')
    if is_frame(features) and is_frame(labels) and not labels.index.equals(table.index) and set(labels.index) == set(table.index):
        raise BadInput(f"{name}: the features and the labels have the same index in different orders; "
                       "pass labels.loc[features.index] to pair them by index, or labels.to_numpy() to pair them by position")
    return table.assign(label=column.ravel())


class Order:
    """Refuses rows without labels beside a graph whose own order of nodes is not that of the agents."""

    def __init__(self) -> None:
        self.unsorted = False
        self.unlabelled = ""

    def saw_graph(self, nodes: Iterable[Any]) -> None:
        names = [str(node) for node in nodes]
        if all(re.fullmatch(r"-?[0-9]+", name) for name in names) and names != sorted(names, key=int):
            self.unsorted = True
        self._check()

    def saw_rows(self, name: str, value: Any) -> None:
        if is_frame(value) and (not _counts(value.index) or _has_agent_column(value)):
            return
        shape = value.shape if is_frame(value) else numbers(name, value).shape
        is_one_for_all = name == "start" and (len(shape) < 2 or shape[0] == 1)
        if not is_one_for_all:
            self.unlabelled = name
        self._check()

    def _check(self) -> None:
        if self.unsorted and self.unlabelled:
            raise BadInput(f"{self.unlabelled}: the rows could follow the graph's own order of nodes, or the agents' order, which is numeric; "
                           "pass a DataFrame whose index names the nodes, or add the nodes to the graph in numeric order")
