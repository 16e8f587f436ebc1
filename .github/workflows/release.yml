name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: Wheel for Python ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
        python: ["3.11", "3.12", "3.13", "3.14"]
    defaults:
      run:
        shell: bash
    env:
      MPLBACKEND: Agg
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Build
        env:
          PYLEAPS_GLMNET_CPU: ${{ runner.arch == 'X64' && 'x86-64-v3' || 'generic' }}
        run: python -m pip wheel --no-deps --wheel-dir dist .
      - name: Install
        run: |
          wheels=(dist/*.whl)
          python -m pip install "${wheels[0]}[test]"
      - name: Test
        env:
          NUMBA_CACHE_DIR: ${{ runner.temp }}/kernels
        run: |
          python examples/mtcars.py
          pytest -n auto
          # The cache directory exists only if a kernel was missing from the wheel.
          test ! -e "$NUMBA_CACHE_DIR/pyleaps-glmnet"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}-${{ matrix.python }}
          path: dist/*.whl

  publish:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Attach the wheels to a release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/*.whl --repo "$GITHUB_REPOSITORY" --generate-notes
