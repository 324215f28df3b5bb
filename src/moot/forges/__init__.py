"""Pull requests on GitHub and merge requests on GitLab."""
