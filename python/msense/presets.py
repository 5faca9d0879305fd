"""Networks from the literature, as lists of layers. The estimator adds the output layer."""

from msense.layers import (
    LSTM,
    AveragePool,
    BatchNorm,
    Conv1D,
    Conv2D,
    Dense,
    Dropout,
    GlobalAveragePool,
    Layer,
    MaxPool,
    Slices,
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


def omad_cnn(filters: int = 32) -> list[Layer]:
    """OMAD's two convolutions of size 3 and two dense layers. The paper gives no widths."""
    return [Conv1D(filters, 3), MaxPool(4), Conv1D(filters, 3), MaxPool(4), Dropout(0.4), Dense(64)]


def omad_mlp() -> list[Layer]:
    """OMAD's seven dense layers with a dropout of 0.4. The paper gives no widths."""
    return [
        layer for units in (256, 128, 128, 64, 64, 32) for layer in (Dense(units), Dropout(0.4))
    ]


def sdnn(slices: int = 10, filters: int = 32, units: int = 64) -> list[Layer]:
    """OpenSense's sDNN: convolutions within each slice of a window, then LSTMs across the slices.

    A slice needs at least 2 samples. The slides give no sizes.
    """
    return [
        Slices(slices),
        *(Conv2D(filters, (1, 5), "linear"), BatchNorm()),
        *(Conv2D(filters, (1, 3), "linear"), BatchNorm(), AveragePool((1, 2)), Dropout(0.2)),
        *(LSTM(units, all_steps=True), Dropout(0.2), LSTM(units), Dropout(0.2)),
    ]
