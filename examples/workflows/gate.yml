# Measures each pull request against its merge base, and fails on a regression.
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
  photofinish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: astral-sh/setup-uv@v7
      - uses: "OWNER/photofinish/action@main"
