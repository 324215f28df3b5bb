import pytest

from moot.change.git import Repository
from moot.change.load import load_change
from moot.change.scope import widen
from moot.syntax.languages import GRAMMARS
from moot.syntax.trees import definitions, parse


def steps(first, last):
    return "".join(f"        step = {n}\n" for n in range(first, last))


@pytest.fixture
def change(repo):
    def make(before, after):
        repo.commit(before)
        repo.write(after)
        return load_change(Repository.find("."))

    return make


@pytest.mark.parametrize("language", GRAMMARS)
def test_every_grammar_takes_any_text(language):
    path = "a" + GRAMMARS[language].suffixes.split()[0]
    assert parse(path, "\0 \ud800 }{") is not None
    assert len(definitions(path, "")) == 0


def test_an_unknown_language_has_no_tree():
    assert parse("a.toml", "a = 1") is None


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.py", "class A:\n  @x\n  def f(self): pass\n", "A f"),
        ("a.ts", "const f = () => 1\nclass A { m() {} }\nexports.g = function () {}", "f A m g"),
        ("a.go", "package a\ntype T struct{}\nfunc (t T) F() {}", "T F"),
        ("a.rs", "impl<T> X for A<T> { fn f() {} }", "A f"),
        ("a.cpp", "int *A::f(int x) {}\nint &g() {}", "f g"),
        ("a.kt", "class A {\n fun f() {}\n}", "A f"),
        ("A.java", "class A { A() {} void f() {} }", "A A f"),
        ("a.rb", "class A\n def ok?\n end\nend", "A ok"),
    ],
)
def test_definitions_are_named(path, text, names):
    assert [chain[-1].name for chain in definitions(path, text)] == names.split()


def test_hunks_in_one_function_become_the_whole_function(change):
    def text(body):
        return "x = 1\n" * 9 + f"class A:\n    @cached\n    def f(self):\n{body}" + "y = 2\n" * 9

    edited = steps(0, 10) + steps(11, 30) + "        new = 1\n" + steps(30, 40)
    [file] = change({"a.py": text(steps(0, 40))}, {"a.py": text(edited)}).files
    [hunk] = widen(file)
    assert len(file.hunks) == 2
    assert (hunk.heading, hunk.old_start, hunk.new_start) == ("A.f", 11, 11)
    assert (hunk.lines[0].text, hunk.lines[-1].text) == ("    @cached", "        step = 39")
    assert [line for line in hunk.lines if line.mark != " "] == file.removed() + file.added()


def test_a_huge_function_is_shown_in_part(change):
    before = "def f():\n" + steps(0, 500)
    [file] = change({"a.py": before}, {"a.py": before.replace("= 250\n", "= 0\n")}).files
    [hunk] = widen(file)
    assert (hunk.heading, len(hunk.new_range)) == ("f", 51)


@pytest.mark.parametrize(("gap", "starts"), [(8, [1]), (9, [1, 15])])
def test_hunks_with_a_short_gap_are_joined(change, gap, starts):
    middle = "".join(f"line {n}\n" for n in range(gap + 6))
    [file] = change({"a.txt": f"a\n{middle}b\n"}, {"a.txt": f"c\nd\n{middle}e\n"}).files
    assert len(file.hunks) == 2
    assert [hunk.new_start for hunk in widen(file)] == starts


def test_unknown_text_leaves_hunks_alone():
    [file] = load_change(None, patch=b"--- a.py\n+++ a.py\n@@ -5 +5 @@ def f():\n-a\n+b\n").files
    assert widen(file) == file.hunks
