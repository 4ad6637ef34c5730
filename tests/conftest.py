"""Fixtures for the tests that run the real program. SHAPED_BUILD names the build folder."""

import pytest
from support import program


@pytest.fixture(scope="session")
def server():
    """One server that every test shares. A test that stops or configures one starts its own."""
    with program.Server() as running:
        yield running
