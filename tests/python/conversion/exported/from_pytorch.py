"""Writes the PyTorch exports in this folder: small networks with random weights."""

from pathlib import Path

import torch
from torch import nn


class Cnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(2, 6, (5, 3), (2, 1), (2, 1)), nn.BatchNorm2d(6), nn.ReLU(), nn.MaxPool2d(2)
        )
        self.depthwise = nn.Sequential(nn.Conv2d(6, 6, 3, 1, 2, 2, groups=6), nn.ReLU6())
        self.grouped = nn.Sequential(nn.Conv2d(6, 4, 1, groups=2), nn.Hardswish())
        self.head = nn.Sequential(
            nn.AvgPool2d(3, 1, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(10, 5)
        )

    def forward(self, x):
        x = self.stem(x)
        x = x + self.depthwise(x)
        return self.head(torch.cat([x, self.grouped(x)], 1)).softmax(1)


class Recurrent(nn.Module):
    def __init__(self, cell, **settings):
        super().__init__()
        self.cell = cell(5, 7, batch_first=True, **settings)
        self.head = nn.Linear(14 if self.cell.bidirectional else 7, 3)

    def forward(self, x):
        return self.head(self.cell(x)[0][:, -1])


class ConvLstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolutions = nn.Sequential(
            *(nn.Conv1d(3, 8, 5, padding="same"), nn.LeakyReLU(), nn.MaxPool1d(2, ceil_mode=True)),
            *(nn.BatchNorm1d(8), nn.Conv1d(8, 6, 3, 2), nn.GELU()),
        )
        self.cell = nn.LSTM(6, 4)
        self.head = nn.Sequential(nn.Linear(4, 3), nn.LogSoftmax(1))

    def forward(self, x):
        _, (hidden, _) = self.cell(self.convolutions(x).permute(2, 0, 1))
        return self.head(hidden[-1])


torch.manual_seed(0)
NETWORKS = {
    "cnn": (Cnn(), (2, 17, 12)),
    "lstm": (Recurrent(nn.LSTM, num_layers=2), (9, 5)),
    "gru": (Recurrent(nn.GRU), (9, 5)),
    "bigru": (Recurrent(nn.GRU, bidirectional=True), (9, 5)),
    "conv_lstm": (ConvLstm(), (3, 21)),
}
for name, (network, shape) in NETWORKS.items():
    network(3 * torch.randn(32, *shape) + 1)  # so that batch normalisation has statistics
    example = (torch.randn(1, *shape),)
    path = Path(__file__).with_name(f"pytorch_{name}")
    batched = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
    torch.onnx.export(network.eval(), example, f"{path}_script.onnx", dynamo=False, **batched)
    program = torch.onnx.export(network, example, dynamo=True)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.save(f"{path}_dynamo.onnx", external_data=False)
