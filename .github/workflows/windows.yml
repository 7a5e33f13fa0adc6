# Builds and tests deskhand on real Windows, and runs the examples on the runner's desktop.
name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: windows-2025
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # The tests fetch .NET with it, for their applications in WPF and Windows Forms.
      - uses: mamba-org/setup-micromamba@v2
      - name: Install Rust
        run: rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt --no-self-update && rustup default 1.95.0

      - name: Lint and test
        run: cargo xtask test
      - name: Check the machine
        if: ${{ !cancelled() }}
        run: cargo run --quiet -- doctor
      - name: Self-test
        if: ${{ !cancelled() }}
        run: cargo run --quiet -- doctor --self-test

      - name: Notepad
        if: ${{ !cancelled() }}
        run: |
          $dir = (New-Item -ItemType Directory -Force target/demo).FullName
          New-Item -Force "$dir/deskhand-draft.txt" | Out-Null
          cargo run --quiet -- run examples/windows/notepad.json --var "dir=$dir" --report-dir target/demo/reports
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          $saved = (Get-Content -Raw -Encoding utf8 "$dir/deskhand-greeting.txt") -replace "`r`n", "`n"
          if ($saved -cne "Grüße, 世界 🙂`nA second line.") { throw "deskhand-greeting.txt holds: $saved" }
      # Windows Server has only the classic calculator, whose keys have other ids.
      - name: Calculator
        if: ${{ !cancelled() }}
        run: cargo run --quiet -- run examples/windows/classic/calculator.json --report-dir target/demo/reports

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: target/demo
