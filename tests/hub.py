"""Tests that need a download are skipped where there is no network, and only there."""

import pytest
from huggingface_hub import hf_hub_download


def from_hub(model, file):
    try:
        return hf_hub_download(model, file)
    except OSError:
        pytest.skip("the Hugging Face hub is out of reach")
