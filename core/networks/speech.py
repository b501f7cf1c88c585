"""The voice activity detector: a small convolutional network on a log-mel spectrogram."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, relu

from core.analysis.speech import BANDS, FRAMES_PER_STEP

_MEAN_FRAMES = 51  # about a second
_CHANNELS = 12, 24, 24
_WIDTH = 48
_DILATIONS = 1, 2, 4, 8, 4  # in steps


class SpeechDetector(nn.Module):
    """2D convolutions that find harmonics and formants, then dilated ones that follow syllables."""

    def __init__(self) -> None:
        super().__init__()
        first, second, third = _CHANNELS
        self.spectral = nn.Sequential(
            _conv2d(2, first, (FRAMES_PER_STEP + 2, 5), (FRAMES_PER_STEP, 2)),
            _conv2d(first, second, (3, 3), (1, 2)),
            _conv2d(second, third, (3, 3), (1, 2)),
        )
        self.project = _conv1d(third * BANDS // 8, _WIDTH, 1, 1)
        self.temporal = nn.ModuleList(_conv1d(_WIDTH, _WIDTH, 3, each) for each in _DILATIONS)
        self.head = nn.Conv1d(_WIDTH, 1, 1)

    def forward(self, log_mel: Tensor) -> Tensor:
        """Map (batch, frames, BANDS) in bels to the logits of speech, (batch, steps)."""
        # Both inputs are relative to the sound nearby, so the recording level does not matter.
        band_mean = avg_pool1d(
            log_mel.mT, _MEAN_FRAMES, 1, _MEAN_FRAMES // 2, count_include_pad=False
        ).mT
        inputs = torch.stack([log_mel - band_mean, log_mel - band_mean.mean(2, keepdim=True)], 3)
        hidden = self.spectral(inputs.permute(0, 3, 1, 2))  # channels last is faster on a CPU
        hidden = relu(self.project(hidden.transpose(2, 3).flatten(1, 2)))
        for layer in self.temporal:
            hidden = relu(hidden + layer(hidden))
        logits: Tensor = self.head(hidden)[:, 0]
        return logits


def _conv2d(
    inputs: int, outputs: int, kernel: tuple[int, int], stride: tuple[int, int]
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (1, kernel[1] // 2), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _conv1d(inputs: int, outputs: int, kernel: int, dilation: int) -> nn.Module:
    convolution = nn.Conv1d(
        inputs, outputs, kernel, 1, kernel // 2 * dilation, dilation, bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs))
