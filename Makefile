VENV ?= .venv
BIN := $(VENV)/bin
# uv reads .python-version and gets that interpreter. If it is not on PATH, it is installed in .uv.
UV ?= $(or $(shell command -v uv),$(CURDIR)/.uv/bin/uv)
INSTALL := "$(UV)" pip install --quiet --compile-bytecode --python $(VENV) --constraint constraints.txt
# For a test tool that needs other versions of our dependencies.
INSTALL_TOOL := UV_TOOL_DIR=$(VENV)/tools UV_TOOL_BIN_DIR=$(BIN) "$(UV)" tool install --quiet --python $(BIN)/python
# The release that `make bench` compares with.
BASELINE_COMMIT := 0e3077c
BASELINE := $(VENV)/baseline
BENCHMARKS := updates shutdown imports equation1 wmd full_tables page features workers demo latency \
	signatures paper_pipeline
LOWEST_TESTS := tests/cli tests/protocol tests/peer/api tests/peer/importers tests/stored_formats \
	tests/simulations/test_simulate.py

.PHONY: demo install test lint lowest bench constraints

demo: $(VENV)/.installed
	$(BIN)/likemind demo

# Puts the likemind command on PATH, in an environment of its own.
install: $(VENV)/.created
	"$(UV)" tool install --quiet --compile-bytecode --reinstall-package likemind --python $$(cat .python-version) .

test: lint
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# The wheel, installed away from the checkout with no extra and each dependency at its lower bound.
lowest: $(VENV)/.created
	set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	"$(UV)" build --quiet --out-dir $$work/dist; \
	"$(UV)" venv --quiet $$work/.venv; \
	cp -r pyproject.toml README.md docs tests $$work; cd $$work; \
	"$(UV)" pip install --quiet --python .venv --only-binary :all: --resolution lowest-direct -r pyproject.toml; \
	"$(UV)" pip install --quiet --python .venv --no-deps dist/*.whl; \
	"$(UV)" pip install --quiet --python .venv hypothesis pytest pytest-asyncio; \
	.venv/bin/pytest --quiet $(LOWEST_TESTS)

bench: $(VENV)/.installed-dev $(BASELINE)/.installed
	status=0; for name in $(BENCHMARKS); do $(BIN)/python -u -m benchmarks.$$name || status=1; done; exit $$status

# Pins the latest releases. CUDA's packages are left to torch, since they differ by build.
constraints: $(VENV)/.created
	"$(UV)" pip compile --quiet --extra dev --no-annotate --no-header pyproject.toml \
		| grep -vE '^(nvidia-|cuda-|triton=)' > constraints.txt

$(VENV)/.created: .python-version
	test -x "$(UV)" || python3 -m pip install --quiet --target .uv uv \
		|| { python3 -m venv .uv && .uv/bin/python -m pip install --quiet uv; }
	"$(UV)" venv --quiet --clear $(VENV)
	touch $@

$(VENV)/.installed: pyproject.toml constraints.txt $(VENV)/.created
	$(INSTALL) --editable .
	touch $@

# PyPI's torch for Linux brings 3 GB of CUDA. It is used only where PyTorch's index of CPU builds is unreachable.
$(VENV)/.installed-dev: pyproject.toml constraints.txt $(VENV)/.created
	$(INSTALL) --torch-backend cpu torch 2>/dev/null || echo "No CPU build of torch is reachable: using PyPI's."
	$(INSTALL) --editable ".[dev]"
	$(INSTALL_TOOL) openapi-python-client==0.29.1
	touch $@

$(BASELINE)/.installed: $(VENV)/.created
	mkdir -p $(BASELINE)
	git archive $(BASELINE_COMMIT) | tar -x -C $(BASELINE)
	"$(UV)" venv --quiet --clear --python $(BIN)/python $(BASELINE)/.venv
	"$(UV)" pip install --quiet --compile-bytecode --python $(BASELINE)/.venv --editable "$(BASELINE)[cluster]"
	touch $@
