name: Photofinish
description: Measures a pull request against its merge base in lockstep, and fails on a regression. With `files`, it uploads results to a server
inputs:
  name:
    description: What tells this use of the action from the repository's others, such as the jobs of a matrix of Pythons
  suite:
    description: Measure only this suite. With `files`, the name to store them under
  base:
    description: A branch, tag or commit to compare against, in place of the event's. With `files`, a commit of the base branch
  args:
    description: Further flags of `photofinish compare`, such as `--budget 10m --threshold 3%`
  shard:
    description: Measure one share of each suite, such as `2/3`. A later job with `merge` gives the verdict
  merge:
    description: Measure nothing, and judge the shards that this run's other jobs have measured
    default: "false"
  cache:
    description: Keep the set-ups for later runs
    default: "true"
  github-token:
    description: The token that fetches the history and writes the comment
    default: ${{ github.token }}
  url:
    description: The address of a server that is to get the results
  token:
    description: "An upload token, from `photofinish token create`. A job with the permission `id-token: write` needs none"
  testbed:
    description: The kind of machine, under which the server keeps the results. In a matrix, give each kind its own
  files:
    description: Result files to upload in place of measuring, one a line. Each may be a pattern
  commit:
    description: With `files`, the commit that was measured, where it is not the event's
  pull:
    description: With `files`, the pull request's number, where the event does not name it
  better:
    description: "With `files`, `lower` or `higher`, for metrics whose unit does not tell"
  key:
    description: With `files`, an upload replaces the one with its key. By default, a job that is run again replaces its own. A reusable workflow must pass its own
    default: ${{ github.event.workflow_run.name || github.workflow }} / ${{ github.job }} / ${{ strategy.job-index }}
  program:
    description: A photofinish program to use. Without one, this action's release is downloaded, or else built and cached
outputs:
  gate:
    description: "`passed`, `regression`, `failed` or `not_measured`"
    value: ${{ steps.publish.outputs.gate }}
  headline:
    description: The result in one line
    value: ${{ steps.publish.outputs.headline }}
  json:
    description: The path of the saved comparison
    value: ${{ steps.publish.outputs.json }}
  html:
    description: The path of the HTML report
    value: ${{ steps.publish.outputs.html }}
# Inputs reach the scripts as variables, so that none can become a command.
runs:
  using: composite
  steps:
    - id: download
      name: Get Photofinish
      shell: bash
      env:
        INPUT_PROGRAM: ${{ inputs.program }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/install" download'
    - id: built
      if: steps.download.outputs.build-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/photofinish
        key: ${{ steps.download.outputs.build-key }}
    - name: Build Photofinish
      if: steps.download.outputs.build-key != '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install" build'
    # It is saved at once, since a job that finds a regression runs no later step that would.
    - if: steps.download.outputs.build-key != '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/photofinish
        key: ${{ steps.download.outputs.build-key }}

    - name: Upload
      if: inputs.files != ''
      shell: bash
      env:
        PHOTOFINISH_URL: ${{ inputs.url }}
        PHOTOFINISH_TOKEN: ${{ inputs.token }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_TESTBED: ${{ inputs.testbed }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PULL: ${{ inputs.pull }}
        INPUT_BETTER: ${{ inputs.better }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_PROGRAM: ${{ steps.download.outputs.program }}
      run: '"$GITHUB_ACTION_PATH/upload"'

    - id: names
      if: inputs.files == ''
      shell: bash
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_CACHE: ${{ inputs.cache }}
        JOB: ${{ github.job }}-${{ strategy.job-index }}
        CACHED_FOR: ${{ github.event.pull_request.number }}-${{ github.event.pull_request.base.sha || github.sha }}
      run: '"$GITHUB_ACTION_PATH/compare" names'
    - id: set-ups
      if: steps.names.outputs.cache != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.names.outputs.cache }}
        key: ${{ steps.names.outputs.cache-key }}
        restore-keys: ${{ steps.names.outputs.cache-prefix }}
    - if: steps.names.outputs.shards != ''
      uses: actions/download-artifact@v7
      with:
        pattern: ${{ steps.names.outputs.artifact }}+shard-*
        path: ${{ steps.names.outputs.shards }}
    - name: Measure
      if: inputs.files == ''
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_PROGRAM: ${{ steps.download.outputs.program }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_ARGS: ${{ inputs.args }}
        RESULTS: ${{ steps.names.outputs.results }}
        SHARDS: ${{ steps.names.outputs.shards }}
        CACHE: ${{ steps.names.outputs.cache }}
      run: '"$GITHUB_ACTION_PATH/compare" measure'
    # The verdict stands without the report, and a shard that is lost here is missed when the shards are merged.
    - id: report
      if: inputs.files == ''
      continue-on-error: true
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.names.outputs.artifact }}
        path: ${{ steps.names.outputs.results }}
        overwrite: true
    - if: steps.names.outputs.cache != '' && steps.set-ups.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.names.outputs.cache }}
        key: ${{ steps.names.outputs.cache-key }}
    - id: publish
      name: Give the verdict
      if: inputs.files == ''
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        PHOTOFINISH_URL: ${{ inputs.url }}
        PHOTOFINISH_TOKEN: ${{ inputs.token }}
        INPUT_PROGRAM: ${{ steps.download.outputs.program }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_TESTBED: ${{ inputs.testbed }}
        RESULTS: ${{ steps.names.outputs.results }}
        REPORT_URL: ${{ steps.report.outputs.artifact-url }}
      run: '"$GITHUB_ACTION_PATH/compare" publish'
