"""The server that a client without an address starts for itself."""

import os
import pathlib
import subprocess
import sys
import time

import pytest
import shaped
from support import samples
from support.program import ROOT


def folder_of(address):
    return pathlib.Path(address.removeprefix("unix:")).parent


def is_running(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_it_is_private_and_leaves_nothing(monkeypatch):
    monkeypatch.setenv("SHAPED_TLS_CERT", "meant for another server")
    with shaped.Client() as client:
        assert client.infer_static(samples.dense())["w"].shape == (12, 5)
        assert folder_of(client.address).stat().st_mode & 0o777 == 0o700
    assert client._server.process.returncode == 0 and not folder_of(client.address).exists()


def test_it_is_started_again_if_it_dies():
    with shaped.Client() as client:
        graph = client.register_graph(samples.dense())
        client._server.process.kill()
        assert client.infer_static(graph)["w"].shape == (12, 5)


def test_it_ends_with_a_program_that_is_killed():
    program = (
        "import os, shaped; c = shaped.Client()\n"
        "print(c._server.process.pid, c.address, flush=True); os.kill(os.getpid(), 9)"
    )
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "service/python")}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    pid, address = done.stdout.decode().split()
    give_up = time.monotonic() + 60
    while is_running(pid) and time.monotonic() < give_up:
        time.sleep(0.02)
    assert not is_running(pid) and not folder_of(address).exists()


def test_a_missing_or_failing_program_is_explained(tmp_path):
    with pytest.raises(shaped.Unavailable, match="cannot find the program"):
        shaped.Client(program=tmp_path / "shaped")
    (tmp_path / "shaped").write_text("#!/bin/sh\necho out of order; exit 1\n")
    (tmp_path / "shaped").chmod(0o755)
    with pytest.raises(shaped.Unavailable, match="did not start: out of order"):
        shaped.Client(program=tmp_path / "shaped")
