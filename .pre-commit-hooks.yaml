- id: moot
  name: moot
  description: Review what is staged.
  entry: moot hook run pre-commit
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true # A warning passes, and would otherwise go unseen.
  minimum_pre_commit_version: "3.2.0"

- id: moot-push
  name: moot
  description: Review the first ref of a push. `moot hook install pre-push` reviews them all.
  entry: moot hook run pre-push
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
