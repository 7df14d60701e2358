import tempfile

import pytest


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Work in a folder with an awkward name. Returns the folder for temporary files."""
    home = tmp_path / "it's my $HOME"
    temporary = home / "temporary files"
    temporary.mkdir(parents=True)
    monkeypatch.chdir(home)
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return temporary
