BIN := .venv/bin
SET_UP := .venv/.set-up

.PHONY: setup demo test lint

setup: $(SET_UP)

$(SET_UP): setup.py $(shell find dev -type f)
	bash dev/setup.sh
	touch $@

demo: setup
	$(BIN)/cpod demo

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
