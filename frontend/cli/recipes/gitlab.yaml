clonegraph:
  image: python:3.12
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - pip install "git+CLONEGRAPH_URL@COMMIT"
  script:
    - clonegraph scan . --format gitlab -o gl-code-quality-report.json
    - |
      if [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" ]; then
        git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
        clonegraph check --against FETCH_HEAD
      fi
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
