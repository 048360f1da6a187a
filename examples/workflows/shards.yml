# Splits the suite over three jobs, and gives one verdict. Require the job `photofinish` in the branch's rules.
name: Benchmarks
on:
  pull_request:
  push:
    branches: ["main"]
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: photofinish-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true
jobs:
  measure:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: astral-sh/setup-uv@v7
      - uses: OWNER/photofinish/action@main
        with:
          shard: ${{ matrix.shard }}/3

  photofinish:
    needs: measure
    # GitHub counts a skipped job as passed, so this one runs however the shards have ended.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/photofinish/action@main
        with:
          merge: true
