"""The table of languages, and which of them a path belongs to."""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

NEVER = r"(?!)"
"""A regular expression that matches nothing."""
FRAME = "__hunk__"
"""The name of the function that is written around a hunk's stray statements."""


class Language(Struct, frozen=True):
    name: str
    """As people write it."""

    # Words, separated by spaces.
    suffixes: str
    """Lower case. A word without a leading dot is a whole file name."""
    comments: str = ""
    """What starts a comment that runs to the end of the line."""
    block_comment: str = ""
    """What opens one, and what closes it."""
    functions: str = ""
    classes: str = ""
    """The kinds of tree-sitter node that define them."""

    # How tests are found. Text from here on is a regular expression, except the frames.
    test_file: str = NEVER
    """Paths that the runners collect."""
    support_file: str = NEVER
    """Files that the runners load by themselves, wherever they lie."""
    inline_tests: str = NEVER
    """The mark of test code inside a production file."""
    test_name: str = NEVER
    test_mark: str = NEVER
    """A decorator, attribute or annotation that makes a function a test."""
    hidden_test: str = NEVER
    """A modifier with which the runner passes over a marked test."""
    test_call: str = NEVER
    suite_call: str = NEVER
    """The calls that declare a test and a suite."""
    suite_name: str = NEVER
    """What a plain class must be called for its tests to be collected."""
    redefines: bool = False
    """Whether a second test of one name silently replaces the first."""
    fail: str = NEVER
    """A call that fails the test outright."""
    expected_first: bool = False
    """Whether `assertEquals` and its kin take the expected value first."""

    # How a part of a file is made to parse.
    defines: str = NEVER
    """What stands before a function's name where it is defined."""
    opens: str = NEVER
    """A line that starts a function."""
    method: str = NEVER
    """A line that starts a method, where that parses only inside a class."""
    table_start: str = NEVER
    """The line between a table's type and its rows."""
    function_frame: tuple[str, str] = ("", "")
    list_frame: tuple[str, str] = ("_ = [", "];")
    """What to write around stray statements, or stray list items."""

    declarative: bool = False
    """Settings, markup or a build file, in which nobody writes a program or its tests."""


_C_BLOCK = "/* */"
_MARKUP_BLOCK = "<!-- -->"
_SUFFIXED_TEST = r"[-_.](test|spec)s?\.\w+$|(^|/)tests?[-_.][^/]*$"
_CLASS_TEST = r"(^|/)Test[A-Z_]\w*\.\w+$|(Tests?|TestCase|(?<![A-Z])IT)\.\w+$"
_CLASS_SPEC = rf"{_CLASS_TEST}|(Spec|Suite)\.\w+$"

_PYTHON = Language(
    "Python",
    ".py .pyi .pyw",
    "#",
    functions="function_definition",
    classes="class_definition",
    test_file=r"(^|/)(test_[^/]*|tests?|[^/]*_tests?)\.py$",
    support_file=r"(^|/)(conftest|sitecustomize|run_?tests)\.py$",
    test_name=r"test",
    suite_name=r"Test",
    redefines=True,
    fail=r"(self|pytest)\.fail",
    defines=r"def ",
    opens=r"\s*(@|(async )?def |class )",
    function_frame=(f"def {FRAME}():", ""),
    list_frame=("_ = [", "]"),
)
_JAVASCRIPT = Language(
    "JavaScript",
    ".js .jsx .mjs .cjs",
    "//",
    _C_BLOCK,
    functions="function_declaration generator_function_declaration method_definition "
    "function_expression arrow_function",
    classes="class_declaration",
    test_file=r"[-_.](test|spec|cy)\.\w+$|(^|/)(tests?|__tests__|spec)/|(^|/)test(-[^/]*)?\.\w+$",
    support_file=r"(?i)(^|/)((jest|vitest|mocha|test|global)[-_.]?(setup|teardown|env|hooks)"
    r"|setup[-_.]?(tests?|jest|vitest))[^/]*$",
    test_call=r"[xf]?(it|test|specify)|Deno\.test",
    suite_call=r"[xf]?(describe|context|suite)|test\.describe",
    fail=r"fail|(assert|expect|t|done)\.fail|expect\.unreachable",
    defines=r"(function\*?|const|let|var) ",
    opens=r"\s*[xf]?(it|test|describe|context|suite)[.(]"
    r"|\s*(export )?(default )?(async )?function |(export )?(const|class) ",
    method=r"\s+((public|private|static|async) )*(?!if|while|switch|catch)\w+\([^()]*\)(: .+)? \{$",
    function_frame=(f"function {FRAME}() {{", "}"),
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    name="TypeScript",
    suffixes=".ts .mts .cts",
    classes="class_declaration abstract_class_declaration interface_declaration enum_declaration",
)
_GO = Language(
    "Go",
    ".go",
    "//",
    _C_BLOCK,
    functions="function_declaration method_declaration",
    classes="type_spec",
    test_file=r"_test\.go$",
    test_name=r"(Test|Fuzz|Example)(?!Main$)(?![a-z])",
    test_call=r"[FPX]?(It|Specify)",
    suite_call=r"[FPX]?(Describe|Context|When)",
    fail=r"(t|tb|b|\w+\.T)\.(Error|Fatal|Fail)(f|Now)?|(assert|require)\.Fail\w*|panic",
    expected_first=True,
    defines=r"func (\(.*?\) )?",
    opens=r"func ",
    table_start=r"\s*\}\{$",
    function_frame=(f"func {FRAME}() {{", "}"),
    list_frame=("_ = []T{", "};"),
)
_RUST = Language(
    "Rust",
    ".rs",
    "//",
    _C_BLOCK,
    functions="function_item",
    classes="struct_item enum_item trait_item impl_item mod_item",
    test_file=r"(^|/)tests/|(^|/|_)tests?\.rs$",
    inline_tests=r"#\[cfg\((all\()?test\b",
    test_mark=r"#\[(\w+::)*(\w*_test|test|rstest|test_case|quickcheck)\b",
    fail=r"panic|unreachable",
    defines=r"fn ",
    opens=r"\s*(#\[|(pub\S* )?(async )?fn |impl\b|mod )",
    function_frame=(f"fn {FRAME}() {{", "}"),
)
_JAVA = Language(
    "Java",
    ".java",
    "//",
    _C_BLOCK,
    functions="method_declaration constructor_declaration",
    classes="class_declaration interface_declaration enum_declaration record_declaration",
    test_file=_CLASS_TEST,
    test_name=r"test[A-Z_]",
    test_mark=r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|Property)\b",
    hidden_test=r"\b(private|static)\b",
    fail=r"(Assert\w*\.)?fail",
    expected_first=True,
    defines=r"(void|(static|private|protected) [^=(\n]*) ",
    opens=r"\s*(@[A-Z]|(public|private|protected|static|void|class) [^=;]*\{)",
    function_frame=(f"void {FRAME}() {{", "}"),
    list_frame=("f(", ");"),
)

