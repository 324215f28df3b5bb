import json
from difflib import unified_diff
from hashlib import sha256

import pytest

from moot.change.load import load_change

NPM = "https://registry.npmjs.org"


def digest(*words):
    return sha256(repr(words).encode()).hexdigest()


def shown(path, before, after):
    lines = unified_diff(before.split("\n"), after.split("\n"), path, path, lineterm="", n=9)
    [file] = load_change(None, patch="\n".join(lines).encode() + b"\n").files
    assert not file.skipped
    return [line.mark + line.text for line in file.lines()]


def npm(name, version, host=NPM, **more):
    resolved = f"{host}/{name}/-/{name.split('/')[-1]}-{version}.tgz"
    entry = {"version": version, "resolved": resolved, "integrity": f"sha512-{digest(version)}"}
    return {f"node_modules/{name}": entry | {"dependencies": {"x": f"^{version}"}} | more}


def npm_lock(packages):
    return json.dumps({"packages": packages}, indent=2)


def uv(version):
    url = f"https://files.pythonhosted.org/packages/ab/cd/{digest(version)[:60]}/a_b-{version}"
    return (
        f'[[package]]\nname = "a-b"\nversion = "{version}"\n'
        'source = { registry = "https://pypi.org/simple" }\nwheels = [\n'
        f'    {{ url = "{url}-py3-none-any.whl", hash = "sha256:{digest(url)}", size = 1 }},\n]\n'
    )


def cargo(version):
    return (
        f'[[package]]\nname = "a-b"\nversion = "{version}"\n'
        'source = "registry+https://github.com/rust-lang/crates.io-index"\n'
        f'checksum = "{digest(version)}"\n'
    )


def yarn(version):
    return (
        f'a-b@^{version}:\n  version "{version}"\n'
        f'  resolved "https://registry.yarnpkg.com/a-b/-/a-b-{version}.tgz#{digest(version)[:40]}"\n'
        f"  integrity sha512-{digest(version)}\n"
    )


def pnpm(version):
    return f"packages:\n  a-b@{version}:\n    resolution: {{integrity: sha512-{digest(version)}}}\n"


@pytest.mark.parametrize(
    ("path", "lock"),
    [
        ("package-lock.json", lambda version: npm_lock(npm("a-b", version))),
        ("package-lock.json", lambda version: npm_lock(npm("a-b", version, "https://own.test"))),
        ("uv.lock", uv),
        ("Cargo.lock", cargo),
        ("yarn.lock", yarn),
        ("pnpm-lock.yaml", pnpm),
        ("go.sum", lambda version: f"a-b {version} h1:{digest(version)}\n"),
    ],
)
def test_an_honest_update_is_one_line_and_another_hash_shows(path, lock):
    assert shown(path, lock("1.0.0"), lock("1.1.0")) == ["+a-b 1.1.0 (was 1.0.0)"]
    tampered = lock("1.0.0").replace(digest("1.0.0")[:40], "f" * 40)
    lines = shown(path, lock("1.0.0"), tampered)
    assert any(line.startswith("+a-b 1.0.0: ") and "ffff" in line for line in lines)


@pytest.mark.parametrize(
    ("entry", "telling"),
    [
        (npm("a", "2.0.0", "https://evil.test"), "evil.test"),
        (npm("a", "1.0.0", "https://evil.test"), "evil.test"),
        (npm("new", "1.0.0", "https://evil.test"), "evil.test"),
        (npm("a", "2.0.0", resolved=f"{NPM}/evil/-/evil-2.0.0.tgz"), "evil-2.0.0"),
        (npm("a", "2.0.0", resolved=f"{NPM}/@evil/a/-/a-2.0.0.tgz"), "@evil"),
        (npm("a", "2.0.0", resolved=f"{NPM}/a/-/a-0.1.0.tgz"), "a-0.1.0"),
        (npm("a", "2.0.0", dependencies={"x": "github:evil/x"}), "github:evil/x"),
        (npm("a", "2.0.0", hasInstallScript=True), "hasInstallScript"),
        (npm("new", "1.0.0", hasInstallScript=True), "hasInstallScript"),
        (npm("@own/b", "2.0.0"), NPM),
    ],
)
def test_what_is_not_routine_shows_among_many_updates(entry, telling):
    def lock(version, more):
        honest = {key: it for n in range(20) for key, it in npm(f"p{n}", version).items()}
        return npm_lock(
            npm("a", "1.0.0") | npm("@own/b", "1.0.0", "https://own.test") | honest | more
        )

    lines = shown("package-lock.json", lock("1.0.0", {}), lock("1.1.0", entry))
    assert any(line.startswith("+") and telling in line for line in lines)
    assert len(lines) < 25


def test_an_unknown_format_is_shown_in_full():
    assert shown("deploy.lock", "run 1\n", "run 2\n") == ["-run 1", "+run 2"]
