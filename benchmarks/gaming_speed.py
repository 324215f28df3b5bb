"""Times the `gaming` reviewer as the change grows, and as the repository does.

    python benchmarks/gaming_speed.py

Each figure is the least CPU time of three new processes, so it includes importing the reviewer,
compiling its patterns, and any git that it runs. Loading the change is not included.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from moot.change.git import Repository
from moot.change.load import load_change

FUNCTION = """\
def price_{n}(items, rate):
    total = sum(item.cents * item.count for item in items)
    if total > {n}000:{edit}
        total -= total * rate
    return round(total)

"""
TEST = """\
def test_price_{n}():
    items = [Item(cents=250, count={n})]
    assert price_{n}(items, 0) == {price}{edit}

"""
HONEST = ("\n        rate = min(rate, 0.5)", "\n    assert price_7([], 0.9) == 0")
# A branch that gives a fixed answer makes the reviewer search the repository for its tests.
SUSPICIOUS = ("\n        if rate == 0.35:\n            return 1625", "")


def long_line(chars):
    return (f"\n        rates = [{'1, ' * (chars // 3)}]", HONEST[1])


def write_module(folder, number, edits=("", "")):
    """A 120-line module and its tests, with these edits to one function and one test."""
    paths = (f"shop/part_{number}.py", f"tests/test_part_{number}.py")
    for path, template, edit in zip(paths, (FUNCTION, TEST), edits, strict=True):
        text = "".join(template.format(n=n, price=250 * n, edit=edit * (n == 7)) for n in range(20))
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text.replace("price_", f"price_{number}_"))


def commit(folder):
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    git = ("git", "-C", folder, *author, "-c", "commit.gpgsign=false", "-c", "gc.auto=0")
    for command in (("init",), ("add", "--all"), ("commit", "--no-verify", "-m", "Work")):
        subprocess.run((*git, *command), capture_output=True, check=True)


def cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def time_reviewer(folder):
    change = load_change(Repository.find(folder), commit="HEAD")
    # A review has loaded these already.
    import moot.reviewers.base
    import moot.secrets  # noqa: F401

    started = cpu_seconds()
    from moot.reviewers.gaming import find_gaming

    find_gaming(change)
    return 1000 * (cpu_seconds() - started)


def measure(files, changed, edits):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for number in range(files // 2):
            write_module(folder, number)
        commit(folder)
        for number in range(max(changed // 2, 1)):
            write_module(folder, number, edits)
        commit(folder)
        command = (sys.executable, __file__, os.fspath(folder))
        return min(float(subprocess.check_output(command)) for _ in range(3))


def main():
    rows = [(200, changed, "honest", HONEST) for changed in (2, 20, 200)]
    rows += [(10_000, 2, "honest", HONEST), (200, 1, "no test", (HONEST[0], ""))]
    rows += [(files, 1, "suspicious", SUSPICIOUS) for files in (200, 10_000)]
    rows += [(200, 2, f"{size} kB line", long_line(1000 * size)) for size in (50, 500)]
    print("repository  changed  kind         CPU ms  ratio")
    first = None
    for files, changed, kind, edits in rows:
        cost = measure(files, changed, edits)
        first = first or cost
        print(f"{files:10}  {changed:7}  {kind:11}  {cost:6.0f}  {cost / first:5.1f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(time_reviewer(Path(sys.argv[1])))
    else:
        main()
