PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test lint figures

run: $(READY)
	$(BIN)/tandem serve

test: $(READY)
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

# mypy needs the checkout under its import name, whatever its folder is called.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	folder=$$(mktemp -d) && ln -s "$$PWD" "$$folder/tandem" && MYPYPATH="$$folder" $(BIN)/mypy \
		-m tandem.app -m tandem.__main__ -p tandem.api -p tandem.cli -p tandem.data -p tandem.engine -p tandem.pages

figures: $(READY)
	$(BIN)/pip install --quiet -r requirements.txt -e ".[benchmarks]"
	$(BIN)/pip install --quiet --no-deps lifelines==0.30.3
	$(BIN)/python -m benchmarks

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@
