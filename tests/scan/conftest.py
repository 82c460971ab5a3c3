import pytest
from drawn_eyes import DrawnEyes
from typer.testing import CliRunner

from privlens.cli import app
from privlens.scan import journal, judges


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    """An empty folder in which the commands see drawn scenes."""
    eyes = DrawnEyes()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(judges, "eyes_runner", eyes.runner)
    monkeypatch.setattr(journal, "user_cache_path", lambda _: tmp_path / "cache")
    (tmp_path / "in").mkdir()
    return eyes


@pytest.fixture
def run(drawn):
    return lambda line, *more: CliRunner().invoke(app, [*line.split(), *more])
