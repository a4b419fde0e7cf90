name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # As root on Debian, which the tests on throwaway hosts need. Redis is a process here.
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    container:
      image: node:${{ matrix.node }}-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test builds each release from its commit.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  # As an ordinary user. A Docker engine answers here, so testcontainers provides Redis.
  testcontainers:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: docker version
      - name: Test, skipping what needs root
        run: env -u CI npm test

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    defaults:
      run:
        working-directory: infra/docker
    steps:
      - uses: actions/checkout@v4
      - run: echo "REDIS_PASSWORD=$(openssl rand -hex 16)" > .env
      - run: docker compose up --build --detach
      - name: Wait until Prometheus scrapes both controllers, both workers and the nodes
        run: |
          for _ in $(seq 60); do
            curl -fsS 'localhost:9090/api/v1/query?query=sum(up)' | grep -q '"5"' && exit
            sleep 3
          done
          docker compose logs
          exit 1
