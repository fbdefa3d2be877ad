name: Duplicated code
on: pull_request
permissions:
  contents: read
jobs:
  clonegraph:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: OWNER/clonegraph@COMMIT
