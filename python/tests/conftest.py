import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session", autouse=True)
def binary(tmp_path_factory: pytest.TempPathFactory) -> None:
    if "PSIMESH_BINARY" not in os.environ:
        path = tmp_path_factory.mktemp("bin") / "psimesh"
        subprocess.run(["go", "build", "-o", path, "./cmd/psimesh"], cwd=ROOT, check=True)
        os.environ["PSIMESH_BINARY"] = str(path)


@pytest.fixture(autouse=True)
def own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # for the folder of a host that is killed
