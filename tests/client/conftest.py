"""Fixtures for the Python client's tests."""

import sys

import pytest
from support.program import BINARY, ROOT

sys.path.insert(0, str(ROOT / "service/python"))


@pytest.fixture(autouse=True)
def built_program(monkeypatch):
    monkeypatch.setenv("SHAPED_BINARY", str(BINARY))


@pytest.fixture(scope="session")
def client(server):
    import shaped

    with shaped.Client(server.address) as connected:
        yield connected
