"""Finds the binary, and runs it."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, NoReturn, Sequence


class Error(Exception):
    """The command's message. If a run had begun, `result` holds what it left."""

    result: Any = None


class BadInput(Error, ValueError):
    """A scenario, file or option is wrong."""


class Unmet(Error):
    """An expectation failed, or a replay has another digest."""


class Failed(Error):
    """The run failed or diverged."""


_ERRORS = {1: Unmet, 2: BadInput}
_CRASHES = ("panic: ", "fatal error: ")  # after which Go exits with 2 too


def binary() -> str:
    bundled = Path(__file__).parent / "bin" / ("psimesh.exe" if os.name == "nt" else "psimesh")
    named = os.environ.get("PSIMESH_BINARY")
    if not named and not bundled.exists():
        raise Error("this copy of the package has no binary: install the wheel, or set PSIMESH_BINARY")
    return named or str(bundled)


def interpreter() -> str:
    """This Python's name on the PATH of environment(). A run folder holds that, and no path of this machine."""
    own = Path(sys.executable)
    usual = own.with_name("python3")
    return usual.name if usual.exists() and usual.samefile(own) else own.name


def environment(modules: Sequence[str] = ()) -> dict[str, str]:
    def before(name: str, folders: Sequence[str]) -> str:
        return os.pathsep.join(filter(None, [*folders, os.environ.get(name)]))

    return {**os.environ, "PATH": before("PATH", [os.path.dirname(sys.executable)]), "PYTHONPATH": before("PYTHONPATH", modules)}


def _own_modules() -> list[str]:
    """The folders of sys.path that a new interpreter would lack, such as the notebook's."""
    folders = [os.path.abspath(folder) for folder in sys.path]
    libraries = tuple(os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    return [folder for folder in folders if not folder.lower().startswith(tuple(map(str.lower, libraries)))]


def call(arguments: Sequence[str], *, verbose: bool = False) -> Any:
    """Returns what the command prints as JSON."""
    with tempfile.TemporaryFile() as stdout:
        # In a session of its own it gets one Ctrl-C, from here, whether a terminal or a notebook sent that.
        process = subprocess.Popen(
            [binary(), *arguments, "--json"], env=environment(_own_modules()), start_new_session=True, preexec_fn=_ending_with_caller(),
            stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE, encoding="utf-8", errors="replace")
        with process:
            try:
                message = _follow(process, verbose)
                process.wait()
            except BaseException:
                _stop(process)
                raise
        if message.startswith(_CRASHES):
            raise Failed(message)
        if process.returncode != 0:
            raise _ERRORS.get(process.returncode, Failed)(message or f"psimesh ended with the status {process.returncode}")
        stdout.seek(0)
        return json.load(stdout)


def _ending_with_caller() -> Callable[[], object] | None:
    """On Linux, has the binary stop if its caller is killed, as when a notebook's kernel restarts."""
    if sys.platform != "linux":
        return None
    set_parent_death_signal = 1
    return functools.partial(ctypes.CDLL(None).prctl, set_parent_death_signal, int(signal.SIGTERM))


def _follow(process: subprocess.Popen[str], verbose: bool) -> str:
    """Returns the closing message, which starts with the program's name."""
    assert process.stderr
    prefix = "psimesh: "
    message: list[str] = []
    for line in process.stderr:
        if message or line.startswith((prefix, *_CRASHES)):
            message.append(line)
        elif verbose:
            sys.stderr.write(line)
    return "".join(message).removeprefix(prefix).strip()


def _stop(process: subprocess.Popen[str]) -> None:
    """Lets the run write its checkpoint, unless that takes long or Ctrl-C comes again."""
    grace_seconds = 20
    try:
        process.terminate()
        process.communicate(timeout=grace_seconds)
    except subprocess.TimeoutExpired:
        pass
    finally:
        if process.poll() is None and sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def main() -> NoReturn:
    """Becomes the binary, with this Python first on the PATH for the tasks that need it."""
    command = [binary(), *sys.argv[1:]]
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, lambda *_: None)  # the console tells the binary too
        sys.exit(subprocess.call(command, env=environment()))
    os.execve(command[0], command, environment())
