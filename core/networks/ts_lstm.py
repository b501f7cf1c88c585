"""The paper's iTS-LSTM, and the two networks that it is compared with.

Each maps (windows, 24 frames, features) to logits.
"""

import torch
from torch import Tensor, nn

from core.analysis.gestures.features import WINDOW

# The paper's table of the seven cells is not in our copy. These are model-chosen, after TS-LSTM's:
# the frames over which motion is taken (0 for the pose itself), and the length of a sliding window.
_CELLS = (1, 4), (1, 8), (1, 23), (5, 6), (5, 19), (10, 14), (0, 12)
_GROUPS = (0,), (1, 3), (2, 4, 5), (6,)  # short, middle and long terms, and pose
_HIDDEN, _DROPOUT = 48, 0.2


class _Cell(nn.Module):
    """An LSTM that runs over consecutive windows, which do not overlap."""

    def __init__(self, features: int, lag: int, length: int) -> None:
        super().__init__()
        self._lag, self._length, self._count = lag, length, (WINDOW - lag) // length
        self.width = self._count * _HIDDEN
        self.lstm = nn.LSTM(features * (2 if lag else 1), _HIDDEN, batch_first=True)

    def forward(self, frames: Tensor) -> Tensor:
        if lag := self._lag:  # with the pose, since a move means little without its place
            motion = (frames[:, lag:] - frames[:, :-lag]) * (4 / lag**0.5)
            frames = torch.cat([motion, frames[:, lag:]], -1)
        windows = frames[:, -self._count * self._length :].reshape(
            -1, self._length, frames.shape[-1]
        )
        pooled: Tensor = self.lstm(windows)[0].mean(1)
        return pooled.reshape(len(frames), -1)


class IntensiveTSLSTM(nn.Module):
    """The iTS-LSTM: seven sliding LSTMs whose outputs feed one dense classifier."""

    def __init__(self, features: int, n_classes: int) -> None:
        super().__init__()
        cells = [_Cell(features, *each) for each in _CELLS]
        self.cells, width = nn.ModuleList(cells), sum(cell.width for cell in cells)
        self.head = nn.Sequential(
            nn.BatchNorm1d(width),
            nn.Dropout(_DROPOUT),
            *(nn.Linear(width, 72), nn.GELU(), nn.Linear(72, 18), nn.Linear(18, n_classes)),
        )

    def forward(self, frames: Tensor) -> Tensor:
        logits: Tensor = self.head(torch.cat([cell(frames) for cell in self.cells], 1))
        return logits


class TSLSTM(nn.Module):
    """The TS-LSTM baseline: the same cells, in groups that each have their own softmax."""

    def __init__(self, features: int, n_classes: int) -> None:
        super().__init__()
        cells = [_Cell(features, *each) for each in _CELLS]
        widths = (sum(cells[n].width for n in group) for group in _GROUPS)
        self.cells, self.heads = (
            nn.ModuleList(cells),
            nn.ModuleList(_head(w, n_classes) for w in widths),
        )

    def forward(self, frames: Tensor) -> Tensor:
        outputs = [cell(frames) for cell in self.cells]
        groups = (torch.cat([outputs[n] for n in group], 1) for group in _GROUPS)
        each = [head(group).log_softmax(1) for head, group in zip(self.heads, groups, strict=True)]
        return torch.stack(each).logsumexp(0)


class PlainLSTM(nn.Module):
    """The baseline with a single LSTM over the whole window."""

    def __init__(self, features: int, n_classes: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, 128, batch_first=True)
        self.head = _head(128, n_classes)

    def forward(self, frames: Tensor) -> Tensor:
        logits: Tensor = self.head(self.lstm(frames)[0].mean(1))
        return logits


def _head(width: int, n_classes: int) -> nn.Module:
    return nn.Sequential(nn.BatchNorm1d(width), nn.Dropout(_DROPOUT), nn.Linear(width, n_classes))
