BIN := .venv/bin
# With a test on each core, the idle threads of numpy would only spin.
PYTEST_ENV := OPENBLAS_NUM_THREADS=1
PYTEST := pytest -n 2 --dist loadfile
SET_UP := .venv/.set-up
TESTS_SET_UP := .venv/.tests-set-up
OLDEST_SET_UP := .venv/.oldest-set-up
MESSAGES := $(shell find dev/messages) dev/build_messages.sh
# The tests start Python hundreds of times, and each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup setup-oldest demo quick test test-oldest lint gpu-check

setup: $(SET_UP)

setup-oldest: $(OLDEST_SET_UP)

$(SET_UP): setup.py dev/setup.sh dev/ros-wheels.txt
	bash dev/setup.sh
	touch $@

$(TESTS_SET_UP): $(SET_UP) dev/setup_tests.sh dev/setup_gpu_runtime.sh dev/tests.txt $(MESSAGES)
	bash dev/setup_tests.sh
	bash dev/setup_gpu_runtime.sh
	touch $@

$(OLDEST_SET_UP): setup.py dev/setup_oldest.sh dev/ros-wheels-jazzy.txt $(MESSAGES) | $(SET_UP)
	bash dev/setup_oldest.sh
	touch $@

demo: setup
	$(BIN)/cpod demo

gpu-check: setup
	$(BIN)/python bench/gpu_check.py

quick: $(TESTS_SET_UP)
	$(PYTEST_ENV) $(BIN)/$(PYTEST) -m "not slow"

test: $(TESTS_SET_UP)
	$(PYTEST_ENV) $(BIN)/$(PYTEST)

test-oldest: $(OLDEST_SET_UP)
	$(PYTEST_ENV) .venv/oldest/bin/$(PYTEST) -m "node or not slow"

lint: $(TESTS_SET_UP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
