"""Jinja HTML templates with autoescaping, so that names and notes are never read as markup."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def renderer(
    package: str, filters: Mapping[str, Callable[..., Any]], **constants: Any
) -> Callable[..., str]:
    """Return a function that renders one of a package's templates, given its name and values."""
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(filters)
    environment.globals.update(constants)

    def html(template: str, /, **values: Any) -> str:
        return environment.get_template(f"{template}.html").render(values)

    return html
