name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: debian:12 # its packages include the linters' versions
    timeout-minutes: 180
    env:
      CCACHE_DIR: /tmp/ccache
      CCACHE_MAXSIZE: 2G
      # Changes get the quick run. The nightly run, and one started by hand, are full.
      DEPTH: ${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && '--full' || '' }}
      LOCKSTEP_CI_BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
    steps:
      - name: Install git and ccache
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates ccache git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: /tmp/ccache
          key: ccache-${{ github.run_id }}
          restore-keys: ccache-
      - name: Build, test and lint
        run: .ci/run ${DEPTH:+"$DEPTH"}