GRAMMARS = {
    "python": _PYTHON,
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": replace(_TYPESCRIPT, suffixes=".tsx"),
    "go": _GO,
    "rust": _RUST,
    "java": _JAVA,
    "kotlin": Language(
        "Kotlin",
        ".kt .kts",
        "//",
        _C_BLOCK,
        "function_declaration",
        "class_declaration object_declaration",
        _CLASS_TEST,
    ),
    "scala": Language(
        "Scala",
        ".scala .sc",
        "//",
        _C_BLOCK,
        "function_definition",
        "class_definition object_definition trait_definition",
        _CLASS_SPEC,
    ),
    "csharp": Language(
        "C#",
        ".cs",
        "//",
        _C_BLOCK,
        "method_declaration constructor_declaration local_function_statement",
        "class_declaration interface_declaration struct_declaration record_declaration",
        _CLASS_TEST,
    ),
    "c": Language("C", ".c", "//", _C_BLOCK, "function_definition", test_file=_SUFFIXED_TEST),
    "cpp": Language(
        "C++",
        ".cc .cpp .cxx .h .hh .hpp .hxx .cu",
        "//",
        _C_BLOCK,
        "function_definition",
        "class_specifier",
        rf"{_SUFFIXED_TEST}|_unittest\.|{_CLASS_TEST}",
    ),
    "ruby": Language(
        "Ruby",
        ".rb .rake gemfile rakefile vagrantfile",
        "#",
        functions="method singleton_method",
        classes="class module",
        test_file=_SUFFIXED_TEST,
    ),
    "php": Language(
        "PHP",
        ".php",
        "// #",
        _C_BLOCK,
        "function_definition method_declaration",
        "class_declaration interface_declaration trait_declaration",
        _CLASS_TEST,
    ),
    "swift": Language(
        "Swift",
        ".swift",
        "//",
        _C_BLOCK,
        "function_declaration init_declaration",
        "class_declaration protocol_declaration",
        _CLASS_TEST,
    ),
    "solidity": Language(
        "Solidity",
        ".sol",
        "//",
        _C_BLOCK,
        "function_definition modifier_definition",
        "contract_declaration",
        r"\.t\.sol$",
    ),
    "lua": Language(
        "Lua", ".lua", "--", "--[[ ]]", "function_declaration", test_file=_SUFFIXED_TEST
    ),
    "bash": Language(
        "shell", ".sh .bash", "#", functions="function_definition", test_file=_SUFFIXED_TEST
    ),
    "dart": Language("Dart", ".dart", "//", _C_BLOCK, test_file=r"_test\.dart$"),
    "elixir": Language("Elixir", ".ex .exs", "#", test_file=r"_test\.exs$"),
    "haskell": Language("Haskell", ".hs", "--", "{- -}", test_file=_CLASS_SPEC),
    "css": Language("CSS", ".css", block_comment=_C_BLOCK, declarative=True),
    "hcl": Language(
        "HCL", ".tf .hcl", "# //", _C_BLOCK, test_file=r"\.tftest\.hcl$", declarative=True
    ),
    "nix": Language("Nix", ".nix", "#", _C_BLOCK, declarative=True),
    "json": Language("JSON", ".json", "//", _C_BLOCK, declarative=True),
    "yaml": Language("YAML", ".yml .yaml", "#", declarative=True),
}
"""The languages that ast-grep parses, by its names for them."""

