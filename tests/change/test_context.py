import pytest

from moot.change.context import related
from moot.change.git import Repository
from moot.change.load import load_change
from moot.change.scope import widen
from moot.syntax.trees import GRAMMARS, definitions, parse


def steps(first, last):
    return "".join(f"        step = {n}\n" for n in range(first, last))


@pytest.fixture
def change(repo):
    def make(before, after):
        repo.commit(before)
        repo.write(after)
        return load_change(Repository.find("."))

    return make


def found(change, budget=10_000, **options):
    return [(s.path, s.line, s.reason) for s in related(change, change.files, budget, **options)]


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


def test_a_definition_that_is_only_partly_shown_is_given_whole(change):
    def text(top, call):
        return f"{top}\ndef find(n):\n{steps(0, 5)}def show():\n    return {call}\n"

    made = change({"a.py": text("x = 1", "1")}, {"a.py": text("x = 2", "find(1)")})
    assert found(made) == [("a.py", 2, "defines find")]


def test_unknown_text_leaves_hunks_alone():
    [file] = load_change(None, patch=b"--- a.py\n+++ a.py\n@@ -5 +5 @@ def f():\n-a\n+b\n").files
    assert widen(file) == file.hunks


CART = "from shop.rates import rate_for\n\n\ndef total(items):\n    return sum(items)\n"
SHOP = {
    "shop/cart.py": CART,
    "shop/rates.py": "import os\n\n\ndef rate_for(land):\n    return 'secret'\n",
    "shop/views.py": "from shop.cart import total\n\n\ndef show(items):\n    return total(items)\n",
    "other/rates_old.py": "def rate_for(x):\n    return 0\n",
    "other/report.py": "def total(x):\n    return x\n\n\nprint(total(1))\n",
    "tests/test_cart.py": "from shop import cart\n\n\ndef test_it():\n    assert cart.total([])\n",
    "web/cart.js": "total(1)\n",
}
EDIT = {"shop/cart.py": CART.replace("sum(items)", "sum(items) * rate_for('tr')")}
BEST_FIRST = [
    ("shop/rates.py", 4, "defines rate_for"),
    ("shop/views.py", 4, "calls total"),
    ("tests/test_cart.py", 4, "calls total"),
]


def test_definitions_and_callers_but_not_namesakes(change):
    assert found(change(SHOP, EDIT)) == BEST_FIRST


def test_the_budget_keeps_the_best(change):
    made = change(SHOP, EDIT)
    assert found(made, 100) == BEST_FIRST[:1]
    assert found(made, 0) == []


def test_excluding_and_masking(change):
    made = change(SHOP, EDIT)
    assert found(made, exclude=lambda path: path.startswith("shop/")) == BEST_FIRST[2:]
    first, *_ = related(made, made.files, 10_000, mask=lambda text: text.replace("secret", "***"))
    assert first.text == "def rate_for(land):\n    return '***'"


def test_a_patch_that_is_not_applied_has_context_too(change, repo):
    change(SHOP, EDIT)
    patch = repo.git("diff").encode()
    repo.write(SHOP)
    assert found(load_change(Repository.find("."), patch=patch)) == BEST_FIRST


def test_ignored_and_generated_files_give_nothing(change, repo):
    caller = SHOP["shop/views.py"]
    before = {
        "shop/cart.py": CART,
        ".gitignore": "local.py\n",
        ".gitattributes": "api.py linguist-generated\n",
        "local.py": caller,
        "api.py": caller,
        "stubs.py": "# @generated\n" + caller,
    }
    assert found(change(before, EDIT)) == []


def test_callers_of_a_removed_function_are_found(change):
    made = change(SHOP, {"shop/cart.py": "from shop.rates import rate_for\n"})
    assert found(made) == BEST_FIRST[1:]


def test_methods_are_told_apart_by_their_class(change):
    def store(name, body):
        return f"export class {name} {{\n  save(x) {{\n    {body}\n  }}\n}}\n"

    before = {
        "orders.ts": store("OrderStore", "write(x)"),
        "images.ts": store("Canvas", "draw(x)"),
        "api.ts": "function post(orderStore) {\n  orderStore.save(1)\n}\n",
        "paint.ts": "function paint(canvas) {\n  canvas.save(1)\n}\n",
    }
    made = change(before, {"orders.ts": store("OrderStore", "write(x + 1)")})
    assert found(made) == [("api.ts", 1, "calls save")]
