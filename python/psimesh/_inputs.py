"""Writes Python objects as the files that the binary reads."""

from __future__ import annotations

import json
import linecache
import os
import site
import sys
from pathlib import Path
from typing import Any, Iterable, Mapping

import numpy as np

from . import _tables
from ._algorithm import Strategy, Task
from ._binary import BadInput, interpreter

# An array, a DataFrame or a graph may stand for these sections, or for the file in one.
_SECTIONS_WITH_FILES = {"graph", "data", "subspace", "weights", "start"}


class Inputs:
    """A folder of files for one command."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.has_code = False  # of the caller's own, which needs no allow_exec
        self.order = _tables.Order()

    def path(self, name: str, suffix: str) -> Path:
        path, count = self.folder / (name + suffix), 1
        while path.exists():
            count += 1
            path = self.folder / f"{name}-{count}{suffix}"
        return path

    def plain(self, value: Any, key: str = "") -> Any:
        """A part of a scenario as JSON holds it, with a file for each object."""
        if key == "strategy" and isinstance(value, (list, tuple)):
            refuse_swept_objects(value)
        if key in ("task", "strategy"):
            value = self.section(value, key)
        if key == "params":
            return json.loads(json.dumps(value, default=_listed))
        if key == "graph" and _is_object(value):
            return {"file": self.graph(value)}
        if key == "graph" and _is_plain_graph_file(value):
            value = {**value, "file": self.graph(value["file"])}
        if key in _SECTIONS_WITH_FILES and _is_object(value):
            kind = {"subspace": {"kind": "file"}, "weights": {"rule": "file"}}.get(key, {})
            return {**kind, "file": self.file(value, key)}
        if isinstance(value, Mapping):
            return {str(name): self.entry(str(name), inner, key) for name, inner in value.items()}
        if isinstance(value, (list, tuple, range)):
            return [self.plain(inner, key) for inner in value]
        if isinstance(value, os.PathLike):
            return os.path.abspath(value)
        return _listed(value) if hasattr(value, "tolist") else value

    def entry(self, name: str, value: Any, section: str) -> Any:
        *_, section, last = [section, *name.split(".")]
        if last in ("file", "held_out_file", "script", "files"):
            if isinstance(value, list) and all(isinstance(inner, (str, os.PathLike)) for inner in value):
                return [self.file(inner, section) for inner in value]
            return self.file(value, section)
        if last == "command" and isinstance(value, list):
            # An argument may name a file in the working folder, as it would one beside a scenario's file.
            return value[:1] + [self.beside(word) for word in value[1:]]
        return self.plain(value, last)

    def beside(self, word: Any) -> Any:
        if isinstance(word, str) and not os.path.isabs(word) and os.path.isfile(word):
            name = os.path.basename(word)
            (self.folder / name).write_bytes(Path(word).read_bytes())
            return name
        return word

    def file(self, value: Any, name: str) -> str:
        """The path of a file that holds the value. The name is that of the section that reads it."""
        if isinstance(value, (str, os.PathLike)):
            return os.path.abspath(value)
        if _is_graph(value):
            self.order.saw_graph(value)
            return self.links(value, value.edges(data="weight"), value.is_directed())
        if isinstance(value, tuple):
            value = _tables.examples(name, value)
        if name in _tables.BY_AGENT:
            self.order.saw_rows(name, value)
        if _tables.is_frame(value) and not (name in _tables.BY_AGENT and _tables.is_bare(value)):
            path = self.path(name, ".csv")
            _tables.write_frame(path, name, value)
            return str(path)
        path = self.path(name, ".npy")
        np.save(path, _tables.numbers(name, value))
        return str(path)

    def graph(self, value: Any) -> str:
        """Like file, but keeps the directions of an adjacency matrix, which a table cannot declare."""
        adjacency = None if _is_graph(value) or not _is_object(value) else _tables.adjacency(value)
        if adjacency is None:
            return self.file(value, "graph")
        nodes, matrix = adjacency
        self.order.saw_graph(nodes)
        linked = matrix != 0
        if (linked == linked.T).all():
            return self.file(value, "graph")
        return self.links(nodes, [(nodes[a], nodes[b], matrix[a, b]) for a, b in np.argwhere(linked)], directed=True)

    def links(self, nodes: Iterable[Any], edges: Iterable[tuple[Any, Any, Any]], directed: bool) -> str:
        links = [{"source": str(a), "target": str(b)} | ({} if weight is None else {"weight": float(weight)}) for a, b, weight in edges]
        path = self.path("graph", ".json")
        path.write_text(json.dumps({"directed": directed, "nodes": [{"id": str(node)} for node in nodes], "links": links}))
        return str(path)

    def section(self, value: Any, key: str) -> Any:
        """Expands a Task or a Strategy, which may stand alone or as the `kind` beside other keys."""
        keys = dict(value) if isinstance(value, Mapping) else {"kind": value}
        algorithm = keys.get("kind")
        if isinstance(algorithm, type):
            algorithm = algorithm()
        if not isinstance(algorithm, (Task, Strategy)):
            return value
        if isinstance(algorithm, Task) != (key == "task"):
            raise BadInput(f"{key}: {type(algorithm).__name__} is not a psimesh.{key.title()}")
        path = self.path(key, ".pickle")
        path.write_bytes(_pickled(algorithm))
        self.has_code = True
        command = [interpreter(), "-m", "psimesh._unpickle"]
        own = {name: inner for name, inner in algorithm._section().items() if inner or name == "optimum"}
        return {**own, **keys, "kind": "exec", "command": command, "script": path}


def is_algorithm(value: Any) -> bool:
    return issubclass(value if isinstance(value, type) else type(value), (Task, Strategy))


def refuse_swept_objects(strategies: Iterable[Any]) -> None:
    """A swept object would replace the whole section, and so run at the default step size beside a name that keeps the scenario's."""
    if any(map(is_algorithm, strategies)):
        raise BadInput('a sweep cannot hold a Strategy; give each a case, as in "cases": {"mine": {"strategy": Mine()}}')


