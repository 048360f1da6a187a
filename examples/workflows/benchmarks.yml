# Measures each push to main and each pull request from the repository's own branches, and uploads the results.
# Replace OWNER/photofinish with where you keep Photofinish.
name: Benchmarks
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
  id-token: write
jobs:
  measure:
    if: github.event_name == 'push' || !github.event.pull_request.head.repo.fork
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The head itself. The default is a merge with main, whose newer commits would count as this change.
          ref: ${{ github.event.pull_request.head.sha }}
      - run: pip install . pytest pytest-benchmark
      - run: pytest tests/benchmarks --benchmark-json=results.json
      - uses: OWNER/photofinish/action@main
        with:
          url: ${{ vars.PHOTOFINISH_URL }}
          files: results.json
