"""Telling users how to install the optional packages that a feature needs."""

import sys
from importlib.util import find_spec

from core.common.errors import Error

_TRAINING_MODULES = "torch", "accelerate", "onnxscript"


def install_command(extra: str) -> str:
    """Return the shell command that adds `extra` to this very environment."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'{python} -m pip install "vtrans4style[{extra}]"'


def require_training(purpose: str) -> None:
    """Raise Error, saying that `purpose` needs it, unless the `train` extra is installed."""
    if not all(map(find_spec, _TRAINING_MODULES)):
        raise Error(f"{purpose} needs PyTorch. Install it with: {install_command('train')}")