def _is_graph(value: Any) -> bool:
    return hasattr(value, "is_directed")


def _is_plain_graph_file(section: Any) -> bool:
    """Whether a graph's section has a file, and does not say how to read it."""
    if not isinstance(section, Mapping) or "file" not in section:
        return False
    return section.get("kind", "file") == "file" and not section.keys() & {"directed", "format", "ends", "layout"}


def _is_object(value: Any) -> bool:
    is_rows = isinstance(value, list) and all(isinstance(row, list) for row in value)
    return _is_graph(value) or is_rows or isinstance(value, tuple) or getattr(value, "ndim", 0) > 0


def _listed(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise BadInput(f"a scenario cannot hold a {type(value).__name__}")
    return value.tolist()


class _WithSource:
    """Unpickles as the algorithm, and brings its source along: a notebook's cells are in no file that a traceback could read."""

    def __init__(self, algorithm: Task | Strategy) -> None:
        self.algorithm = algorithm

    def __reduce__(self) -> tuple[Any, ...]:
        methods = [method for cls in type(self.algorithm).__mro__ for method in vars(cls).values()]
        files = {method.__code__.co_filename for method in methods if hasattr(method, "__code__")}
        return _restore, (self.algorithm, {file: linecache.getlines(file) for file in files if not os.path.exists(file)})


def _restore(algorithm: Task | Strategy, sources: dict[str, list[str]]) -> Task | Strategy:
    for file, lines in sources.items():
        linecache.cache[file] = (sum(map(len, lines)), None, lines, file)
    return algorithm


def _pickled(algorithm: Task | Strategy) -> bytes:
    """Holds the code of classes that are not installed, so that the run folder replays without their files."""
    import cloudpickle

    installed = (*site.getsitepackages(), site.getusersitepackages(), os.path.dirname(__file__))
    modules = {sys.modules.get(cls.__module__) for cls in type(algorithm).__mro__}
    own = [module for module in modules if module and not (getattr(module, "__file__", None) or __file__).startswith(installed)
           and module.__name__ not in sys.stdlib_module_names]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(_WithSource(algorithm)))
    except Exception as error:
        raise BadInput(f"{type(algorithm).__name__} cannot be sent to the hosts: {error}") from error
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
