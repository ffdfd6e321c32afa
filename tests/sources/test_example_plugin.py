import json
import os
import re
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import cli, write_tree

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "examples" / "plugin"


@pytest.fixture
def installed(tmp_path):
    """An environment in which the example's entry points are found."""
    groups = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = [line for group in groups for line in (f"[{group}]", *map(" = ".join, groups[group].items()))]
    write_tree(tmp_path / "recipes-1.0.dist-info", {"entry_points.txt": "\n".join(lines), "METADATA": "Name: recipes"})
    return os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{PLUGIN}"}


def test_the_manuals_job_takes_a_cookbook_to_cards(tmp_path, installed):
    (job,) = re.findall(r"```yaml\n(source: cookbook.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)
    write_tree(tmp_path, {"job.yaml": job, "book.json": json.dumps({"tea": "RECIPE Tea\nSteep"})})
    assert cli("run", tmp_path / "job.yaml", env=installed).returncode == 0
    with closing(sqlite3.connect(tmp_path / "cards.db")) as cards:
        assert cards.execute("SELECT * FROM cards").fetchall() == [("tea", "# Tea\n\n1. Steep\n")]


def test_its_connectors_pass_the_contracts(installed):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", PLUGIN]
    tested = subprocess.run(command, env=installed, capture_output=True, text=True, check=False)
    assert tested.returncode == 0, tested.stdout
