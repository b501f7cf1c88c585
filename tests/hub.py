"""Tests that need a download are skipped where there is no network, and only there."""

import pytest

from core.common.hub import download_weights


def from_hub(model):
    try:
        return download_weights(model)
    except OSError:
        pytest.skip("the Hugging Face hub is out of reach")
