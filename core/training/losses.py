"""The papers' training losses."""

from torch import Tensor
from torch.nn.functional import cross_entropy, normalize, one_hot

NO_LABEL = -1
MARGIN = 0.5
_RETRIEVAL_MARGIN = 0.3


def multitask_loss(
    class_logits: Tensor,
    style_logits: Tensor,
    classes: Tensor,
    styles: Tensor,
    batch_styles: Tensor | None = None,
) -> Tensor:
    """Return the sum of the class and style cross-entropies (Eq. 13).

    Only rows with a style label train the style head. With none, that term is 0. If the rows are a
    part of a batch whose labels are `batch_styles`, the result is their share of its loss.
    """
    whole = styles if batch_styles is None else batch_styles
    style_sum = cross_entropy(style_logits, styles, ignore_index=NO_LABEL, reduction="sum")
    labelled = (whole != NO_LABEL).sum().clamp(min=1)
    return cross_entropy(class_logits, classes) * (len(styles) / len(whole)) + style_sum / labelled


def triplet_loss(decoded: Tensor, classes: Tensor, embeddings: Tensor) -> Tensor:
    """Return the triplet margin loss of (joins, embedding) outputs (Eq. 2 and 3).

    The sign of Eq. 3 is reversed: as printed, it pushes the true class away.
    """
    similarity = normalize(decoded, dim=-1) @ embeddings.T
    shortfall = (similarity - similarity.gather(1, classes[:, None]) + MARGIN).relu()
    negatives = 1 - one_hot(classes, len(embeddings))
    return (shortfall * negatives).sum(1).mean() / (len(embeddings) - 1)


def retrieval_loss(scores: Tensor, classes: Tensor) -> Tensor:
    """Return AutoTransition's loss on (joins, classes) scores, averaged over violating triplets."""
    shortfall = (scores - scores.gather(1, classes[:, None]) + _RETRIEVAL_MARGIN).relu()
    shortfall = shortfall * (1 - one_hot(classes, scores.shape[1]))
    return shortfall.sum() / (shortfall > 0).sum().clamp(min=1)
