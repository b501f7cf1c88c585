"""The styles that can be named: a model's own, those learned here, and any style file."""

from dataclasses import replace
from pathlib import Path

from core.errors import InputError, unknown
from core.files import home
from core.model.manifest import Manifest, Style
from core.names import clean_name, folded
from core.styles.learned import LearnedStyle, load_style

AnyStyle = Style | LearnedStyle


def style_path(name: str) -> Path:
    return home() / "styles" / f"{clean_name(name)}.json"


def learned_paths() -> dict[str, Path]:
    """By name. There, a style goes by the name of its file."""
    return {folded(path.stem): path for path in sorted(home().glob("styles/[!.]*.json"))}


def style_file(name: str | Path) -> Path | None:
    """The file that a style is read from, if it is not one of a model's own."""
    is_path = str(name).lower().endswith(".json")
    return Path(name) if is_path else learned_paths().get(folded(str(name)))


def find_style(name: str | Path | None, manifest: Manifest) -> AnyStyle | None:
    """Raises InputError, with the nearest name, if there is no such style."""
    if name is None:
        return None
    if str(name).lower().endswith(".json"):
        return load_style(Path(name))
    wanted, learned = folded(str(name)), learned_paths()
    styles = {style.name.lower(): style for style in manifest.styles}
    if wanted in styles:
        return styles[wanted]
    if wanted in learned:
        return replace(load_style(learned[wanted]), name=wanted)
    names = [*styles, *learned]
    raise InputError(f"{unknown('style', str(name), names)}. The styles are {', '.join(names)}")


def all_styles(manifest: Manifest) -> tuple[list[AnyStyle], list[InputError]]:
    """Those that can be used, and what is wrong with each file that cannot."""
    styles, faults = [], []
    for name in dict.fromkeys([*(style.name for style in manifest.styles), *learned_paths()]):
        try:
            styles.append(find_style(name, manifest))
        except InputError as fault:
            faults.append(fault)
    return list(filter(None, styles)), faults
