# Every target sets up .venv by itself, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test test-system lint golden

demo: .venv/installed
	$(BIN)/zsre-bench run --methods alignre,ceda --m 5 10 15 --suite demo

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -m "not system"

test-system: .venv/installed-dev
	$(BIN)/pytest -m system

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/zsre-bench leaderboard --out leaderboards --check

golden: .venv/installed-dev
	$(BIN)/python tests/golden.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch .venv/installed $@
