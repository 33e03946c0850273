name: Turnproof

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  dialogs:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
        # The folder that holds suite.yaml.
        working-directory: "."
    env:
      # An exact version: a git URL with its commit, or a wheel. Never the bare name, which may be someone else's.
      TURNPROOF_INSTALL: "./vendor/turnproof-0.1.0-py3-none-any.whl"
      REPORTS: ${{ github.workspace }}/turnproof-report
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

      # suite.yaml says where the agent is, and which variables hold the keys.
      - name: Replay the dialogs
        env:
          AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}
        run: turnproof replay --gt gt_dialogs.jsonl --agent suite.yaml --out "$REPORTS/replay"

      - name: Run the simulations
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
        run: turnproof simulate suite.yaml --out "$REPORTS/simulate"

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
