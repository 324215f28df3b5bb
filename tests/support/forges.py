"""Stand-ins for GitHub and GitLab that keep comments, and refuse what the real ones refuse."""

import json
import re
from itertools import count
from tempfile import mkdtemp
from urllib.parse import parse_qs, unquote, urlsplit

from unidiff import PatchSet

from moot.forges.state import unpack
from support.council import kind_of, text_of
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

# By name: an id, the role on GitHub, and the access level on GitLab. Anyone else is a stranger.
PEOPLE = {
    "moot": (1, "write", 30),
    "maintainer": (2, "write", 30),
    "triager": (3, "read", 20),
    "helper[bot]": (4, "write", 40),
}


def state_of(forge):
    return unpack(forge.summary.split()[2])


class Forge:
    """Pull request 7 of acme/shop, from `feature` into `main` of a real repository.

    `comments` holds dicts with id, author, body and, for an inline one, its place; a reply has
    `in_reply_to_id`.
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

    def reply(self, thread, body, author="maintainer"):
        place = {"path": thread["path"]} if "path" in thread else {}
        self.write(body, author, in_reply_to_id=thread["id"], **place)

    def rewrite(self, number, **fields):
        [comment] = [it for it in self.comments if it["id"] == int(number)]
        if comment["author"] != "moot":
            return Response({"message": "Forbidden"}, 403)
        comment.update(fields)
        return {}

    def own(self, kind):
        mine = (it for it in self.comments if it["author"] == "moot")
        return [it for it in mine if it["body"].startswith(f"<!-- moot:{kind}")]

    @property
    def inline(self):
        return self.own("issue")

    @property
    def summary(self):
        [only] = self.own("summary")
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
    """GitHub Enterprise, as a workflow's token sees it.

    `runs` holds the workflow's runs, and `may_resolve` says whether it has `contents: write`.
    """

    runs, may_resolve = (), True

    def ci(self, folder):
        event = folder / "event.json"
        event.write_text(json.dumps({"pull_request": self.pull()}))
        return {
            "CI": "true",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_API_URL": f"{self.server.url}/api/v3",
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_BASE_REF": "main",
            "GITHUB_TOKEN": TOKEN,
        }

    def on_comment(self, folder, body, author="maintainer", status="completed"):
        """The variables of a workflow that a comment starts, after two runs of the review."""
        run = {"event": "pull_request", "status": status, "run_attempt": 1}
        self.runs = [run | {"id": 12}, run | {"id": 11}]
        comment = self.shown({"id": 1, "author": author, "body": body})
        environ = self.ci(folder)
        (folder / "event.json").write_text(json.dumps({"issue": {"number": 7}, "comment": comment}))
        return environ

    def pull(self):
        base, head = ({"sha": self.commit_of(it), "ref": it} for it in ("main", "feature"))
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
                return self.graphql(**body)
            case ["GET", "collaborators", name, "permission"]:
                # Anyone can read a public repository.
                return {"permission": PEOPLE.get(unquote(name), (0, "read"))[1]}
            case ["GET", "actions", "workflows", "moot.yml", "runs"]:
                return {"workflow_runs": self.runs}
            case [method, "actions", "runs", number, *_]:
                [run] = [it for it in self.runs if it["id"] == int(number)]
                if method == "POST" and run["status"] != "completed":
                    return Response({"message": "This workflow is already running"}, 403)
                run["run_attempt"] += method == "POST"
                return run
            case ["GET", "pulls", "7"]:
                return self.pull()
            case ["GET", kind, "7", "comments"]:
                inline = kind == "pulls"
                return [self.shown(it) for it in self.comments if ("path" in it) == inline]
            case ["POST", "issues", "7", "comments"]:
                return self.write(**body)
            case ["POST", "pulls", "7", "reviews" | "comments"]:
                return self.review(body.get("comments", [body]))
            case ["PATCH", kind, "comments", number]:
                inline = any(it["id"] == int(number) for it in self.inline)
                return self.rewrite(number, **body) if inline == (kind == "pulls") else None

    def shown(self, comment):
        login = comment["author"].replace("moot", "moot[bot]")
        user = {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        more = {"user": user, "node_id": f"C{comment['id']}", "author_association": "MEMBER"}
        return comment | more

    def graphql(self, query, variables):
        if "viewer" in query:
            return {"data": {"viewer": {"login": "moot[bot]"}}}
        if "reviewThreads" in query:
            start = int(variables["after"] or 0)
            ids = [it["id"] for it in self.comments if "line" in it]
            nodes = [{"id": f"T{n}", "comments": {"nodes": [{"id": f"C{n}"}]}} for n in ids]
            more = {"hasNextPage": bool(ids[start + 100 :]), "endCursor": str(start + 100)}
            threads = {"nodes": nodes[start:][:100], "pageInfo": more}
            return {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}
        name = re.search(r"(un)?resolveReviewThread", query)
        if not self.may_resolve:
            error = {"type": "FORBIDDEN", "message": "Resource not accessible by integration"}
            return {"data": {name[0]: None}, "errors": [error]}
        self.rewrite(variables["id"].removeprefix("T"), resolved=not name[1])
        return {"data": {name[0]: {"thread": {"isResolved": not name[1]}}}}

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
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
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
        call = re.sub("/api/v4(/projects/(42|acme%2Fshop)(/merge_requests/7)?)?", "", call)
        match re.split("[ /]+", call.strip()):
            case ["GET", "user"]:
                return {"id": 1}
            case ["GET"]:
                said = {"description": "This is safe.", "target_branch": "main"}
                return {"iid": 7, "diff_refs": self.refs(), **said}
            case ["GET", "members", "all", number]:
                levels = [level for id_, _, level in PEOPLE.values() if id_ == int(number)]
                return {"access_level": levels[0], "state": "active"} if levels else None
            case ["GET", "users", number]:
                return {"id": int(number), "bot": int(number) == PEOPLE["helper[bot]"][0]}
            case ["GET", "discussions"]:
                threads = {}
                for it in self.comments:
                    threads.setdefault(it.get("in_reply_to_id", it["id"]), []).append(self.note(it))
                return [{"id": f"d{first}", "notes": notes} for first, notes in threads.items()]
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
        author = {"id": PEOPLE.get(comment["author"], [99])[0], "username": comment["author"]}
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
        self.findings, self.stance = [OFF_BY_ONE], "unsure"
        self.models = serve(self.reply)
        monkeypatch.chdir(self.clone.root)
        monkeypatch.setenv("OPENAI_BASE_URL", self.models.url)
        monkeypatch.setenv("OPENAI_API_KEY", "fake")

    def reply(self, request):
        """With `findings` None, the seats fail. `stance` is a ruling, or a function of a claim."""
        if self.findings is None:
            return Response({"error": {"message": "no such model"}}, 404)
        if kind_of(request) == "findings":
            return chat_completion({"findings": self.findings, "cleared": []})
        stance = self.stance if callable(self.stance) else lambda claim: self.stance
        rulings = [
            {"claim": int(number), "stance": stance(claim), "reason": "I traced it."}
            for number, claim in re.findall(r"Claim (\d+),(.*)", text_of(request))
        ]
        return chat_completion({"rulings": rulings})

    def push(self, files, findings=(), stance="unsure"):
        self.upstream.commit(files)
        self.findings, self.stance = list(findings), stance

    def on_main(self, files):
        self.upstream.git("switch", "-q", "main")
        self.upstream.commit(files)
        self.upstream.git("switch", "-q", "feature")

    def run(self, *options, post=True, **environ):
        """On a new machine, unless HOME is given."""
        for name, value in (self.environ() | environ).items():
            self.monkeypatch.setenv(name, str(value))
        seats = ("-m", "openai:one", "-m", "openai:two", "--no-cache")
        return self.cli("review", *["--post"] * post, "--format", "json", *seats, *options)

    def environ(self):
        return self.forge.ci(self.folder) | {"HOME": mkdtemp(dir=self.folder)}
