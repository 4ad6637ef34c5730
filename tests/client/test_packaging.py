"""The package, built from a git URL with no network, and used away from the checkout."""

import os
import shutil
import subprocess
import sys

from support.program import ROOT

PROGRAM = """
import shaped
with shaped.Client() as client:
    reply = client.list_ops("MatMul")
    print(reply.ops[0].name, shaped.__file__)
"""


def test_a_wheel_from_a_git_url(tmp_path):
    def run(*command, cwd=tmp_path, **environment):
        environment = {**os.environ, **environment}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    repository = tmp_path / "repository"
    leftovers = shutil.ignore_patterns("build", "*.egg-info", "__pycache__")
    for folder in ["proto", "service/python"]:
        shutil.copytree(ROOT / folder, repository / folder, ignore=leftovers)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in [["init"], ["add", "."], [*author, "commit", "-m", "Copy"]]:
        run("git", *arguments, cwd=repository)

    pip, offline = [sys.executable, "-m", "pip"], ["--no-index", "--no-deps", "--no-cache-dir"]
    url = f"git+file://{repository}#subdirectory=service/python"
    run(*pip, "wheel", *offline, "--no-build-isolation", url)
    (wheel,) = tmp_path.glob("shaped-*-py3-none-any.whl")
    run(*pip, "install", *offline, "--target", "site", wheel)

    package = tmp_path / "site/shaped"
    output = run(sys.executable, "-c", PROGRAM, PYTHONPATH=str(package.parent))
    assert output.split() == ["MatMul", str(package / "__init__.py")]
    assert (package / "py.typed").exists()
    assert "class InferRequest(" in (package / "messages.pyi").read_text()
