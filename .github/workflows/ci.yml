name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0  # a test has pip install from this clone, which needs its history

      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: |
            constraints.txt
            pyproject.toml

      - name: Cache the models that the tests download
        uses: actions/cache@v5
        with:
          path: ~/.cache/huggingface/hub
          key: models-${{ hashFiles('benchmarks/suites/demo.yaml', 'zsre_bench/extraction/defaults.py') }}
          restore-keys: models-

      # PyPI's build brings gigabytes of CUDA libraries, which would crowd the runner's disk.
      - name: Install PyTorch for the CPU
        run: |
          make .venv/bin/python
          .venv/bin/python -m pip install --no-deps --constraint constraints.txt \
            --index-url https://download.pytorch.org/whl/cpu torch

      # With no ZSRE_BENCH_DATA, the tests on real datasets skip.
      - run: .ci/run
