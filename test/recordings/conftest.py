import logging

import pytest


@pytest.fixture
def warnings(caplog, monkeypatch):
    """Gives all that was logged. Running a command takes the package's logger off the root."""
    monkeypatch.setattr(logging.getLogger("cpod_ros"), "propagate", True)
    monkeypatch.setattr(logging.getLogger("cpod_ros"), "handlers", [])
    return lambda: caplog.messages
