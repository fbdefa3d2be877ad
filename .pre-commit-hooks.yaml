- id: clonegraph
  name: clonegraph
  description: Report the duplicated code that a commit adds.
  entry: clonegraph check --pre-commit
  language: python
  require_serial: true
  # Under the default policy the hook passes, and pre-commit would hide its warnings.
  verbose: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"
