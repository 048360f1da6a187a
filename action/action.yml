name: Photofinish upload
description: Sends a harness's results to a Photofinish server, which compares them with the merge base
inputs:
  url:
    description: The server's address
    required: true
  token:
    description: "An upload token, from `photofinish token create`. A job with the permission `id-token: write` needs none"
  files:
    description: The result files, one a line. Each may be a pattern
    required: true
  suite:
    description: The suite's name
  testbed:
    description: The kind of machine. In a matrix, give each kind its own
  commit:
    description: The commit that was measured, where it is not the event's
  base:
    description: A commit of the base branch, where the event does not name it
  pull:
    description: The pull request's number, where the event does not name it
  better:
    description: "`lower` or `higher`, for metrics whose unit does not tell"
  key:
    description: An upload replaces the one with its key. By default, a job that is run again replaces its own. A reusable workflow must pass its own
    default: ${{ github.event.workflow_run.name || github.workflow }} / ${{ github.job }} / ${{ strategy.job-index }}
  program:
    description: A photofinish program to use. Without one, it is built from this action's version, and cached
runs:
  using: composite
  steps:
    - id: version
      if: inputs.program == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/.."
        digest=$(find Cargo.lock crates migrations static templates -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "key=photofinish-$(. /etc/os-release && echo "$ID$VERSION_ID")-$RUNNER_ARCH-${digest%% *}" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.program == ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/photofinish
        key: ${{ steps.version.outputs.key }}
    - if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/.."
        rustup toolchain install stable --profile minimal
        cargo +stable install --locked --path crates/cli --root "$RUNNER_TEMP/photofinish"
    - shell: bash
      # Inputs reach the script as variables, so that none can become a command.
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
        INPUT_PROGRAM: ${{ inputs.program || format('{0}/photofinish/bin/photofinish', runner.temp) }}
      run: '"$GITHUB_ACTION_PATH/upload"'
