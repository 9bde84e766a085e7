"""The commands. Any other keyword is the command's flag of that name, such as checkpoint_every="10s"."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import warnings
import weakref
from pathlib import Path
from typing import Any, Iterable, Mapping, Union

from ._algorithm import Strategy, Task
from ._binary import BadInput, Error, call
from ._inputs import Inputs, is_algorithm, refuse_swept_objects
from ._results import Comparison, Inference, Run, Weights

File = Union[str, "os.PathLike[str]"]
Scenario = Union[File, Mapping[str, Any]]


class _Workspace:
    """A temporary folder, which lasts as long as a result refers to it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="psimesh-"))
        weakref.finalize(self, _remove, self.folder, os.getpid())
        (self.folder / "in").mkdir()
        self.inputs = Inputs(self.folder / "in")

    def out(self, out: File | None) -> Path:
        return self.folder / "out" if out is None else Path(out)

    def scenario(self, scenario: Scenario, task: Task | None, strategy: Strategy | None, keys: Mapping[str, Any] | None) -> list[str]:
        """The arguments that name it."""
        algorithms = {key: value for key, value in {"task": task, "strategy": strategy}.items() if value is not None}
        if isinstance(scenario, Mapping):
            merged = {**scenario, **{key: _merged(key, scenario.get(key), value) for key, value in algorithms.items()}}
            path = self.inputs.path("scenario", ".json")
            path.write_text(_text(self.inputs.plain(merged), indent=1), encoding="utf-8")
            return [str(path), *self.overrides(keys or {})]
        own = [flag for key, value in algorithms.items() for flag in self.algorithm(key, value)]
        return [os.fspath(scenario), *own, *self.overrides(keys or {})]

    def algorithm(self, key: str, value: Any) -> list[str]:
        """Sets a task or a strategy key by key, so that the section's other keys hold."""
        section = _kind_first(self.inputs.plain(value, key))
        return [f"--set={key}.{name}={_text(inner)}" for name, inner in section.items()]

    def overrides(self, keys: Mapping[str, Any]) -> list[str]:
        flags = []
        for key, value in keys.items():
            if key == "strategy" and is_algorithm(value):
                flags += self.algorithm(key, value)
            else:
                flags.append(f"--set={key}={_text(self.inputs.entry(key, value, ''))}")
        return flags

    def execute(self, arguments: list[str], out: Path, options: dict[str, Any]) -> Any:
        """Runs a command that fills a folder, and loads that."""
        verbose = options.pop("verbose", False)
        defaults = {"allow_exec": self.inputs.has_code, "page": None if verbose else "off"}
        try:
            call([*arguments, *_flags({**defaults, **options})], verbose=verbose)
        except Error as error:
            if not isinstance(error, BadInput) and _has_result(out):
                error.result = _load(out, self)
                error.args = ("\n".join([str(error), *_unmet(error.result.summary)]),)
            raise error.with_traceback(None)
        result = _load(out, self)
        for note in result.summary.get("notes", []):
            if "will not repeat" in note:  # a fault in the user's code, which nothing else would show
                warnings.warn(note, stacklevel=3)
        return result


def _unmet(summary: dict[str, Any]) -> list[str]:
    """What the command would show in its closing summary."""
    return [json.dumps(each, ensure_ascii=False) for each in summary.get("expect", []) if not each.get("met")]


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        shutil.rmtree(folder, ignore_errors=True)


def _text(value: Any, indent: int | None = None) -> str:
    try:
        return json.dumps(value, indent=indent, ensure_ascii=False)
    except TypeError as error:
        raise BadInput(f"a scenario holds numbers, text, lists and dicts: {error}") from None


def _kind_first(section: Any) -> dict[str, Any]:
    return {"kind": section["kind"], **section} if isinstance(section, dict) else {"kind": section}


def _merged(key: str, section: Any, algorithm: Any) -> dict[str, Any]:
    """The scenario's keys still hold beside an object, such as a strategy's step_size."""
    keys = dict(section) if isinstance(section, Mapping) else {}
    if key == "task" and "kind" in keys:
        keys = {}  # they belong to the task that is replaced
    return {**keys, **(algorithm if isinstance(algorithm, Mapping) else {"kind": algorithm})}


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            flags.append(flag)
        elif isinstance(value, (list, tuple)):
            flags += [f"{flag}={each}" for each in value]
        elif value is not None and value is not False:
            flags.append(f"{flag}={value}")
    return flags


def _has_result(folder: Path) -> bool:
    return (folder / "summary.json").exists() or (folder / "comparison.json").exists()


def _load(folder: Path, keep: object = None) -> Run | Comparison | Inference:
    if not _has_result(folder):
        raise BadInput(f"{folder} holds no result: it has no summary.json or comparison.json")
    if (folder / "comparison.json").exists():
        return Comparison(folder, keep)
    return Run(folder, keep) if (folder / "scenario.yaml").exists() else Inference(folder, keep)


