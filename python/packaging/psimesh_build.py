"""Builds the wheel, for pip (PEP 517) and for .ci/release. It needs Go, and nothing from an index.

usage: psimesh_build.py FOLDER [GOOS/GOARCH BINARY]
"""

from __future__ import annotations

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PYTHON = Path(__file__).resolve().parents[1]
ROOT = PYTHON.parent

# The binary is static, so it needs nothing of the C library.
TAGS = {
    "linux/amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
}

METADATA = """\
Metadata-Version: 2.1
Name: psimesh
Version: {version}
Summary: An emulator for networks of learning agents
Requires-Python: >=3.10
Requires-Dist: cloudpickle>=2
Requires-Dist: numpy>=1.22
Requires-Dist: pandas>=1.4
Provides-Extra: torch
Requires-Dist: torch>=1.13; extra == "torch"
Description-Content-Type: text/markdown

{readme}"""


def output(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def version() -> str:
    """The tag v1.2.3 gives 1.2.3, and a later commit 1.2.3+4.gabcdef."""
    described = output("git", "describe", "--tags", "--always", "--match=v[0-9]*") if (ROOT / ".git").exists() else "unknown"
    tagged = re.match(r"v(\d+(?:\.\d+)*)(.*)", described)
    release, rest = tagged.groups() if tagged else ("0", "g" + described)
    local = ".".join(re.findall(r"[a-z0-9]+", rest.lower()))
    return f"{release}+{local}" if local else release


def pack(folder: Path, platform: str, binary: Path) -> str:
    if platform not in TAGS:
        raise SystemExit(f"there is no wheel for {platform}, only for {', '.join(TAGS)}")
    number = version()
    info = f"psimesh-{number}.dist-info"
    tags = "".join(f"Tag: py3-none-{tag}\n" for tag in TAGS[platform].split("."))
    inside = "psimesh/bin/psimesh" + (".exe" if platform.startswith("windows") else "")
    files = {f"psimesh/{path.name}": path.read_bytes() for path in sorted((PYTHON / "psimesh").iterdir()) if path.is_file()}
    files |= {
        inside: binary.read_bytes(),
        f"{info}/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/METADATA": METADATA.format(version=number, readme=(ROOT / "README.md").read_text(encoding="utf-8")).encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: psimesh\nRoot-Is-Purelib: false\n{tags}".encode(),
        f"{info}/entry_points.txt": b"[console_scripts]\npsimesh = psimesh._binary:main\n",
    }
    record = [f"{name},sha256={checksum(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()

    wheel = f"psimesh-{number}-py3-none-{TAGS[platform]}.whl"
    with zipfile.ZipFile(folder / wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == inside else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel


def checksum(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    if not shutil.which("go"):
        raise SystemExit("building psimesh needs Go on the PATH; without it, install a released wheel")
    with tempfile.TemporaryDirectory() as scratch:
        binary = Path(scratch) / "psimesh"
        command = ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", str(binary), "./cmd/psimesh"]
        subprocess.run(command, cwd=ROOT, env={**os.environ, "CGO_ENABLED": "0"}, check=True)
        return pack(Path(wheel_directory), "/".join(output("go", "env", "GOOS", "GOARCH").split()), binary)


if __name__ == "__main__":
    print(pack(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])) if sys.argv[2:] else build_wheel(sys.argv[1]))
