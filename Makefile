BIN := .venv/bin
PYTEST := $(BIN)/pytest -n 2 --dist loadfile
SET_UP := .venv/.set-up
TESTS_SET_UP := .venv/.tests-set-up

.PHONY: setup demo quick test lint

setup: $(SET_UP)

$(SET_UP): setup.py dev/setup.sh dev/ros-wheels.txt
	bash dev/setup.sh
	touch $@

$(TESTS_SET_UP): $(SET_UP) dev/setup_tests.sh dev/tests.txt
	bash dev/setup_tests.sh
	touch $@

demo: setup
	$(BIN)/cpod demo

quick: $(TESTS_SET_UP)
	$(PYTEST) -m "not slow"

test: $(TESTS_SET_UP)
	$(PYTEST)

lint: $(TESTS_SET_UP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
