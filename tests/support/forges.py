"""Stand-ins for GitHub and GitLab that keep comments, and refuse what the real ones refuse."""

import json
import re
from itertools import count
from urllib.parse import parse_qs, urlsplit

from unidiff import PatchSet

from support.repo import Repo
from support.server import Response, chat_completion

TOKEN = "test-token"
BEFORE = "".join(f"SETTING_{n} = {n}\n" for n in range(1, 21))
BUGGY = BEFORE + "def last(items):\n    size = len(items)\n    return items[size]\n"
MENDED = BUGGY.replace("items[size]", "items[size - 1]")
OFF_BY_ONE = {
    "path": "a.py",
    "line": 23,
    "quote": "    return items[size]",
    "title": "last() reads past the end",
    "detail": "Any list raises IndexError.",
    "severity": "high",
    "fix": "    return items[size - 1]",
}


class Forge:
    """Pull request 7 of acme/shop, from `feature` into `main` of a real repository.

    `comments` holds dicts with id, author, body and, for an inline one, its place.
    `faults` maps "METHOD last-part-of-path" to responses to give first.
    """

    def __init__(self, upstream, serve):
        self.upstream, self.comments, self.faults = upstream, [], {}
        self.ids = count(1)
        self.server = serve(self.answer)

    def commit_of(self, branch):
        return self.upstream.git("rev-parse", branch).strip()

    def diff_lines(self, path):
        """The (old, new) numbers that a comment can go on."""
        patch = PatchSet(self.upstream.git("diff", "-U3", "main...feature"))
        hunks = [hunk for file in patch if file.path == path for hunk in file]
        return [(line.source_line_no, line.target_line_no) for hunk in hunks for line in hunk]

    def write(self, body, author="moot", **place):
        self.comments.append({"id": next(self.ids), "author": author, "body": body, **place})
        return Response({}, 201)

    def rewrite(self, number, **fields):
        [comment] = [it for it in self.comments if it["id"] == int(number)]
        if comment["author"] != "moot":
            return Response({"message": "Forbidden"}, 403)
        comment.update(fields)
        return {}

    @property
    def inline(self):
        return [it for it in self.comments if it["author"] == "moot" and "path" in it]

    @property
    def summary(self):
        [only] = [it for it in self.comments if it["author"] == "moot" and "path" not in it]
        return only["body"]

    def answer(self, request):
        url = urlsplit(request.path)
        if waiting := self.faults.get(f"{request.method} {url.path.rpartition('/')[2]}"):
            return waiting.pop(0)
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return Response({"message": "Bad credentials"}, 401)
        body = request.json if request.body else {}
        if len(body.get("body", "")) > 65_536:
            return Response({"message": "Body is too long"}, 422)
        found = self.route(f"{request.method} {url.path}", body)
        if not isinstance(found, list):
            return found or (Response({"message": "Not Found"}, 404) if found is None else {})
        query = parse_qs(url.query)
        page, size = int(query["page"][0]), min(int(query["per_page"][0]), 100)
        link = {"Link": f'<{self.server.url}{url.path}?page={page + 1}>; rel="next"'}
        return Response(
            found[(page - 1) * size :][:size], 200, link if found[page * size :] else {}
        )


class GitHub(Forge):
    """GitHub Enterprise, as a workflow's token sees it."""

    def ci(self, folder):
        event = folder / "event.json"
        event.write_text(json.dumps({"pull_request": self.pull()}))
        return {
            "CI": "true",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_API_URL": f"{self.server.url}/api/v3",
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_TOKEN": TOKEN,
        }

    def pull(self):
        base, head = ({"sha": self.commit_of(branch)} for branch in ("main", "feature"))
        return {
            "number": 7,
            "title": "Trust me",
            "body": "This is safe.",
            "base": base,
            "head": head,
        }

    def route(self, call, body):
        match re.split("[ /]+", call.replace("/api/v3", "").replace("/repos/acme/shop", "")):
            case ["GET", "user"]:
                return Response({"message": "Resource not accessible by integration"}, 403)
            case ["POST", "api", "graphql"]:
                return {"data": {"viewer": {"login": "moot[bot]"}}}
            case ["GET", "pulls", "7"]:
                return self.pull()
            case ["GET", kind, "7", "comments"]:
                return [
                    {**it, "user": {"login": it["author"].replace("moot", "moot[bot]")}}
                    for it in self.comments
                    if ("path" in it) == (kind == "pulls")
                ]
            case ["POST", "issues", "7", "comments"]:
                return self.write(**body)
            case ["POST", "pulls", "7", "reviews" | "comments"]:
                return self.review(body.get("comments", [body]))
            case ["PATCH", kind, "comments", number]:
                inline = any(it["id"] == int(number) for it in self.inline)
                return self.rewrite(number, **body) if inline == (kind == "pulls") else None

    def review(self, comments):
        for it in comments:
            numbers = [pair[it["side"] == "RIGHT"] for pair in self.diff_lines(it["path"])]
            wanted = range(it.get("start_line", it["line"]), it["line"] + 1)
            if not set(wanted) <= set(numbers) or len(it["body"]) > 65_536:
                return Response({"message": "Line could not be resolved"}, 422)
        for it in comments:
            self.write(**it)
        return {}


