"""The table of languages, and what it says of a path or a line."""

from msgspec import Struct


class Language(Struct, frozen=True):
    """Lists are words separated by spaces."""

    suffixes: str
    """Lower case. A word without a leading dot is a whole file name."""
    comments: str = ""
    """What starts a comment that runs to the end of the line."""
    block_comment: str = ""
    """What opens one, and what closes it."""
    functions: str = ""
    classes: str = ""
    """The kinds of tree-sitter node that define them."""
    test_file: str = ""
    """A regular expression for the paths that the language's test runners collect."""
    support_file: str = ""
    """The same for files that only the runners load, wherever they lie."""


_C_BLOCK = "/* */"
_MARKUP_BLOCK = "<!-- -->"
_SUFFIXED_TEST = r"[-_.](test|spec)s?\.\w+$|(^|/)tests?[-_.][^/]*$"
_CLASS_TEST = r"(^|/)Test[A-Z_]\w*\.\w+$|(Tests?|TestCase|(?<![A-Z])IT)\.\w+$"
_CLASS_SPEC = rf"{_CLASS_TEST}|(Spec|Suite)\.\w+$"


def _script(suffixes: str, classes: str) -> Language:
    return Language(
        suffixes,
        "//",
        _C_BLOCK,
        "function_declaration generator_function_declaration method_definition "
        "function_expression arrow_function",
        classes,
        test_file=r"[-_.](test|spec|cy)\.\w+$|(^|/)(tests?|__tests__|spec)/|(^|/)test(-[^/]*)?\.\w+$",
        support_file=r"(?i)(^|/)((jest|vitest|mocha|test|global)[-_.]?(setup|teardown|env|hooks)"
        r"|setup[-_.]?(tests?|jest|vitest))[^/]*$",
    )


_TS_CLASSES = "class_declaration abstract_class_declaration interface_declaration enum_declaration"

GRAMMARS = {
    "python": Language(
        ".py .pyi .pyw",
        "#",
        functions="function_definition",
        classes="class_definition",
        test_file=r"(^|/)(test_[^/]*|tests?|[^/]*_tests?)\.py$",
        support_file=r"(^|/)(conftest|sitecustomize|run_?tests)\.py$",
    ),
    "javascript": _script(".js .jsx .mjs .cjs", "class_declaration"),
    "typescript": _script(".ts .mts .cts", _TS_CLASSES),
    "tsx": _script(".tsx", _TS_CLASSES),
    "go": Language(
        ".go", "//", _C_BLOCK, "function_declaration method_declaration", "type_spec", r"_test\.go$"
    ),
    "rust": Language(
        ".rs",
        "//",
        _C_BLOCK,
        "function_item",
        "struct_item enum_item trait_item impl_item mod_item",
        r"(^|/)tests/|(^|/|_)tests?\.rs$",
    ),
    "java": Language(
        ".java",
        "//",
        _C_BLOCK,
        "method_declaration constructor_declaration",
        "class_declaration interface_declaration enum_declaration record_declaration",
        _CLASS_TEST,
    ),
    "kotlin": Language(
        ".kt .kts",
        "//",
        _C_BLOCK,
        "function_declaration",
        "class_declaration object_declaration",
        _CLASS_TEST,
    ),
    "scala": Language(
        ".scala .sc",
        "//",
        _C_BLOCK,
        "function_definition",
        "class_definition object_definition trait_definition",
        _CLASS_SPEC,
    ),
    "csharp": Language(
        ".cs",
        "//",
        _C_BLOCK,
        "method_declaration constructor_declaration local_function_statement",
        "class_declaration interface_declaration struct_declaration record_declaration",
        _CLASS_TEST,
    ),
    "c": Language(".c", "//", _C_BLOCK, "function_definition", test_file=_SUFFIXED_TEST),
    "cpp": Language(
        ".cc .cpp .cxx .h .hh .hpp .hxx .cu",
        "//",
        _C_BLOCK,
        "function_definition",
        "class_specifier",
        rf"{_SUFFIXED_TEST}|_unittest\.|{_CLASS_TEST}",
    ),
    "ruby": Language(
        ".rb .rake gemfile rakefile vagrantfile",
        "#",
        functions="method singleton_method",
        classes="class module",
        test_file=_SUFFIXED_TEST,
    ),
    "php": Language(
        ".php",
        "// #",
        _C_BLOCK,
        "function_definition method_declaration",
        "class_declaration interface_declaration trait_declaration",
        _CLASS_TEST,
    ),
    "swift": Language(
        ".swift",
        "//",
        _C_BLOCK,
        "function_declaration init_declaration",
        "class_declaration protocol_declaration",
        _CLASS_TEST,
    ),
    "solidity": Language(
        ".sol",
        "//",
        _C_BLOCK,
        "function_definition modifier_definition",
        "contract_declaration",
        r"\.t\.sol$",
    ),
    "lua": Language(".lua", "--", "--[[ ]]", "function_declaration", test_file=_SUFFIXED_TEST),
    "bash": Language(".sh .bash", "#", functions="function_definition", test_file=_SUFFIXED_TEST),
    "dart": Language(".dart", "//", _C_BLOCK, test_file=r"_test\.dart$"),
    "elixir": Language(".ex .exs", "#", test_file=r"_test\.exs$"),
    "haskell": Language(".hs", "--", "{- -}", test_file=_CLASS_SPEC),
    "css": Language(".css", block_comment=_C_BLOCK),
    "hcl": Language(".tf .hcl", "# //", _C_BLOCK, test_file=r"\.tftest\.hcl$"),
    "nix": Language(".nix", "#", _C_BLOCK),
    "json": Language(".json", "//", _C_BLOCK),
    "yaml": Language(".yml .yaml", "#"),
}
"""The languages that ast-grep parses, by its names for them."""

