name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # .ci/run installs Debian's packages, and the system tests make network namespaces and mounts as root.
    container:
      image: node:20-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq python3-venv
      # .ci/run gets kubo and Python for Windows with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: The platform's contract
        run: python3 run.py test tests/system --no-skips
      - name: All else that needs neither root nor Linux
        run: python3 run.py test --ignore tests/system --ignore tests/wine

  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    steps:
      # The vectors and the examples are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: The platform's contract
        run: python run.py test tests/system --no-skips
      # The other tests use POSIX signals, terminals and modes.
      - name: The protocol, merging and the simulator
        env:
          PYTHONUTF8: "1"
        run: python run.py test tests/protocol tests/crdt tests/simulations tests/testing --ignore tests/simulations/test_kills.py --ignore tests/testing/test_disk.py
