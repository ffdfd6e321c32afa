import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest
import yaml

import docpipes
from docpipes.job.loading import load_plan
from tests.support import cli, write_tree

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
MERGED_OUTPUT = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/events.md", "docs/spooling.md"])
def test_the_python_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples" / "documents", tmp_path / "examples" / "documents")
    assert examples(page, "python")
    for code in examples(page, "python"):
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    """A `text` block is the output of the block before it, with `...` for anything. `bash` blocks install."""
    shutil.copytree(ROOT / "examples" / "documents", tmp_path / "examples" / "documents")
    page = (ROOT / "docs/tutorial.md").read_text()
    if not os.environ.get("DOCPIPES_TEST_EMBEDDING_MODEL"):  # this step downloads a model
        page = re.sub(r"## Search by meaning.*?\n## ", "", page, flags=re.DOTALL)
    blocks = re.findall(r"```(sh|python|text)\n(.*?)```", page, re.DOTALL)
    script, expected = ["set -e"], []
    for language, code in blocks:
        if language == "text":
            expected[-1] = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", code)))
        else:
            script += [code if language == "sh" else f"python - <<'PYTHON'\n{code}PYTHON", r"printf '\0'"]
            expected.append(".*")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-c", "\n".join(script)], cwd=tmp_path, env=environment, **MERGED_OUTPUT)
    assert done.returncode == 0, done.stdout
    for pattern, printed in zip(expected, done.stdout.split("\0")[:-1], strict=True):
        assert re.fullmatch(pattern, printed, re.DOTALL), printed


def test_the_job_examples_load(tmp_path):
    for text in examples("docs/jobs.md", "yaml"):
        assert load_plan(write_tree(tmp_path, {"job.yaml": text}) / "job.yaml").sources


def test_the_plugin_page_gives_a_working_job(tmp_path):
    job = "source: in\noutput: out\nformat: markdown\n" + examples("docs/plugins.md", "yaml")[0]
    plugin = examples("docs/plugins.md", "python")[0]
    write_tree(tmp_path, {"job.yaml": job, "plugins/recipes.py": plugin, "in/a.recipe": "Soup\nBoil it."})
    assert cli("run", tmp_path / "job.yaml").returncode == 0
    assert (tmp_path / "out" / "a.recipe.md").read_text().startswith("# Soup\n\nBoil it.\n\n# amounts.csv\n\n| a | b |")


def test_the_example_plugin_works_through_its_entry_points(tmp_path):
    groups = tomllib.loads((ROOT / "examples/plugin/pyproject.toml").read_text())["project"]["entry-points"]
    points = "".join(f"[{group}]\n{name} = {target}\n" for group in groups for name, target in groups[group].items())
    installed = {"recipes-1.0.dist-info/entry_points.txt": points, "recipes-1.0.dist-info/METADATA": "Name: recipes\n"}
    write_tree(tmp_path, installed | {"recipes.py": (ROOT / "examples/plugin/recipes.py").read_text()})
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    built = cli("parse", "-", input=b"RECIPE Tea\nBoil\nSteep", env=environment)
    assert built.stdout == b"# Tea\n\n1. Boil\n2. Steep\n"
    assert "text/x-recipe (plugin from recipes)" in " ".join(cli("doctor", env=environment).stdout.split())


@pytest.fixture(scope="module")
def generated():
    return runpy.run_path(ROOT / "docs" / "generate_reference.py")["files"]()


@pytest.mark.parametrize("name", ["settings.md", "job.schema.json", "api.md"])
def test_the_references_are_current(generated, name):
    assert (ROOT / "docs" / name).read_text() == generated[name], "run: python docs/generate_reference.py"


def test_the_settings_reference_says_what_a_change_redoes(generated):
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\|[^|]*\| ([^|]*) \|[^|]*\|$", generated["settings.md"], re.MULTILINE)
    first = dict(reversed(rows))
    marks = [first[name] for name in ("ocr", "format", "passwords", "timeout", "workers")]
    assert marks == ["those with scans", "all", "partial or failed", "partial or failed", ""]


def test_the_api_reference_has_every_name_that_the_guides_import(generated):
    guides = [ROOT / "docs" / f"{name}.md" for name in ("tutorial", "plugins", "records", "events")]
    texts = [path.read_text() for path in [*guides, ROOT / "examples/plugin/recipes.py"]]
    imported = ", ".join(re.findall(r"^from (?:pipes_|docpipes)\S* import (.+)$", "\n".join(texts), re.MULTILINE))
    assert {*imported.split(", "), *docpipes.__all__} <= set(re.findall(r"### `(\w+)`", generated["api.md"]))


def test_the_schema_takes_each_example_job():
    schema = json.loads((ROOT / "docs" / "job.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    validate = jsonschema.Draft202012Validator(schema).validate
    for path in (ROOT / "configs").glob("*.yaml"):
        validate(yaml.safe_load(path.read_text()))
    with pytest.raises(jsonschema.ValidationError):
        validate({"format": "pdf"})


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []


def test_every_public_name_can_be_imported():
    assert all(getattr(docpipes, name) for name in docpipes.__all__)
