name: CI
on: push
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Install
        run: pip install build twine
      - name: Lint
        run: python3 -m py_compile shop/*.py
      - name: Test
        run: python3 -m unittest 2>&1 | tee test.log
      - name: Publish
        run: twine upload dist/*
