"""Jinja templates, which live in a `templates` folder beside the code that fills them."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, select_autoescape


def templates(*packages: str) -> Environment:
    """The packages' templates, and the shared `base.css`. HTML is escaped by default."""
    return Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "moot")]),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
