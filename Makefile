PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --only-binary :all: --constraint constraints.txt --editable

.PHONY: demo test lint

demo: .venv/core.installed
	$(BIN)/python examples/demo.py out/demo.png
	@echo
	@echo 'Open out/demo.png. Then try:'
	@echo '  source $(BIN)/activate'
	@echo '  diptych generate "a pink flower with a dark centre" -n 8 --out out/pink.png'
	@echo '  diptych generate "a red flower" --style YOUR_PHOTO.jpg --out out/mine.png'
	@echo '  diptych edit YOUR_SHIRT.jpg --model clothes --prompt "dark green" --out out/green.png'
	@echo '  diptych train garden --out runs/garden --minutes 5'
	@echo '  pip install -e ".[studio]" && diptych studio'

test: .venv/all.installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile \
		--no-loadscope-reorder

lint: .venv/all.installed node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run lint

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || { \
		echo "$(PYTHON) is $$($(PYTHON) -V), and Diptych needs 3.14 or later."; \
		echo 'Name one, as in: make demo PYTHON=python3.15, or with pyenv: PYENV_VERSION=3.15 make demo'; \
		exit 1; }
	$(PYTHON) -m venv .venv

.venv/core.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/all.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/core.installed

node_modules/installed: package.json
	npm install --no-audit --no-fund
	touch $@
