- id: unearned-since
  name: CI catches no less than before
  description: Runs your workflows' jobs in a sandbox, at the merge base and at the work tree.
  entry: .github/actions/since/launch.py audit --since
  # With `python`, the hook's virtualenv would hide the project's own from the audited steps.
  language: script
  stages: [pre-push]
  pass_filenames: false
  always_run: true # a change that only deletes files has none to match
  minimum_pre_commit_version: "3.2.0" # the first with this name for the stage
