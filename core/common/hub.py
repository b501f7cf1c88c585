"""Downloading weights from the Hugging Face hub."""

from pathlib import Path

_LONGEST_WAIT_S = 86400


def limit_hub_timeout() -> None:
    """Cap HF_HUB_ETAG_TIMEOUT at a day. Some hosts set years, which overflows the client's wait."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_S)


def download_weights(model: str, revision: str | None = None) -> Path:
    """Return a model's safetensors file. Given a commit, a cached one needs no network."""
    from huggingface_hub import hf_hub_download

    limit_hub_timeout()
    return Path(hf_hub_download(model, "model.safetensors", revision=revision))
