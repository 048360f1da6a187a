# This half may upload, and so runs no code of the pull request's: it only reads the file.
# It works once it is on the default branch. Replace OWNER/photofinish with where you keep Photofinish.
name: Upload
on:
  workflow_run:
    workflows: [Measure]
    types: [completed]
permissions:
  actions: read
  id-token: write
  pull-requests: read
jobs:
  upload:
    if: github.event.workflow_run.conclusion == 'success'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: results
          path: ${{ runner.temp }}/results
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      # The event does not name a fork's pull request, and the fork's own word for it cannot be trusted.
      - id: pull
        if: github.event.workflow_run.event == 'pull_request'
        env:
          GH_TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
        run: |
          gh api --method GET "repos/$GITHUB_REPOSITORY/pulls" -f head="$HEAD" -f state=all \
            --jq '.[0] | "number=\(.number)", "base=\(.base.sha)"' >>"$GITHUB_OUTPUT"
      - uses: OWNER/photofinish/action@main
        with:
          url: ${{ vars.PHOTOFINISH_URL }}
          files: ${{ runner.temp }}/results/results.json
          pull: ${{ steps.pull.outputs.number }}
          base: ${{ steps.pull.outputs.base }}