LANGUAGES = GRAMMARS | {
    "assembly": Language(".asm", ";"),
    "batch": Language(".bat .cmd", "::"),
    "bats": Language(".bats", "#", test_file=r"\.bats$"),
    "clojure": Language(".clj", ";", test_file=_SUFFIXED_TEST),
    "cmake": Language(".cmake cmakelists.txt", "#"),
    "cython": Language(".pyx", "#"),
    "dockerfile": Language("dockerfile containerfile", "#"),
    "erlang": Language(".erl", "%", test_file=r"_(tests|SUITE)\.erl$"),
    "fsharp": Language(".fs", "//", "(* *)", test_file=_CLASS_TEST),
    "groovy": Language(".groovy .gradle jenkinsfile", "//", _C_BLOCK, test_file=_CLASS_SPEC),
    "html": Language(".htm .html .jsp", block_comment=_MARKUP_BLOCK),
    "ini": Language(".cfg .conf .ini", "# ;"),
    "julia": Language(".jl", "#", "#= =#", test_file=r"(^|/)runtests\.jl$"),
    "make": Language(".mk makefile justfile", "#"),
    "notebook": Language(".ipynb", "#"),
    "objective-c": Language(".m .mm", "//", _C_BLOCK, test_file=_CLASS_TEST),
    "ocaml": Language(".ml", block_comment="(* *)", test_file=_SUFFIXED_TEST),
    "perl": Language(".pl .pm .t", "#", test_file=r"\.t$"),
    "powershell": Language(".ps1 .psm1", "#", "<# #>", test_file=_CLASS_TEST),
    "properties": Language(".properties", "# !"),
    "protobuf": Language(".proto", "//", _C_BLOCK),
    "r": Language(".r", "#", test_file=_SUFFIXED_TEST),
    "shell": Language(".fish .zsh", "#"),
    "sql": Language(".sql", "--", _C_BLOCK),
    "svelte": Language(".svelte", "//", _MARKUP_BLOCK),
    "tcl": Language(".tcl", "#"),
    "toml": Language(".toml", "#"),
    "visual-basic": Language(".vb .vbs", "'", test_file=_CLASS_TEST),
    "vue": Language(".vue", "//", _MARKUP_BLOCK),
    "xml": Language(".xml", block_comment=_MARKUP_BLOCK),
    "zig": Language(".zig", "//", test_file=_SUFFIXED_TEST),
}
_NAMES = {word: name for name, row in LANGUAGES.items() for word in row.suffixes.split()}
# Interpreter lines, PHP's attributes and Haskell's pragmas start as comments do.
_NOT_COMMENTS = ("#!", "#[", "{-#")


def lookup(path: str) -> str | None:
    """The file's key in `LANGUAGES`."""
    name = path.rpartition("/")[2].lower()
    _, dot, suffix = name.rpartition(".")
    return _NAMES.get(name) or _NAMES.get(dot + suffix)


def language_of(path: str) -> str | None:
    """The file's language, if it is one of `GRAMMARS`."""
    name = lookup(path)
    return name if name in GRAMMARS else None


def is_code(path: str) -> bool:
    """Whether the name says that some program will run the file's text or act on it."""
    return lookup(path) is not None


def is_comment(path: str, line: str) -> bool:
    """Whether the line, seen alone, holds nothing but a comment. False in an unknown language."""
    language, text = LANGUAGES.get(lookup(path) or ""), line.removeprefix("\ufeff").strip()
    if language is None or text.startswith(_NOT_COMMENTS):
        return False
    opening, _, closing = language.block_comment.partition(" ")
    continues = opening == "/*" and (text == "*" or text.startswith(("* ", "*/")))
    if opening and (continues or text.startswith((opening, closing))):
        return not text.partition(closing)[2]
    return text.startswith(tuple(language.comments.split()))
