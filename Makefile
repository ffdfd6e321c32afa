PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install -q -c constraints.txt
COMPILED := $(wildcard $(patsubst %.pxd,%.p[yx]*,$(shell find workers pipes_core -name "*.pxd")))

.PHONY: demo test lint install

demo: .venv/base-installed
	$(BIN)/docpipes run examples/documents out --format markdown

test: install
	$(BIN)/pytest -q -n 4  # many tests mostly wait, so this suits two cores too

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/base-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP_INSTALL) -e .
	touch $@

.venv/installed: pyproject.toml constraints.txt $(COMPILED) | $(BIN)/python
	$(PIP_INSTALL) -e ".[all,dev]"
	touch $@ .venv/base-installed

$(BIN)/python:
	$(PYTHON) -m venv .venv
