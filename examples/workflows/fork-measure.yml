# With fork-upload.yml, in place of benchmarks.yml, for a project that takes pull requests from forks.
# This half runs their code, and so has no secret.
name: Measure
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  measure:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
      - run: pip install . pytest pytest-benchmark
      - run: pytest tests/benchmarks --benchmark-json=results.json
      - uses: actions/upload-artifact@v4
        with:
          name: results
          path: results.json
          if-no-files-found: error
