"""Adds what is generated from the project's proto files: their descriptors, and type stubs."""

import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

from setuptools import setup
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

PROTO = pathlib.Path(__file__).resolve().parent.parent.parent / "proto"
PROTOC = shutil.which("protoc")
IN_CHECKOUT = (PROTO / "shaped/v1").is_dir()  # A source archive has the generated files instead.


def generate(package: pathlib.Path) -> None:
    if not IN_CHECKOUT:
        return
    package.mkdir(parents=True, exist_ok=True)
    protoc = [PROTOC] if PROTOC else [sys.executable, "-m", "grpc_tools.protoc"]
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"--descriptor_set_out={package / 'descriptors.pb'}", f"--pyi_out={folder}"]
        sources = sorted(map(str, PROTO.glob("shaped/v1/*.proto")))
        subprocess.run([*protoc, f"-I{PROTO}", "--include_imports", *outputs, *sources], check=True)
        stubs = "".join(stub.read_text() for stub in sorted(pathlib.Path(folder).rglob("*.pyi")))
    # The messages of all the files share one module.
    stubs = re.sub(r"(?m)^(from shaped\.v1 import|DESCRIPTOR:) .*\n|\b_\w+_pb2\.", "", stubs)
    (package / "messages.pyi").write_text("# mypy: ignore-errors\n" + stubs)


class Build(build_py):
    def run(self) -> None:
        super().run()
        generate(pathlib.Path(self.build_lib, "shaped"))


class Archive(sdist):
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        generate(pathlib.Path(base_dir, "shaped"))


setup(
    cmdclass={"build_py": Build, "sdist": Archive},
    setup_requires=["grpcio-tools"] if IN_CHECKOUT and not PROTOC else [],
)
