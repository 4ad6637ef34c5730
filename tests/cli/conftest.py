"""Fixtures for the command line's tests."""

import pytest


@pytest.fixture
def save(tmp_path):
    """Writes bytes to a file in the test's folder, and returns its path."""

    def write(data, name="graph.pb"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return write
