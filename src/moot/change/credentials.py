"""Files that exist to hold secrets, and those that only have such a name."""

import re
from pathlib import PurePosixPath

from moot.change.model import FileChange
from moot.syntax import is_code

# Formats with room for nothing but credentials.
_STORES = (
    r"[._]netrc|\.(pgpass|htpasswd|git-credentials|dockercfg)|id_(rsa|dsa|ecdsa|ed25519)(_\w+)?"
    r"|.+\.(pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfstate)|\.docker/config\.json"
)
_VARIABLES = r"\.env([._-].+)?|.+\.env|\.dev\.vars"
_SETTINGS = r"\.(envrc(\..+)?|npmrc|pypirc)"
# Only the text tells whether these are a list of values or a program.
_EITHER = (
    r"\.?(credentials|secrets?)((\.[\w-]+)?\.(json|ya?ml|toml|ini))?|\.s3cfg|kubeconfig"
    r"|(client_secret|service[-_]?account).*\.json|\.kube/config"
)
_ANY = f"{_STORES}|{_VARIABLES}|{_SETTINGS}|{_EITHER}"
_EXAMPLES = {"example", "sample", "template", "tmpl", "dist", "defaults", "schema"}
_PROGRAM_FOLDERS = {"bin", "scripts", "tasks", "handlers", "playbooks", "workflows"}
_STRUCTURED = (".json", ".yml", ".yaml", ".toml", ".ini")

_SUBSTITUTION = r"[=:][ \t\"]*+(?:\$\(|`)[a-z./][\w./-]*+[ )]"
_COMMAND = rf"^#!/|^[ \t]*+(?!export )[a-z.][\w./-]*+ ++[^\s=:]|{_SUBSTITUTION}"
# A list of tasks, a Kubernetes object that is no secret, or a key whose value is run.
_STEP = (
    r"^ {0,2}- ++[\w.]++:|^kind: (?!Secret\b|Config\b)"
    r"|^[ \t\"-]*+(?:script|run|command|cmd|shell|exec|image|uses|steps|tasks)\"?[ \t]*+[:=]"
)
_SWITCH = r"(?i:[:=][ \t]*+(?:true|false|yes|no|on|off)[ \t,\r]*+$)|<%|\{\{[ .-]"


def holds_credentials(path: str, text: str | None = None) -> bool:
    """Whether no model, tool or sandboxed command may see the file.

    One that has such a name but can change behaviour is read, masked. Without its text, only
    the path can show that.
    """
    if not named_for_credentials(path) or is_runnable(path, text or ""):
        return False
    if _named(_STORES, path):
        return True
    behaviour = _COMMAND if _named(_VARIABLES, path) else _SWITCH
    return not re.search(behaviour, text or "", re.MULTILINE)


def is_withheld(file: FileChange) -> bool:
    """The same for a changed file. A rename can't bring credentials into view."""
    text = both_sides(file)
    return any(holds_credentials(path, text) for path in {file.source, file.path})


def both_sides(file: FileChange) -> str:
    """As much of a file's new and old text as is known."""
    if file.after is None or file.before is None:
        return "\n".join(line.text for line in file.lines())
    return f"{file.after}\n{file.before}" if file.after else file.before


def named_for_credentials(path: str) -> bool:
    if not _named(_ANY, path):
        return False
    name = PurePosixPath(path.lower()).name
    if path.startswith(".github/workflows/") and name.endswith((".yml", ".yaml")):
        return False
    # `.env.ts` is source code, and `secrets.yaml` is not.
    source = is_code(name) and not name.endswith(_STRUCTURED)
    return (_named(_SETTINGS, path) or not source) and _EXAMPLES.isdisjoint(re.split("[._-]", name))


def is_runnable(path: str, text: str) -> bool:
    """Whether a file that is named for credentials is a script, a playbook or a tool's settings."""
    if _named(_VARIABLES, path):
        return False
    if _named(_SETTINGS, path) or text.removeprefix("\ufeff").startswith("#!/"):
        return True
    if _named(_STORES, path):
        return False
    if text:
        command = _SUBSTITUTION if path.lower().endswith(_STRUCTURED) else _COMMAND
        return bool(re.search(f"{_STEP}|{command}", text.removeprefix("\ufeff"), re.MULTILINE))
    return PurePosixPath(path).parent.name in _PROGRAM_FOLDERS


def _named(pattern: str, path: str) -> bool:
    *folders, name = path.lower().split("/")
    if folders and folders[-1] in (".docker", ".kube") and name in ("config", "config.json"):
        name = f"{folders[-1]}/{name}"
    return re.fullmatch(pattern, name) is not None
