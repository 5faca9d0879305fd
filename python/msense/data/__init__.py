"""Reading users' recordings and data sets."""

from msense.data.dataset import Dataset
from msense.data.loading import load_dataset
from msense.data.reading import read_pieces, read_signal
from msense.data.signal import Signal

__all__ = ["Dataset", "Signal", "load_dataset", "read_pieces", "read_signal"]
