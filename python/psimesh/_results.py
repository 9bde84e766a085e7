"""Reads what the binary wrote. Tables are read on first use."""

from __future__ import annotations

import base64
import html
import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._algorithm import Array

if TYPE_CHECKING:
    import pandas as pd


def _table(path: Path, names: tuple[str, ...] = ()) -> pd.DataFrame:
    """The columns in names hold text, even where that looks like a number or like NA."""
    import pandas as pd  # not at the top, since every host's program imports this package

    def name(text: str) -> str:
        return re.sub(r"^'(?=[-=+@#%\t\r])", "", text)  # the guard against spreadsheet formulas

    return pd.read_csv(path, float_precision="round_trip", converters=dict.fromkeys(names, name))


def _matrix(path: Path) -> Array:
    """Reads Matrix Market, as psimesh writes it."""
    banner, *lines = path.read_text().splitlines()
    size, *entries = [line for line in lines if not line.startswith("%")]
    rows, columns = map(int, size.split()[:2])
    numbers = np.loadtxt(entries, ndmin=2)
    if "coordinate" not in banner:
        return numbers.reshape(columns, rows).T
    matrix = np.zeros((rows, columns))
    matrix[numbers[:, 0].astype(int) - 1, numbers[:, 1].astype(int) - 1] = numbers[:, 2]
    return matrix


class _Folder:
    def __init__(self, folder: str | os.PathLike[str], keep: object = None) -> None:
        self.folder = Path(folder).resolve()
        self._keep = keep  # a temporary folder lasts as long as this does
        self.summary: dict[str, Any] = json.loads((self.folder / self._summary).read_text(encoding="utf-8"))

    _summary = "summary.json"
    _headline: tuple[str, ...] = ()

    @property
    def plots(self) -> dict[str, Path]:
        """Each figure's PNG file, by name. It is there as SVG and PDF too."""
        return {path.stem: path for path in sorted(self.folder.glob("plots/*.png"))}

    def __repr__(self) -> str:
        figures = ", ".join(f"{key}={self.summary[key]!r}" for key in self._headline if key in self.summary)
        return f"{type(self).__name__}({figures})"

    def _repr_html_(self) -> str:
        lines = [repr(self), *self.summary.get("notes", [])]
        images = [f'<img width="480" alt="{html.escape(name)}" src="data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}">'
                  for name, path in self.plots.items()]
        return "".join([f"<p>{html.escape(line)}</p>" for line in lines] + images)


class Run(_Folder):
    """A run's folder. docs/results.md describes the summary and the tables."""

    _headline = ("status", "rounds", "msd_db", "msd_target_db", "settled", "evaluation", "digest")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """curves.csv, without the columns that do not apply."""
        return _table(self.folder / "curves.csv").dropna(axis="columns", how="all")

    @cached_property
    def _estimates(self) -> pd.DataFrame:
        return _table(self.folder / "estimates.csv", ("agent",))

    @cached_property
    def agents(self) -> list[str]:
        """The names of the agents along the first axis of estimates."""
        return list(self._estimates["agent"].unique())

    @cached_property
    def estimates(self) -> Array:
        """[agent, trial, dim] after the last round. NaN pads an agent that is smaller than the rest."""
        numbers: Array = self._estimates.iloc[:, 2:].to_numpy(dtype=float)
        return numbers.reshape(len(self.agents), -1, numbers.shape[1])

    @cached_property
    def weights(self) -> Array:
        """Row k is what agent k applies."""
        return _matrix(self.folder / "plan" / "weights.mtx")

    @cached_property
    def links(self) -> pd.DataFrame:
        """What the observer recovered."""
        return _table(self.folder / "links.csv", ("from", "to"))

    @cached_property
    def logs(self) -> pd.DataFrame:
        import pandas as pd

        with open(self.folder / "logs.jsonl", encoding="utf-8") as lines:
            return pd.DataFrame([json.loads(line) for line in lines])

    @property
    def printed(self) -> list[str]:
        """The lines that the user's task and strategy printed."""
        return list(self.logs[self.logs["message"] == "the program printed"].get("text", []))


class Comparison(_Folder):
    """A comparison's folder. Its summary is comparison.json."""

    _summary = "comparison.json"
    _headline = ("status", "swept")

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each run."""
        return _table(self.folder / "comparison.csv", ("case", "digest", "folder"))

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Those that left a result, by the table's column `folder`."""
        folders = [run["folder"] for run in self.summary["runs"] if run.get("folder")]
        return {name: Run(self.folder / name, self._keep) for name in folders if (self.folder / name / "summary.json").exists()}

    def _repr_html_(self) -> str:
        return super()._repr_html_() + str(self.table.to_html(max_rows=40, max_cols=12))


class Inference(_Folder):
    """The links among some series. docs/tomography.md describes them."""

    _headline = ("verdict", "links", "estimator", "reason")

    def __init__(self, folder: str | os.PathLike[str], keep: object = None) -> None:
        super().__init__(folder, keep)
        # As the command prints it, with the verdict at the top.
        self.summary.update(self.summary.pop("tomography"))

    @cached_property
    def links(self) -> pd.DataFrame:
        """A row for each ordered pair."""
        return _table(self.folder / "links.csv", ("from", "to"))


class Weights:
    """Designed weights. Row k of the matrix is what agent k applies, and the subspace has an orthonormal basis."""

    def __init__(self, summary: dict[str, Any], matrix: Path, subspace: Path) -> None:
        self.summary = summary
        self.matrix = _matrix(matrix)
        self.subspace = _matrix(subspace)

    def __repr__(self) -> str:
        return f"Weights({self.summary})"
