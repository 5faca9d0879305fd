"""Ready-made networks, as lists of layers. The estimator adds the output layer."""

from msense.layers import (
    GRU,
    LSTM,
    BatchNorm,
    Concatenate,
    Conv1D,
    Conv2D,
    Dense,
    Dropout,
    GlobalAveragePool,
    GlobalMaxPool,
    Layer,
    MaxPool,
    Reshape,
)


def deep_kws() -> list[Layer]:
    """Chen, Parada and Heigold (2014). Theirs takes 41 frames of 40 log-mel bands."""
    return [Dense(128), Dense(128), Dense(128)]


def ds_cnn(filters: int = 64, blocks: int = 4) -> list[Layer]:
    """The depthwise-separable keyword network of MLPerf Tiny, which takes 49 frames of 10 MFCCs."""
    block: list[Layer] = [
        Conv2D(None, 3, "linear"),
        BatchNorm(),
        Conv2D(filters, 1, "linear"),
        BatchNorm(),
    ]
    return [
        Conv2D(filters, (10, 4), "linear", stride=2),
        BatchNorm(),
        Dropout(0.1),
        *block * blocks,
        GlobalAveragePool(),
        Dropout(0.2),
    ]


def omad_cnn(filters: int = 32, units: int = 64) -> list[Layer]:
    """OMAD's two convolutions of size 3 and two dense layers. The paper gives no widths."""
    return [
        Conv1D(filters, 3),
        MaxPool(4),
        Conv1D(filters, 3),
        MaxPool(4),
        Dropout(0.4),
        Dense(units),
    ]


def omad_mlp() -> list[Layer]:
    """OMAD's seven dense layers with a dropout of 0.4. The paper gives no widths."""
    return [
        layer for units in (256, 128, 128, 64, 64, 32) for layer in (Dense(units), Dropout(0.4))
    ]


def sdnn(channels: int, filters: int = 32, units: int = 64) -> list[Layer]:
    """OpenSense's sDNN: convolutions within each slice of a window, then an LSTM across the slices.

    It takes the `SliceSpectra` of a signal with that many channels. The slides give no sizes.
    """
    return [
        Reshape((None, -1, channels)),
        *(Conv2D(filters, (1, 3), "linear"), BatchNorm()),
        *(Conv2D(filters, (1, 3), "linear", stride=(1, 2)), BatchNorm(), Dropout(0.2)),
        *(LSTM(units, all_steps=True), GlobalAveragePool(), Dropout(0.2)),
    ]


def motion_cnn() -> list[Layer]:
    """Four convolutions that span about 100 samples of motion, then each filter's mean and peak."""
    return [
        *(Conv1D(32, 5, "linear", stride=2), BatchNorm()),
        *(Conv1D(48, 5, "linear"), BatchNorm(), MaxPool(2)),
        *(Conv1D(64, 3, "linear", dilation=2), BatchNorm(), MaxPool(2)),
        *(Conv1D(96, 5, "linear", dilation=2), BatchNorm()),
        *(Concatenate([[GlobalAveragePool()], [GlobalMaxPool()]]), Dropout(0.3)),
    ]


def crnn(units: int = 64) -> list[Layer]:
    """Three convolutions over log-mel bands, then a GRU: for short sounds such as words."""
    return [
        *(Conv2D(16, 3, "linear"), BatchNorm(), MaxPool()),
        *(Conv2D(32, 3, "linear"), BatchNorm(), MaxPool()),
        *(Conv2D(64, 3, "linear"), BatchNorm(), Dropout(0.2)),
        *(GRU(units, all_steps=True), GlobalMaxPool(), Dropout(0.3)),
    ]
