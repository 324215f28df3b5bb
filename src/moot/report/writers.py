"""The formats of a review. Each is a module with `render(report)`, loaded when asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moot.report.layout import Page
    from moot.report.model import Report

FORMATS = {
    "terminal": "terminal",
    "json": "json",
    "markdown": "markdown",
    "sarif": "sarif",
    "html": "html",
    "github": "annotations",
    "gitlab": "code_quality",
}


def render(report: "Report", format_name: str) -> "str | Page":
    content: str | Page = import_module(f"moot.report.{FORMATS[format_name]}").render(report)
    return content
