name: CI

on:
  pull_request:
  # The Pages workflow calls this one on each push to main.
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: make lint
      - run: make test
      - run: make book
      - run: make browser
      - run: make wheel
      - if: matrix.python == '3.11'
        uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html
