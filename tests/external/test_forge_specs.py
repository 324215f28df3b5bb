"""What moot sends and writes, against published descriptions and the forges' Markdown parsers."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import cmarkgfm
import comrak
import graphql
import jsonschema
import pytest
import yaml
from hypothesis import example, given, settings

from moot.forges.rerun import rerun
from moot.report import markdown, sarif
from support.forges import BUGGY, MENDED, OFF_BY_ONE, GitHub, GitLab, Job
from support.markup import assert_inert, tricky_text
from support.reports import HOSTILE, hostile, ordinary
from support.server import Response

SPECS = Path(os.environ["MOOT_TEST_SPECS"])
DESCRIPTIONS = {GitHub: SPECS / "api.github.com.json"}
if "MOOT_TEST_GITLAB_OPENAPI" in os.environ:
    DESCRIPTIONS[GitLab] = Path(os.environ["MOOT_TEST_GITLAB_OPENAPI"])


def closed(node, spec):
    """The schema with references followed, and no room for a field that it doesn't name."""
    if isinstance(node, list):
        return [closed(item, spec) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        return closed(spec["components"][kind][name], spec)
    shut = {"additionalProperties": False} if "properties" in node else {}
    return {key: closed(value, spec) for key, value in node.items()} | shut


def check(request, spec):
    """Gives the operation that the request is a valid call of."""
    url = urlsplit(request.path.removeprefix("/api/v3"))
    [(template, operation)] = [
        (template, methods[request.method.lower()])
        for template, methods in spec["paths"].items()
        if request.method.lower() in methods
        and re.fullmatch(re.sub(r"\\{.*?\\}", "[^/]+", re.escape(template)), url.path)
    ]
    parameters = closed(operation.get("parameters") or [], spec)
    assert set(parse_qs(url.query)) <= {it["name"] for it in parameters if it["in"] == "query"}
    if request.body:
        content = operation["requestBody"]["content"][request.headers["content-type"]]
        jsonschema.Draft4Validator(closed(content["schema"], spec)).validate(request.json)
    return request.method, template


@pytest.mark.parametrize("kind", DESCRIPTIONS)
def test_every_request_is_in_the_api_description(kind, tmp_path, serve, cli, monkeypatch):
    text = DESCRIPTIONS[kind].read_text(encoding="utf-8")
    spec = json.loads(text) if kind is GitHub else yaml.load(text, yaml.CSafeLoader)
    job = Job(kind, tmp_path, serve, cli, monkeypatch)
    job.upstream.commit({"a.py": BUGGY.replace("SETTING_2 = 2\n", "")})
    pair = {"quote": "    size = len(items)\n    return items[size]", "fix": "    return items[-1]"}
    job.findings = [OFF_BY_ONE | pair, {"path": "a.py", "quote": "SETTING_2 = 2", "title": "Gone"}]
    job.forge.faults["POST reviews"] = [Response({}, 422)]
    job.run()
    job.forge.reply(job.forge.inline[1], "/moot dismiss It is unused.")
    job.push({"a.py": MENDED}, stance="refute")
    job.run()
    if kind is GitHub:
        rerun("moot.yml", job.forge.on_comment(job.folder, "/moot dismiss Yes."))

    assert len(job.forge.inline) == 2
    rest = [it for it in job.forge.server.received if it.path != "/api/graphql"]
    assert len({check(request, spec) for request in rest}) == {GitHub: 13, GitLab: 9}[kind]
    edit = next(it for it in rest if it.method in ("PATCH", "PUT"))
    with pytest.raises(jsonschema.ValidationError):
        check(replace(edit, body=b'{"body": "x", "unheard_of": 1}'), spec)


def test_graphql_requests_and_the_stand_ins_replies_fit_the_schema(
    tmp_path, serve, cli, monkeypatch
):
    text = (SPECS / "schema.graphql").read_text(encoding="utf-8")
    schema = graphql.build_schema(text, assume_valid=True)
    job = Job(GitHub, tmp_path, serve, cli, monkeypatch)
    stand_in, asked = job.forge.graphql, set()

    def by_the_schema(query, variables):
        data = stand_in(query, variables)["data"]
        asked.update(data)
        return graphql.graphql_sync(schema, query, data, variable_values=variables).formatted

    job.forge.graphql = by_the_schema
    job.run()
    for code, resolved in ((MENDED, True), (BUGGY, False)):
        job.push({"a.py": code}, stance="refute")
        assert "GitHub" not in job.run().err
        assert job.forge.inline[0]["resolved"] == resolved
    assert asked == {"viewer", "repository", "resolveReviewThread", "unresolveReviewThread"}
    assert "errors" in by_the_schema("{ viewer { unheardOf } }", {})


@pytest.mark.parametrize("report", [ordinary(), ordinary(issues=(), files=()), hostile()])
def test_sarif_is_valid(report):
    schema = json.loads((SPECS / "sarif-2.1.0.schema.json").read_text(encoding="utf-8-sig"))
    jsonschema.validate(json.loads(sarif.render(report)), schema)


def as_github(source):
    return cmarkgfm.github_flavored_markdown_to_html(source, cmarkgfm.Options.CMARK_OPT_UNSAFE)


def as_gitlab(source):
    extensions, rendering = comrak.ExtensionOptions(), comrak.RenderOptions()
    names = "alerts autolink description_lists footnotes math_code math_dollars shortcodes table"
    for name in f"{names} multiline_block_quotes strikethrough tasklist".split():
        setattr(extensions, name, True)
    extensions.wikilinks_title_before_pipe = rendering.unsafe_ = True
    return comrak.render_markdown(source, extensions, None, rendering)


@settings(max_examples=1500)
@example(HOSTILE)
@given(tricky_text)
def test_any_text_stays_text_in_both_forges_parsers(text):
    source = markdown.render(hostile(text))
    assert_inert(source, as_github(source))
    assert_inert(source, as_gitlab(source))
