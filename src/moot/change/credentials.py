"""Files that exist to hold secrets."""

import re
from pathlib import PurePosixPath

from moot.change.content import is_code

_CREDENTIALS = re.compile(
    r"\.env([._-].+)?|.+\.env|\.envrc|\.dev\.vars|[._]netrc"
    r"|\.(pgpass|pypirc|npmrc|htpasswd|git-credentials|dockercfg|s3cfg)|kubeconfig"
    r"|id_(rsa|dsa|ecdsa|ed25519)(_\w+)?|.+\.(pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfstate)"
    r"|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini))?"
    r"|(client_secret|service[-_]?account).*\.json"
)
_EXAMPLES = {"example", "sample", "template", "tmpl", "dist", "defaults", "schema"}


def holds_credentials(path: str) -> bool:
    name = PurePosixPath(path.lower()).name
    workflow = path.startswith(".github/workflows/") and name.endswith((".yml", ".yaml"))
    if workflow or _EXAMPLES.intersection(re.split(r"[._-]", name)):
        return False
    if path.endswith((".docker/config.json", ".kube/config")):
        return True
    # `.env.ts` is a program, and `secrets.yaml` is not.
    program = is_code(name) and not name.endswith((".json", ".yml", ".yaml", ".toml", ".ini"))
    return not program and _CREDENTIALS.fullmatch(name) is not None
