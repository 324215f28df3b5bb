"""Writers of an audit's report, one module for each format."""

from importlib import import_module
from typing import TYPE_CHECKING

from moot.audit.report import Report

if TYPE_CHECKING:
    from rich.console import RenderableType

FORMATS = ("terminal", "json", "markdown", "sarif", "html")


def render(report: Report, format: str) -> "RenderableType":
    """A string, except for the terminal."""
    content: RenderableType = import_module(f"{__name__}.{format}").render(report)
    return content
