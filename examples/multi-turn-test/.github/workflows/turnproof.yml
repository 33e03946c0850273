name: Turnproof

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

# A newer push cancels a pull request's run, so that an older result never replaces its comment.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  dialogs:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      actions: read # to download the baseline
    defaults:
      run:
        shell: bash
        # The folder that holds suite.yaml.
        working-directory: "."
    env:
      # An exact version: a git URL with its commit, or a wheel. Never the bare name, which may be someone else's.
      TURNPROOF_INSTALL: "./vendor/turnproof-0.1.0-py3-none-any.whl"
      REPORTS: ${{ github.workspace }}/turnproof-report
      BASELINE: ${{ github.workspace }}/turnproof-report/baseline
      # Set the variable TURNPROOF_URL to your agent's page on a Turnproof server to keep a history of main.
      PUBLISH: ${{ github.event_name == 'push' && vars.TURNPROOF_URL || '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install Turnproof
        id: install
        run: |
          if [[ $TURNPROOF_INSTALL == ./* && ! -e $TURNPROOF_INSTALL ]]; then
            echo "::error::$TURNPROOF_INSTALL is missing. Build it with 'pip wheel --no-deps -w vendor TURNPROOF_CHECKOUT' and commit it, or set TURNPROOF_INSTALL to 'turnproof @ git+URL@COMMIT'."
            exit 1
          fi
          python -m pip install "$TURNPROOF_INSTALL"

      - name: Restore the models
        id: restored
        uses: actions/cache/restore@v5
        with:
          path: ~/.cache/huggingface/hub
          key: turnproof-models-
          restore-keys: turnproof-models-

      # Only pull requests have a baseline. Main is held to the reference, so a merged regression keeps it red.
      - name: Fetch the last reports of the target branch
        if: github.event_name == 'pull_request'
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        # A fork may have a branch of the same name.
        run: |
          run=$(gh api "repos/$GH_REPO/actions/artifacts?name=turnproof-baseline&per_page=100" --jq '
            [.artifacts[] | select(.expired | not) | .workflow_run
              | select(.head_branch == env.GITHUB_BASE_REF and .head_repository_id == .repository_id) | .id]
            | max // empty')
          if [[ $run ]]; then
            gh run download "$run" --name turnproof-baseline --dir "$BASELINE"
          fi

      # suite.yaml says where the agent is, and which variables hold the keys.
      - name: Replay the dialogs
        env:
          AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}
          TURNPROOF_TOKEN: ${{ env.PUBLISH && secrets.TURNPROOF_TOKEN }}
        run: >
          turnproof replay --gt gt_dialogs.jsonl --agent suite.yaml --out "$REPORTS/replay"
          --baseline "$BASELINE/replay" --baseline-optional --publish "$PUBLISH"

      - name: Run the simulations
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
          TURNPROOF_TOKEN: ${{ env.PUBLISH && secrets.TURNPROOF_TOKEN }}
        run: >
          turnproof simulate suite.yaml --out "$REPORTS/simulate"
          --baseline "$BASELINE/simulate" --baseline-optional --publish "$PUBLISH"

      - name: Publish the summary
        if: always()
        run: |
          for run in replay simulate; do
            cat "$REPORTS/$run/summary.md" || echo "**turnproof $run** wrote no report. See the log."
            echo
          done >> "$GITHUB_STEP_SUMMARY"

      - name: Publish the reports and junit.xml
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: turnproof-report
          path: ${{ env.REPORTS }}
          overwrite: true

      - name: Keep the reports as the baseline
        if: ${{ !cancelled() && github.event_name != 'pull_request' }}
        uses: actions/upload-artifact@v6
        with:
          name: turnproof-baseline
          path: ${{ env.REPORTS }}/*/*.json
          overwrite: true

      # A model is downloaded only when an answer has changed, which is often a run that fails.
      - name: List the downloaded models
        id: downloaded
        if: always()
        run: |
          if models=$(ls ~/.cache/huggingface/hub/*/snapshots/*/model.safetensors 2> /dev/null); then
            echo "key=turnproof-models-$(cksum <<< "$models" | cut -d ' ' -f 1)" >> "$GITHUB_OUTPUT"
          fi

      - name: Cache the models
        if: always() && steps.downloaded.outputs.key && steps.downloaded.outputs.key != steps.restored.outputs.cache-matched-key
        uses: actions/cache/save@v5
        with:
          path: ~/.cache/huggingface/hub
          key: ${{ steps.downloaded.outputs.key }}

  # A job of its own, so that the pull request's code never runs with a token that can write.
  # A fork gets no such token: its summary is on the run's page.
  comment:
    needs: dialogs
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        continue-on-error: true
        with:
          name: turnproof-report

      - name: Write or update the comment
        continue-on-error: true
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          MARK: <!-- ${{ github.workflow }} -->
        # The tables after a summary's rule stay on the run's page. A comment holds 65,536 characters.
        run: |
          {
            echo "$MARK"
            for run in replay simulate; do
              awk '/^---$/ || (size += length($0) + 1) > 30000 { exit } 1' "$run/summary.md" ||
                echo "**turnproof $run** wrote no report. See the log."
              echo
            done
            echo "[Full reports]($GITHUB_SERVER_URL/$GH_REPO/actions/runs/$GITHUB_RUN_ID) for $COMMIT"
          } > comment.md
          id=$(gh api --paginate "repos/$GH_REPO/issues/$NUMBER/comments" --jq '
            .[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id' | tail -n 1)
          if [[ $id ]]; then
            gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/$id" --field body=@comment.md
          else
            gh api --silent "repos/$GH_REPO/issues/$NUMBER/comments" --field body=@comment.md
          fi
