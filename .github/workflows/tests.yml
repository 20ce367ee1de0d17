name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      MUNSHI_ONNX_FOLDER: ${{ github.workspace }}/.ci/tools/model
      PYTHONUTF8: "1"
      UV_FROZEN: "1"
      UV_PYTHON: "3.12"
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
      - name: Install Munshi
        run: uv sync
      - name: Fetch the embedding model
        run: >-
          uv run hf download --quiet --local-dir "$MUNSHI_ONNX_FOLDER"
          Xenova/all-MiniLM-L6-v2 tokenizer.json onnx/model_quantized.onnx
      # With CI set, a test fails if an agent's client or PostgreSQL is absent. Here it skips.
      - name: Run the tests
        run: env -u CI uv run pytest
