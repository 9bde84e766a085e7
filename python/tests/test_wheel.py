"""The package as users install it."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import ROOT


def install(source: str | Path) -> dict[str, str]:
    """Returns the variables of a new virtual environment, with nothing else on its PATH."""
    # NumPy, pandas, cloudpickle and pip are the system's, so that no index is needed.
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv"], check=True)
    subprocess.run(["venv/bin/python", "-m", "pip", "install", "--quiet", "--no-index", source], check=True)
    return {"PATH": os.path.abspath("venv/bin"), "HOME": os.getcwd()}


def test_the_wheel_runs_the_demo_and_the_guides_first_example() -> None:
    platform = "/".join(subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split())
    build = [sys.executable, str(ROOT / "python/packaging/psimesh_build.py"), ".", platform, os.environ["PSIMESH_BINARY"]]
    environment = install(subprocess.check_output(build, text=True).strip())
    subprocess.run(["psimesh", "run", "--transport", "memory"], env=environment, check=True)

    def examples(page: str) -> list[str]:
        return re.findall(r"(?ms)^```python\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"))

    for example in {examples("docs/python.md")[0], *examples("README.md")}:
        subprocess.run(["python", "-c", example], env=environment, check=True)

    # The command finds this Python for a folder's pickled task.
    script = "import psimesh\nclass T(psimesh.Task):\n dim = 1\n def gradient(s, w, step): return w - 1\n"
    subprocess.run(["python", "-c", script + "psimesh.run({'graph': {'kind': 'ring', 'agents': 3}, 'rounds': 5}, task=T(), out='out')"],
                   env=environment, check=True)
    subprocess.run([os.path.abspath("venv/bin/psimesh"), "replay", "out", "--allow-exec"], env={"PATH": ""}, check=True)


@pytest.mark.skipif(not os.environ.get("PSIMESH_SLOW"), reason="builds the binary again; set PSIMESH_SLOW=1")
def test_pip_installs_from_a_git_url() -> None:
    environment = install("git+" + ROOT.as_uri())
    assert "psimesh" in subprocess.check_output(["psimesh", "--version"], env=environment, text=True)
