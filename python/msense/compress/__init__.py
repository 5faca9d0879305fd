"""Making a model smaller and faster: one method at a time, or by a search to a budget."""

from msense.compress.distillation import distill
from msense.compress.methods import (
    binarize,
    cluster,
    factorize,
    hash_weights,
    huffman,
    prune,
    quantize,
    retrain,
    stack_filters,
)
from msense.compress.search import BudgetError, ShrunkModel, shrink

__all__ = [
    "BudgetError",
    "ShrunkModel",
    "binarize",
    "cluster",
    "distill",
    "factorize",
    "hash_weights",
    "huffman",
    "prune",
    "quantize",
    "retrain",
    "shrink",
    "stack_filters",
]
