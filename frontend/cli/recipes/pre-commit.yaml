default_install_hook_types: [pre-commit, pre-merge-commit]
repos:
  - repo: CLONEGRAPH_URL
    rev: COMMIT
    hooks:
      - id: clonegraph
