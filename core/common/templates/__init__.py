"""HTML from templates, which escape everything: a name or a note is only ever text."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def renderer(
    package: str, filters: Mapping[str, Callable[..., Any]], **constants: Any
) -> Callable[..., str]:
    """A function from the name of one of a package's templates, and its values, to HTML."""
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
