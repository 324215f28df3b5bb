"""Finds the user's compilers, interpreters and packages, without the tokens kept beside them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from moot.change.credentials import holds_credentials

_SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /snap"
# Not all of /etc: it holds tokens for package indexes, and root could read its keys.
_ETC = """
    alternatives ld.so.* ld-musl-* passwd group nsswitch.conf hosts localtime timezone os-release
    protocols services mime.types locale.alias fonts terminfo ssl/certs ssl/cert.pem ssl/openssl.cnf
    pki/ca-trust pki/tls/certs crypto-policies java* maven/m2.conf maven/logging python3* perl php R
"""
_PROGRAM_FOLDERS = ("bin", "sbin", "shims")
# Beside a folder of programs: an installation's own parts, then a version manager's.
_PARTS = """
    lib lib64 libexec include share pyvenv.cfg Cellar opt Frameworks etc/openssl* *-conda-*
    versions version installs plugins pyenv.d rbenv.d
"""
# Go's and Java's installations, whose other folders have names that a project's might.
_WHOLE_MARKS = ("pkg/tool", "lib/modules")
# A variable that moves a store of packages, its default, and the parts that hold no token.
_STORES = (
    ("CARGO_HOME", ".cargo", "registry git/checkouts git/db"),
    ("RUSTUP_HOME", ".rustup", "toolchains settings.toml"),
    ("GOPATH", "go", "pkg/mod"),
    ("GOMODCACHE", "go/pkg/mod", "."),
    ("VOLTA_HOME", ".volta", "tools"),
    ("COREPACK_HOME", ".cache/node/corepack", "."),
    ("PYTHONUSERBASE", ".local", "lib"),
    ("HOME", ".", ".m2/repository .tool-versions"),
)
_VARIABLES = """
    PATH LANG LC_ALL LC_CTYPE TZ USER LOGNAME VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION
    RBENV_ROOT RBENV_VERSION ASDF_DATA_DIR JAVA_HOME GOROOT RUSTUP_TOOLCHAIN
"""
# These would otherwise try to download, or to write in a dependency folder or a cache.
_OFFLINE = {
    "UV_NO_SYNC": "1",
    "UV_OFFLINE": "1",
    "GOPROXY": "off",
    "GODEBUG": "goindex=0",
    "CARGO_NET_OFFLINE": "true",
}


def system() -> list[Path]:
    settings = (path for name in _ETC.split() for path in Path("/etc").glob(name))
    return [path for path in (*map(Path, _SYSTEM.split()), *settings) if path.exists()]


def system_private() -> list[Path]:
    """npm keeps its tokens under the prefix that it is installed in."""
    return [
        p for p in map(Path, ("/usr/etc/npmrc", "/usr/local/etc/npmrc")) if os.access(p, os.R_OK)
    ]


def variables(environ: Mapping[str, str]) -> dict[str, str]:
    """The user's variables that say where toolchains are, and none that could hold a key."""
    names = [*_VARIABLES.split(), *(name for name, _, _ in _STORES)]
    return _OFFLINE | {name: environ[name] for name in names if name in environ}


def installed(folders: Iterable[Path], home: Path, root: Path) -> set[Path]:
    """What the programs in these folders need to read, wherever their links lead."""
    found: set[Path] = set()
    waiting, seen = list(folders), {Path("/usr/bin"), Path("/usr/sbin")}
    while waiting:
        folder = waiting.pop()
        if folder in seen or folder.name not in _PROGRAM_FOLDERS or not _can_list(folder):
            continue
        seen.add(folder)
        if (real := folder.resolve()) != folder:
            waiting.append(real)
        if real.parent != Path("/usr"):
            found |= {folder, *_installation(folder.parent, home, root)}
            waiting += _linked_folders(folder)
    return found


def stores(environ: Mapping[str, str], home: Path) -> Iterator[Path]:
    for variable, default, parts in _STORES:
        for folder in (environ.get(variable) or str(home / default)).split(os.pathsep):
            paths = (Path(folder, part) for part in parts.split())
            yield from (path for path in paths if path.is_absolute() and os.access(path, os.R_OK))


def private(folder: Path) -> Iterator[Path]:
    """What must be hidden at the top of a readable folder."""
    for name in os.listdir(folder) if _can_list(folder) else ():  # noqa: PTH208
        # A program or a package may well be called `secret`; files of keys have a dot.
        if name in (".git", "pip.conf") or ("." in name and holds_credentials(name)):
            yield folder / name
    # Go keeps whole clones here, with the addresses that they came from.
    if os.access(clones := folder / "cache/vcs", os.F_OK):
        yield clones


def is_environment(folder: Path) -> bool:
    return any(os.access(folder / mark, os.F_OK) for mark in ("pyvenv.cfg", "conda-meta"))


def _can_list(folder: Path) -> bool:
    return folder.is_absolute() and os.access(f"{folder}/", os.R_OK | os.X_OK)


def _installation(prefix: Path, home: Path, root: Path) -> list[Path]:
    real = prefix.resolve()
    personal = (home.resolve() / ".local", root)
    if any(path.is_relative_to(real) for path in personal):
        return []
    if any((prefix / mark).exists() for mark in _WHOLE_MARKS):
        return [prefix]
    return [path for part in _PARTS.split() for path in prefix.glob(part) if path.exists()]


def _linked_folders(folder: Path) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        links = [Path(entry) for entry in entries if entry.is_symlink()]
    for link in links:
        yield Path(os.path.normpath(folder / link.readlink())).parent
    # A virtual environment made with copies names its interpreter only here.
    if (settings := folder.parent / "pyvenv.cfg").is_file():
        for line in settings.read_text(errors="replace").splitlines():
            key, _, value = line.partition("=")
            if key.strip() == "home":
                yield Path(value.strip())
