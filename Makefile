PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
# PyPI's torch for Linux brings several GB of CUDA. The README gives the address of PyTorch's build for the CPU.
INSTALL_TORCH := $(if $(TORCH_CPU_INDEX),$(INSTALL) --no-deps --index-url $(TORCH_CPU_INDEX) torch)

.PHONY: demo test lint wheel-check gpu

demo: $(VENV)/installed
	$(BIN)/picodex index examples/trials.jsonl --index demo-index
	$(BIN)/picodex search -p "high blood pressure" -i "beta blockers" -o "heart rate" --limit 5 --index demo-index

test: $(VENV)/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(PYTEST_OPTIONS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(VENV)/installed-dev
	PYTHON=$(BIN)/python .ci/check-wheel

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL_TORCH)
	$(INSTALL) --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL_TORCH)
	$(INSTALL) --editable ".[dev]"
	touch $@ $(VENV)/installed

# faiss-gpu and faiss-cpu both install as `faiss`, so the GPU gets an environment of its own.
gpu:
	PYTHON=$(PYTHON) docker/install gpu .venv-gpu --editable
