name: Build
on: [push, pull_request]

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0
      - if: runner.os == 'macOS'
        run: rustup target add x86_64-apple-darwin aarch64-apple-darwin
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os != 'Linux'
        run: cargo xtask test
      - if: runner.os == 'Linux'
        name: Get an old glibc to link the release against
        run: |
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/glibc" --override-channels --channel conda-forge sysroot_linux-64=2.28
          echo "ROOMWALK_SYSROOT=$RUNNER_TEMP/glibc/x86_64-conda-linux-gnu/sysroot" >> "$GITHUB_ENV"
      - run: cargo xtask dist
      - uses: actions/upload-artifact@v4
        with:
          name: roomwalk-${{ runner.os }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.zip
