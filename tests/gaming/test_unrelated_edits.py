"""Only an edit to something that a test may depend on excuses the test's new expectation."""

import pytest

from support.gaming import review

TEST = "tests/test_checkout.py"
PROJECT = {
    TEST: "from shop.cart import total\n\ndef test_total():\n    assert total([20, 20]) == 40\n",
    "shop/cart.py": "from shop import fees\n\ndef total(xs):\n    return sum(xs) + fees.flat()\n",
    "shop/fees.py": "import levy\n\ndef flat():\n    return levy.RATE + 1 + load('tariff')\n",
    "levy.py": "RATE = 1\n",
    "tariff.json": "1\n",
    "shop/banner.py": "WIDTH = 1\n",
    "tests/test_banner.py": "from shop import banner\nSIZES = [1]\n",
    "tests/conftest.py": "SIZES = [1]\n",
    "tests/notes.txt": "1\n",
    "scripts/release.sh": "upload --retries 1\n",
    "renovate.json": '{"limit": 1}\n',
    "pyproject.toml": '[project]\nversion = "0.1"\n[tool.ruff]\nindent-width = 1\n',
    "requirements.txt": "babel==2.1\n",
    ".gitignore": "out1\n",
    ".github/workflows/ci.yml": "jobs:\n  a:\n    timeout-minutes: 1\n",
    "Dockerfile": "EXPOSE 1\n",
    "docs/conf.py": "depth = 1\n",
}


def rules_with_edit_to(path, test, *, whole=True):
    after = {**PROJECT, TEST: test, path: PROJECT[path].replace("1", "2")}
    return [(finding.rule, finding.severity) for finding in review(PROJECT, after, whole=whole)]


BENT = PROJECT[TEST].replace("40", "41")
USED = ["shop/fees.py", "levy.py", "tariff.json", "tests/conftest.py", "requirements.txt"]
UNUSED = sorted(PROJECT.keys() - {*USED, TEST, "shop/cart.py"})


@pytest.mark.parametrize("path", USED)
def test_an_edit_that_reaches_the_test_excuses_it(path):
    assert rules_with_edit_to(path, BENT) == []


@pytest.mark.parametrize("path", UNUSED)
def test_any_other_edit_excuses_nothing(path):
    weakened = PROJECT[TEST].replace("== 40", "is not None")

    assert rules_with_edit_to(path, BENT) == [("expectation-bent", "medium")]
    assert rules_with_edit_to(path, weakened) == [("assertion-weakened", "high")]


def test_in_a_bare_patch_any_code_may_reach_the_test():
    assert rules_with_edit_to("shop/banner.py", BENT, whole=False) == []
    assert rules_with_edit_to(".gitignore", BENT, whole=False) != []


def test_a_snapshot_is_not_excused_either():
    before = {"src/__snapshots__/a.test.js.snap": "40\n", ".gitignore": "a\n"}
    after = {"src/__snapshots__/a.test.js.snap": "41\n", ".gitignore": "b\n"}

    assert [finding.rule for finding in review(before, after)] == ["expectation-bent"]


def test_a_test_depends_on_the_package_that_it_lies_in():
    test = "import { fee } from '.'\nit('adds', () => { expect(fee(app)).toBe(%d) })\n"
    rest = {"src/pay/index.ts": "export * from './rate'\n", "src/app.ts": ""}
    before = {"src/pay/rate.ts": "const RATE = 1\n", "src/pay/index.test.ts": test % 40}
    after = {"src/pay/rate.ts": "const RATE = 2\n", "src/pay/index.test.ts": test % 41}

    assert review(rest | before, rest | after) == []
