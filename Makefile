PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CARS := examples/cars.csv "I(dist*0.3048) ~ I(speed*1.61)" --x-label "speed (km/h)" --y-label "stopping distance (m)"
LESSON := $(CARS) --guess 0.74,-5

.PHONY: demo page test lint benchmark clean

demo: $(VENV)/installed
	mkdir -p build/demo
	$(BIN)/sixsums explain $(LESSON)
	$(BIN)/sixsums explain $(LESSON) -o build/demo/lesson.md
	$(BIN)/sixsums explain $(LESSON) -o build/demo/lesson.html
	$(BIN)/sixsums plot $(LESSON) --kind sweep -o build/demo/sweep.gif
	@echo "The lesson and its figures are in build/demo. Open build/demo/lesson.html in a browser."

page: $(VENV)/installed
	$(BIN)/sixsums explain $(CARS) --anova -o examples/lesson.html

test: $(VENV)/installed-dev
	$(BIN)/pytest -n 2

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/installed-dev
	$(BIN)/pip install --quiet -c requirements/constraints.txt -r requirements/benchmark.txt
	$(BIN)/python -m benchmarks $(ONLY)

$(VENV)/installed: pyproject.toml requirements/constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c requirements/constraints.txt -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed requirements/dev.txt
	$(BIN)/pip install --quiet -c requirements/constraints.txt -e ".[dask,sklearn]" -r requirements/dev.txt
	touch $@

clean:
	rm -rf $(VENV) build dist