def load(folder: File) -> Any:
    """Opens the folder of a run, a comparison or an inference."""
    return _load(Path(folder))


def run(scenario: Scenario = "demo", *, task: Task | None = None, strategy: Strategy | None = None, transport: str | None = None,
        processes: int | str | None = None, out: File | None = None, set: Mapping[str, Any] | None = None, **options: Any) -> Run:
    """Runs a scenario: a dict, a file or a bundled example. Without out, its folder lasts as long as the result.

    set overrides keys, as in {"strategy.step_size": 0.1}. With verbose=True, progress and the dashboard's address are shown.
    """
    workspace = _Workspace()
    folder = workspace.out(out)
    arguments = ["run", *workspace.scenario(scenario, task, strategy, set)]
    result = workspace.execute(arguments, folder, {"transport": transport, "processes": processes, "out": folder, **options})
    if not isinstance(result, Run):
        error = BadInput("the scenario is a comparison of several runs: call compare, or choose one with case=")
        error.result = result
        raise error
    return result


def compare(scenario: Scenario, *, task: Task | None = None, strategy: Strategy | None = None,
            sweep: Mapping[str, Iterable[Any]] | None = None, repeats: int | None = None, out: File | None = None,
            set: Mapping[str, Any] | None = None, **options: Any) -> Comparison:
    """Runs every case, swept value and repeat. A case may have a Task or a Strategy of its own."""
    workspace = _Workspace()
    folder = workspace.out(out)
    arguments = ["run", *workspace.scenario(scenario, task, strategy, set)]
    swept = {key: list(values) for key, values in (sweep or {}).items()}
    refuse_swept_objects(swept.get("strategy", []))
    for key, values in swept.items():
        arguments.append(f"--sweep={key}=" + ",".join(_text(workspace.inputs.plain({key: value})[key]) for value in values))
    result = workspace.execute(arguments, folder, {"repeats": repeats, "out": folder, **options})
    if not isinstance(result, Comparison):
        error = BadInput("there is nothing to compare: give cases, a sweep or repeats, or call run")
        error.result = result
        raise error
    return result


def check(scenario: Scenario, *, task: Task | None = None, strategy: Strategy | None = None,
          set: Mapping[str, Any] | None = None, **options: Any) -> dict[str, Any]:
    """Plans a run without starting it. The notes say if the answers of a task or a strategy depend on the batch."""
    workspace = _Workspace()
    arguments = ["check", *workspace.scenario(scenario, task, strategy, set)]
    plan: dict[str, Any] = call([*arguments, *_flags({"allow_exec": workspace.inputs.has_code, **options})])
    return plan


def _folder_of(result: File | Run | Comparison, options: dict[str, Any]) -> Path:
    if not isinstance(result, (Run, Comparison)):
        return Path(result)
    if isinstance(result._keep, _Workspace) and result._keep.inputs.has_code:
        options.setdefault("allow_exec", True)  # this process wrote that code
    return result.folder


def replay(result: File | Run | Comparison, *, out: File | None = None, **options: Any) -> Any:
    """Computes a run again, and raises Unmet if its digest differs. A folder with code in it needs allow_exec=True."""
    workspace = _Workspace()
    folder = workspace.out(out)
    return workspace.execute(["replay", str(_folder_of(result, options))], folder, {"out": folder, **options})


def resume(result: File | Run | Comparison, **options: Any) -> Any:
    """Finishes a run that was interrupted. A folder with code in it needs allow_exec=True."""
    folder = _folder_of(result, options)
    finished = _Workspace().execute(["resume", str(folder)], folder, options)
    finished._keep = getattr(result, "_keep", None)
    return finished


def weights(graph: Any, *, rule: str | None = None, rank: int | None = None, subspace: Any = None, **options: Any) -> Weights:
    """Designs combination weights for a file, a NetworkX graph or an adjacency array."""
    workspace = _Workspace()
    options = {"rule": rule, "rank": rank, "out": workspace.folder / "weights.mtx", "out_subspace": workspace.folder / "basis.mtx", **options}
    if subspace is not None:
        options["subspace"] = workspace.inputs.file(subspace, "subspace")
    summary = call(["weights", workspace.inputs.graph(graph), *_flags(options)])
    return Weights(summary, Path(options["out"]), Path(options["out_subspace"]))


def infer(*series: Any, truth: Any = None, out: File | None = None, **options: Any) -> Inference:
    """Recovers the links among the columns of a file, a DataFrame or an array. Several are runs of one system."""
    workspace = _Workspace()
    folder = workspace.out(out)
    if truth is not None:
        options["truth"] = workspace.inputs.graph(truth)
    call(["infer", *(workspace.inputs.file(each, "series") for each in series), *_flags({"out": folder, **options})])
    return Inference(folder, workspace)
