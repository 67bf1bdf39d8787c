name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  static:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: python -m pip install -e ".[dev]"
      - name: Lint
        run: |
          # ruff passes when it finds no Python file, and leaves out those that git ignores.
          ruff check --show-files . | grep '\.py$' >/dev/null
          ignored=$(git ls-files -ci --exclude-standard)
          test -z "$ignored"
          ruff check .
      - name: Format
        run: ruff format --check .
      - name: Types
        run: mypy

  test:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install
        run: python -m pip install -e ".[dev]"
      - name: Allow the sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # Those that need the publishers' data or more tools skip here. `.ci/run` runs them all.
      - name: Test
        run: python -m pytest -m "not tools"
        env:
          CI: ""

  since:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # actionlint does not know the newer `$/` yet.
      - uses: ./.github/actions/since # zizmor: ignore[self-repository]
        with:
          only: static # one run of the tests takes a quarter of an hour
