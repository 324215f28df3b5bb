import json

import pytest

from moot.change.git import Repository
from moot.forges import ForgeError, find_pull_request
from moot.forges.find import remote_project
from support.forges import TOKEN, GitHub

GITHUB = ("https://api.github.com", "acme/shop", "GITHUB_TOKEN")


@pytest.mark.parametrize(
    ("url", "environ", "expected"),
    [
        ("git@github.com:acme/shop.git", {}, GITHUB),
        ("https://me:pw@GitHub.com/acme/shop/", {"GH_HOST": "git.example"}, GITHUB),
        ("ssh://git@ssh.github.com:443/acme/shop.git", {}, GITHUB),
        ("git@gitlab.com:a/b/c.git", {}, ("https://gitlab.com/api/v4", "a/b/c", "GITLAB_TOKEN")),
        (
            "ssh://git@git.example:2222/a/b.git",
            {"GH_HOST": "git.example"},
            ("https://git.example/api/v3", "a/b", "GH_ENTERPRISE_TOKEN"),
        ),
        (
            "https://acme.ghe.com/a/b",
            {"GH_HOST": "acme.ghe.com"},
            ("https://api.acme.ghe.com", "a/b", "GITHUB_TOKEN"),
        ),
        (
            "https://git.example:8443/lab/a/b.git",
            {"GITLAB_HOST": "https://git.example:8443/lab/"},
            ("https://git.example:8443/lab/api/v4", "a/b", "GITLAB_TOKEN"),
        ),
    ],
)
def test_the_remote_names_the_forge(url, environ, expected):
    project = remote_project(url, environ)
    assert (project.api, project.path, project.token_names[0]) == expected


@pytest.mark.parametrize(
    ("url", "environ"),
    [
        ("https://github.com.example/a/b", {}),
        ("https://github.com@git.example/a/b", {}),
        ("https://git.example/@github.com/a/b", {}),
        ("git@gitlab.example:a/b", {}),
        ("git@gitlab.com:a/b", {"GITLAB_HOST": "git.example"}),
        ("/srv/git/shop.git", {}),
        ("file:///srv/git/shop.git", {}),
    ],
)
def test_no_token_is_paired_with_a_host_that_it_is_not_for(url, environ):
    with pytest.raises(ForgeError):
        remote_project(url, environ)


def test_a_number_is_looked_up_on_a_self_hosted_upstream(job):
    url = f"{job.forge.server.url}/acme/shop.git"
    job.clone.git("remote", "add", "upstream", url)
    job.clone.git("config", f"url.{job.upstream.root.as_uri()}.insteadOf", url)
    host = "GH_HOST" if isinstance(job.forge, GitHub) else "GITLAB_HOST"
    environ = {host: job.forge.server.url, "GH_ENTERPRISE_TOKEN": TOKEN, "GITLAB_TOKEN": TOKEN}
    repository = Repository.find(".")

    pull = find_pull_request(repository, 7, environ)
    assert (pull.base, pull.head) == (job.forge.commit_of("main"), job.forge.commit_of("feature"))
    assert repository.commit(pull.head)
    assert find_pull_request(repository, None, environ) is None
    with pytest.raises(ForgeError, match="check the number"):
        find_pull_request(repository, 8, environ)


@pytest.mark.parametrize("distance", [3, 130])
def test_a_shallow_clone_is_deepened_to_the_merge_base(github, distance):
    fork = github.forge.commit_of("main")
    commit = "commit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata 0\n"
    history = f"{commit}from {fork}\n" + commit * distance
    Repository.find(github.upstream.root).git("fast-import", stdin=history.encode())
    github.clone.git("clone", "-q", "--depth=1", "-b", "main", github.upstream.root.as_uri(), "new")
    environ = github.forge.ci(github.folder)
    assert find_pull_request(Repository.find("new"), None, environ).base == fork


def test_a_run_on_a_push_has_no_pull_request(repo):
    repo.write({"event.json": '{"ref": "refs/heads/main"}'})
    environ = {"GITHUB_REPOSITORY": "a/b", "GITHUB_EVENT_PATH": "event.json"}
    assert find_pull_request(Repository.find("."), None, environ) is None


@pytest.mark.parametrize(
    ("source", "variables", "fork"),
    [
        ({"full_name": "acme/shop", "fork": True}, {}, False),
        ({"full_name": "visitor/shop"}, {}, True),
        (None, {}, True),
        ({"full_name": "acme/shop"}, {"GITHUB_ACTOR": "dependabot[bot]"}, True),
        ({"full_name": "visitor/shop"}, {"GITHUB_EVENT_NAME": "pull_request_target"}, False),
    ],
)
def test_a_run_is_a_forks_where_github_withholds_secrets(github, source, variables, fork):
    environ = github.forge.ci(github.folder) | variables
    pull = github.forge.pull()
    pull["head"]["repo"] = source
    (github.folder / "event.json").write_text(json.dumps({"pull_request": pull}))
    assert find_pull_request(Repository.find("."), None, environ).fork == fork


@pytest.mark.parametrize(("source", "fork"), [("42", False), ("99", True)])
def test_a_merge_request_from_another_project_is_a_forks(gitlab, source, fork):
    environ = gitlab.forge.ci(gitlab.folder) | {"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": source}
    assert find_pull_request(Repository.find("."), None, environ).fork == fork
    del environ["CI_MERGE_REQUEST_IID"]
    assert not find_pull_request(Repository.find("."), 7, environ).fork


def test_a_projects_own_variables_do_not_pass_for_gitlabs(gitlab):
    environ = gitlab.forge.ci(gitlab.folder)
    own = {"TARGET_BRANCH_NAME": "feature", "SOURCE_BRANCH_SHA": gitlab.forge.commit_of("main")}
    pull = find_pull_request(Repository.find("."), None, environ | own)
    assert (pull.target, pull.head) == ("main", gitlab.forge.commit_of("feature"))
