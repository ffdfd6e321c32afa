import os
import re
from pathlib import Path

import pytest

from docpipes import ConfigError
from docpipes.job.filters import Filters
from docpipes.job.loading import load_plan
from docpipes.job.settings import Job
from pipes_core.connectors import Task

PLAIN = "source: docs\noutput: out\n"


@pytest.fixture
def load(tmp_path):
    def load(text, name="job.yaml", encoding="utf-8", **overrides):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_plan(tmp_path / name, overrides)

    return load


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "source: docs\r\noutput: out\r\nformat: markdown\r\nlimits: {timeout: 120, memory: 2147483648}\r\n",
            "utf-8-sig",
        ),
        ("Source: ./docs/\nOUTPUT: out\nFormat: Markdown\nLimits:\n  Timeout: 2 min\n  Memory: 2 GiB\n", "utf-16"),
        (
            "---\n# Größe\nsource: 'docs'\noutput: {location: out}\nformat: markdown\n"
            "limits: {timeout: 1m60s, memory: 2g}",
            "utf-8",
        ),
    ],
)
def test_a_job_file_as_people_save_it_gives_the_same_plan(load, tmp_path, text, encoding):
    plan = load(text, encoding=encoding)
    assert (plan.sources[0].iterator.location, plan.state) == (
        str(tmp_path / "docs"),
        str(tmp_path / "out" / ".docpipes"),
    )
    assert (plan.emitters["output"].format, plan.job.limits.timeout, plan.job.limits.memory) == (
        "markdown",
        120,
        2 << 30,
    )


def test_scalars_keep_their_sense(load, monkeypatch):
    monkeypatch.setenv("SECRET", "a: b # c")
    job = load(
        PLAIN
        + 'ocr: off\npasswords: [0123, no, "${SECRET}", "$${x}"]\nworkers: ${UNSET:-3}\nstate: ~/s\nmax-size: 2 GB'
    ).job
    assert (job.ocr, job.passwords, job.workers) == ("off", ("0123", "no", "a: b # c", "${x}"), 3)
    assert (job.state, job.max_size) == (os.path.expanduser("~/s"), 2_000_000_000)


def test_tikas_spooling_block_loads_unchanged(load):
    block = '"parse-context": {"spooling-strategy": {"spoolTypes": ["application/zip", "application/pdf"]}}'
    plan = load(f'{{\n\t"source": "docs", "output": "out",\n\t{block}}}', "job.json")
    assert plan.parse_settings.spooling_strategy.spool_types == ("application/zip", "application/pdf")


def test_the_command_line_overrides_only_what_it_names(load):
    limits = load(PLAIN + "limits: {timeout: 5, memory: 1GiB}", limits={"timeout": "7s"}).job.limits
    assert (limits.timeout, limits.memory) == (7, 1 << 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "limits:\n  timout: 2m", "line 4: limits.timout: unknown setting; did you mean timeout?"),
        (PLAIN + "limits: {memory: lots}", "line 3: limits.memory: 'lots' is not a size such as 500MB or 2GiB"),
        (PLAIN + "limits: {memory: 512}", "line 3: limits.memory: 512 is below the minimum of 64 MiB"),
        (PLAIN + "max_size: 1,5 GB", "'1,5 GB' is not a size"),
        (PLAIN + "format: pdf", "line 3: format: 'pdf' is not a choice here; choose from"),
        (PLAIN + "workers: many", "line 3: workers: 'many' is not a whole number"),
        (PLAIN + "output: again", "line 3: output: this key is already on line 2"),
        (PLAIN + "include: *.pdf", 'line 3: a value that starts with `*` needs quotes, as in "*.pdf"'),
        (PLAIN + "limits:\n\ttimeout: 1", "line 4: YAML does not allow tabs here; use spaces"),
        (PLAIN + "passwords: ${UNSET_SECRET}", "line 3: the environment variable UNSET_SECRET is not set"),
        (PLAIN + "passwords: [${SECRET}]", "line 3: inside brackets a variable needs quotes"),
        (PLAIN + "passwords: {hunter2: x}", "line 3: passwords: expected text, not `key: value` pairs"),
        (PLAIN + "emitters: {a: b}", "line 2: output: give either `output` or `emitters`, not both"),
        (
            "source: docs\noutput:\n  location: out\n  fromat: text",
            "line 4: output.fromat: unknown setting; did you mean format?",
        ),
        ("source: gopher://host/x\noutput: out", "line 1: source: 'gopher' is not among the iterators; choose from"),
        ("source: docs", "job.yaml: `output` is missing"),
        ("- docs\n- out", "expected `key: value` lines"),
        ("", "expected `key: value` lines"),
    ],
)
def test_a_mistake_gets_one_line_that_names_its_place_and_cause(load, text, message):
    with pytest.raises(ConfigError) as caught:
        load(text)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("glob", "taken"),
    [
        ("*.pdf", ["a.pdf", "x/b.PDF", "x/y/c.pdf"]),
        ("**/*.pdf", ["a.pdf", "x/b.PDF", "x/y/c.pdf"]),
        ("x/*.pdf", ["x/b.PDF"]),
        ("./[ab].*", ["a.pdf"]),
        ("y", ["x/y/c.pdf", "y"]),
        ("y/", ["x/y/c.pdf"]),
        ("x/**", ["x/b.PDF", "x/y/c.pdf"]),
    ],
)
def test_globs(glob, taken):
    filters = Filters(Job(include=(glob,)))
    assert [key for key in ("a.pdf", "x/b.PDF", "x/y/c.pdf", "y") if not filters.objection(Task(key, ""))] == taken


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "configs").glob("*.yaml")), ids=lambda path: path.name
)
def test_each_example_loads(path, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", path.read_text()):
        monkeypatch.setenv(name, "a-value-from-the-environment")
    plan = load_plan(path, runnable=False)
    assert plan.emitters or plan.fetchers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("output: out\nchunks:", "chunks"),
        ("output: out\nparse-context:\n  chunks:", "chunks"),
        ("output: out\nChunks: Yes", "chunks"),
        ("output: out\nchunks: null", "json"),
        ("output: out\nchunks: off", "json"),
        ("output: {location: out, chunks: true}\nformat: text", "chunks"),
        ("output: {location: out, chunks: false}\nformat: text", "text"),
        ("output: {location: out, chunks: true, format: text}", "text"),
    ],
)
def test_a_chunks_section_picks_the_format_unless_one_is_named_as_closely(load, text, expected):
    assert load(f"source: docs\n{text}").emitters["output"].format == expected


def test_an_override_that_does_not_fit_its_section_is_refused(load):
    with pytest.raises(ConfigError, match="an overlap of 500"):
        load(PLAIN + "chunks: {overlap: 500}", chunks={"size": 400})


def test_a_file_url_may_hold_bytes_that_are_not_utf8(load):
    folder = os.fsdecode(b"/caf\xe9")
    assert load(PLAIN, source=f"file://{folder}").sources[0].iterator.folder() == folder


@pytest.mark.parametrize("glob", ["caf\u00e9*", "cafe\u0301*"])
def test_a_glob_matches_an_accent_however_it_is_composed(glob):
    filters = Filters(Job(include=(glob,)))
    assert [filters.objection(Task(key, "")) is None for key in ("caf\u00e9", "cafe\u0301", "cafe")] == [
        True,
        True,
        False,
    ]


def test_a_pasted_non_breaking_space_is_named(load):
    with pytest.raises(ConfigError, match=r"line 2: .*non-breaking space"):
        load("source:\xa0docs\noutput: out\n")
