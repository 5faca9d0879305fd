"""Reading users' recordings and data sets."""

from msense.data.dataset import Dataset, load_dataset
from msense.data.signal import Signal, read_signal

__all__ = ["Dataset", "Signal", "load_dataset", "read_signal"]
