"""Tells from a path whether the file holds the settings of a tool, or recorded output."""

import re

from moot.reviewers.gaming.reading.patterns import any_of

_NAMED_SETTINGS = any_of(
    r"\.[\w.-]*(rc|ignore)(\.\w+)?|\.flake8|pylintrc|(maven|jvm)\.config",
    r"(GNU)?[mM]akefile|[jJ]ustfile|Jenkinsfile|Dockerfile|\.husky/[\w-]+|scripts?/[\w-]+",
    r"(pom|testng|build|[\w-]*(checkstyle|suppressions|spotbugs)[\w-]*)\.xml",
    r"(noxfile|conftest|\w*check_?cov\w*|\w*coverage_\w+)\.py",
    r"(package|deno|biome|[\w.-]*(config|conf|jest|cov)[\w.-]*)\.jsonc?",
)
_SETTINGS = any_of(
    r"\.(toml|ini|cfg|gradle|kts|properties|mk|sh|bash|opts)$",
    r"\.conf(ig)?\.[cm]?[jt]s$",
    rf"(^|/){_NAMED_SETTINGS}$",
    # Most YAML is data. Settings lie at the root, are hidden, or say what they are for.
    r"(^[^/]*|(^|/)\..*|(ci|lint|cov|pipeline|[tT]ask).*)\.ya?ml$",
)
_NOT_SETTINGS = (
    r"(^|/)(fixtures?|testdata|docs?|examples?)/|\.(git|docker|npm|prettier)ignore$|dependabot"
)
_SNAPSHOT = any_of(
    r"\.(snap|golden|ambr)$",
    r"[._-](approved|expected|golden)\.\w+$",
    r"(^|/)(golden|expected)\w*[/.]",
)


def is_snapshot(path: str) -> bool:
    return bool(re.search(_SNAPSHOT, path))


def is_settings(path: str) -> bool:
    return bool(re.search(_SETTINGS, path)) and not re.search(_NOT_SETTINGS, path)
