name: clonegraph
description: Annotate the duplicated code that a pull request adds, or all of it on other events.

inputs:
  against:
    description: The revision that a change is checked against. If it is empty, all code is scanned.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
  path:
    description: The project's folder.
    default: .
  strict:
    description: Whether a change fails if some of its code could not be checked.
    default: "false"
  fail-above:
    description: The percentage of actionable duplication above which the job fails, on any event.
    default: ""
  sarif-file:
    description: A file to write SARIF to, for the upload-sarif action.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install clonegraph
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/clonegraph"
        "$RUNNER_TEMP/clonegraph/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Look for duplicated code
      shell: bash
      env:
        AGAINST: ${{ inputs.against }}
        FOLDER: ${{ inputs.path }}
        STRICT: ${{ inputs.strict }}
        FAIL_ABOVE: ${{ inputs.fail-above }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        clonegraph() { (cd "$FOLDER" && "$RUNNER_TEMP/clonegraph/bin/clonegraph" "$@"); }
        scan=(scan .)
        [ -z "$FAIL_ABOVE" ] || scan+=("--fail-above=$FAIL_ABOVE")
        command=("${scan[@]}")
        if [ -n "$AGAINST" ]; then
          command=(check "--against=$AGAINST")
          [ "$STRICT" != true ] || command+=(--strict)
        fi
        # Every report is written, even after one has failed the job.
        status=0
        clonegraph "${command[@]}" --format github || status=$?
        if [ -n "$SARIF_FILE" ]; then
          clonegraph "${command[@]}" --format sarif >"$SARIF_FILE" || status=$?
        fi
        if [ -n "$AGAINST" ] && [ -n "$FAIL_ABOVE" ]; then
          clonegraph "${scan[@]}" --format markdown >>"$GITHUB_STEP_SUMMARY" || status=$?
        fi
        exit "$status"