LANGUAGES = GRAMMARS | {
    "assembly": Language("assembly", ".asm", ";"),
    "astro": Language("Astro", ".astro", "//", _MARKUP_BLOCK),
    "batch": Language("batch", ".bat .cmd", "::"),
    "bats": Language("Bats", ".bats", "#", test_file=r"\.bats$"),
    "clojure": Language("Clojure", ".clj", ";", test_file=_SUFFIXED_TEST),
    "cmake": Language("CMake", ".cmake cmakelists.txt", "#", declarative=True),
    "crystal": Language("Crystal", ".cr", "#", test_file=_SUFFIXED_TEST),
    "cython": Language("Cython", ".pyx", "#"),
    "dockerfile": Language("Dockerfile", "dockerfile containerfile", "#", declarative=True),
    "elm": Language("Elm", ".elm", "--", "{- -}", test_file=_CLASS_TEST),
    "erlang": Language("Erlang", ".erl", "%", test_file=r"_(tests|SUITE)\.erl$"),
    "fortran": Language("Fortran", ".f90", "!", test_file=_SUFFIXED_TEST),
    "fsharp": Language("F#", ".fs", "//", "(* *)", test_file=_CLASS_TEST),
    "gherkin": Language("Gherkin", ".feature", "#", test_file=r"\.feature$"),
    "gradle": Language("Gradle", ".gradle jenkinsfile", "//", _C_BLOCK, declarative=True),
    "groovy": Language("Groovy", ".groovy", "//", _C_BLOCK, test_file=_CLASS_SPEC),
    "html": Language("HTML", ".htm .html .jsp", block_comment=_MARKUP_BLOCK, declarative=True),
    "ini": Language("INI", ".cfg .conf .ini", "# ;", declarative=True),
    "julia": Language("Julia", ".jl", "#", "#= =#", test_file=r"(^|/)runtests\.jl$"),
    "make": Language("Make", ".mk makefile justfile", "#", declarative=True),
    "nim": Language("Nim", ".nim", "#", "#[ ]#", test_file=_SUFFIXED_TEST),
    "notebook": Language("Jupyter", ".ipynb", "#"),
    "objective-c": Language("Objective-C", ".m .mm", "//", _C_BLOCK, test_file=_CLASS_TEST),
    "ocaml": Language("OCaml", ".ml", block_comment="(* *)", test_file=_SUFFIXED_TEST),
    "perl": Language("Perl", ".pl .pm .t", "#", test_file=r"\.t$"),
    "powershell": Language("PowerShell", ".ps1 .psm1", "#", "<# #>", test_file=_CLASS_TEST),
    "properties": Language("Properties", ".properties", "# !", declarative=True),
    "protobuf": Language("Protobuf", ".proto", "//", _C_BLOCK, declarative=True),
    "r": Language("R", ".r", "#", test_file=_SUFFIXED_TEST),
    "robot": Language("Robot", ".robot", "#", test_file=r"\.robot$"),
    "shell": Language("shell", ".fish .zsh", "#"),
    "sql": Language("SQL", ".sql", "--", _C_BLOCK, declarative=True),
    "svelte": Language("Svelte", ".svelte", "//", _MARKUP_BLOCK),
    "tcl": Language("Tcl", ".tcl", "#"),
    "toml": Language("TOML", ".toml", "#", declarative=True),
    "visual-basic": Language("Visual Basic", ".vb .vbs", "'", test_file=_CLASS_TEST),
    "vue": Language("Vue", ".vue", "//", _MARKUP_BLOCK),
    "xml": Language("XML", ".xml", block_comment=_MARKUP_BLOCK, declarative=True),
    "zig": Language("Zig", ".zig", "//", test_file=_SUFFIXED_TEST),
}
UNKNOWN = Language("", "", declarative=True)
_KEYS = {word: key for key, row in LANGUAGES.items() for word in row.suffixes.split()}


def lookup(path: str) -> Language:
    """The file's row of the table, or `UNKNOWN`."""
    return LANGUAGES.get(_key_of(path), UNKNOWN)


def language_of(path: str) -> str | None:
    """ast-grep's name for the file's language, if it has a grammar for it."""
    key = _key_of(path)
    return key if key in GRAMMARS else None


def is_code(path: str) -> bool:
    """Whether the name says that some program will run the file's text or act on it."""
    return lookup(path) is not UNKNOWN


@lru_cache(maxsize=4096)  # asked about each line of a change
def _key_of(path: str) -> str:
    name = path.rpartition("/")[2].lower()
    _, dot, suffix = name.rpartition(".")
    return _KEYS.get(name) or _KEYS.get(dot + suffix, "")