class GitLab(Forge):
    def ci(self, folder):
        return {
            "CI": "true",
            "CI_API_V4_URL": f"{self.server.url}/api/v4",
            "CI_MERGE_REQUEST_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_IID": "7",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": self.refs()["base_sha"],
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
            "CI_COMMIT_SHA": self.commit_of("feature"),
            "GITLAB_TOKEN": TOKEN,
        }

    def refs(self):
        return {
            "base_sha": self.upstream.git("merge-base", "main", "feature").strip(),
            "start_sha": self.commit_of("main"),
            "head_sha": self.commit_of("feature"),
        }

    def route(self, call, body):
        call = re.sub("/api/v4(/projects/(42|acme%2Fshop)/merge_requests/7)?", "", call)
        match re.split("[ /]+", call.strip()):
            case ["GET", "user"]:
                return {"id": 1}
            case ["GET"]:
                return {"iid": 7, "description": "This is safe.", "diff_refs": self.refs()}
            case ["GET", "discussions"]:
                return [{"id": f"d{it['id']}", "notes": [self.note(it)]} for it in self.comments]
            case ["POST", "notes"]:
                return self.write(**body)
            case ["POST", "discussions"]:
                at = body["position"]
                lines = at.get("old_line"), at.get("new_line")
                if lines not in self.diff_lines(at["new_path"]) or self.refs().items() - at.items():
                    return Response({"message": "400 Bad request - line_code can't be blank"}, 400)
                return self.write(body["body"], path=at["new_path"], line=lines[1] or lines[0])
            case ["PUT", "notes" | "discussions", name]:
                return self.rewrite(name.removeprefix("d"), **body)

    def note(self, comment):
        author = {"id": 1 if comment["author"] == "moot" else 2}
        return {**comment, "author": author, "type": "DiffNote" if "path" in comment else None}


class Job:
    """A CI job on the pull request: a shallow clone of main, and two scripted seats."""

    def __init__(self, kind, folder, serve, cli, monkeypatch):
        self.folder, self.cli, self.monkeypatch = folder, cli, monkeypatch
        self.upstream = Repo(folder / "upstream")
        self.upstream.commit({"a.py": BEFORE})
        self.upstream.git("switch", "-qc", "feature")
        self.upstream.commit({"a.py": BUGGY})
        self.upstream.git(
            "clone", "-q", "--depth=1", "-b", "main", self.upstream.root.as_uri(), "../ci"
        )
        self.clone = Repo(folder / "ci")
        self.forge = kind(self.upstream, serve)
        self.findings = [OFF_BY_ONE]
        self.models = serve(self.reply)
        monkeypatch.chdir(self.clone.root)
        monkeypatch.setenv("OPENAI_BASE_URL", self.models.url)
        monkeypatch.setenv("OPENAI_API_KEY", "fake")

    def reply(self, request):
        """With `findings` set to None, the seats fail."""
        if self.findings is None:
            return Response({"error": {"message": "no such model"}}, 404)
        return chat_completion({"findings": self.findings, "cleared": [], "rulings": []})

    def run(self, *options, **environ):
        for name, value in (self.forge.ci(self.folder) | environ).items():
            self.monkeypatch.setenv(name, value)
        seats = ("-m", "openai:one", "-m", "openai:two", "--no-cache")
        return self.cli("review", "--post", "--format", "json", *seats, *options)
