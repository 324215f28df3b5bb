import pytest

from moot.syntax import LANGUAGES, is_code, is_comment, is_test, language_of, subject_of


def test_no_suffix_belongs_to_two_languages():
    words = [word for language in LANGUAGES.values() for word in language.suffixes.split()]
    assert len(words) == len(set(words))


def test_a_language_is_named_only_if_it_can_be_parsed():
    assert language_of("a/B.PY") == "python"
    assert language_of("Rakefile") == "ruby"
    assert (language_of("a.pl"), is_code("a.pl")) == (None, True)
    assert not any(map(is_code, ["py", "a.py/notes", "README.md", ""]))


@pytest.mark.parametrize(
    "path",
    [
        "tests/data/rows.csv",
        "pkg/test_cart.py",
        "conftest.py",
        "src/cart.spec.tsx",
        "jest.setup.js",
        "cart_test.go",
        "app/CartIT.java",
        "Shop.Tests/Helpers.cs",
        "lib/cart_spec.rb",
        "t/cart.t",
    ],
)
def test_tests_and_their_helpers(path):
    assert is_test(path)


@pytest.mark.parametrize(
    "path",
    ["latest.py", "contests/a.py", "api.spec.yaml", "Testimony.java", "AUDIT.java", "test_x.go"],
)
def test_names_that_only_resemble_a_test(path):
    assert not is_test(path)


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("a.py", "  #note", True),
        ("a.py", "\ufeff# note\r", True),
        ("a.py", "    // divisor", False),
        ("a.py", "    * factor", False),
        ("a.py", "x = 1  # note", False),
        ("a.py", "", False),
        ("a.sh", "#!/bin/sh", False),
        ("a.c", "# define X", False),
        ("a.c", "/* note */", True),
        ("a.c", "/* note */ run();", False),
        ("a.c", " * note", True),
        ("a.c", " */", True),
        ("a.c", "*p = 0;", False),
        ("a.php", "#[Route]", False),
        ("a.sql", "-- note", True),
        ("a.html", "<!-- note", True),
        ("a.md", "# Heading", False),
    ],
)
def test_comments_go_by_the_language(path, line, expected):
    assert is_comment(path, line) is expected


def test_a_module_and_its_tests_share_a_subject():
    paths = ["src/cart.py", "tests/test_cart.py", "cart.test.ts", "cart_spec.rb", "cartTest.java"]
    assert set(map(subject_of, paths)) == {"cart"}
