# Runs every test on Debian 12, those under Wine too.
name: Linux

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: rust:1.95-bookworm
      # Wine runs in a root of its own, which needs namespaces and mounts.
      options: --privileged --init --shm-size 1g
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup component add clippy rustfmt
      - name: Lint and test
        run: cargo xtask test
