name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: CPU matrix on amd64
            runner: ubuntu-24.04
            command: sudo apt-get -qq update && sudo apt-get -qq install -y qemu-user && .ci/matrix
          - name: CPU matrix on native arm64
            runner: ubuntu-24.04-arm
            command: .ci/matrix
          - name: Nested modules, generated files and lint
            runner: ubuntu-24.04
            command: .ci/run modules generated format vet lint
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          cache-dependency-path: "**/go.sum"
      - run: ${{ matrix.command }}
