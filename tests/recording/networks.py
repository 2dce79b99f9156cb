"""Small networks as people write them, and data for them."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from tests.recording.digits import DIGIT_LABELS, DIGITS

IMAGES = torch.tensor(DIGITS / 16, dtype=torch.float32).reshape(-1, 1, 8, 8)
LABELS = torch.tensor(DIGIT_LABELS)

_random = np.random.default_rng(0)
LENGTHS = torch.tensor(_random.integers(3, 10, 300))
MASK = torch.arange(9) < LENGTHS[:, None]
# The label shows in the first token. 0 pads.
TOKENS = torch.tensor(np.c_[DIGIT_LABELS + 1, _random.integers(1, 20, (300, 8))]) * MASK


def trained(make, *inputs, labels=LABELS, loss=functional.cross_entropy, scores=lambda z: z):
    """A model that is right on some rows only, left in training mode."""
    torch.manual_seed(0)
    model = make()
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(8):
        optimizer.zero_grad()
        loss(scores(model(*inputs)), labels).backward()
        optimizer.step()
    return model


def evaluated(model, *args, **kwargs):
    with torch.no_grad():
        return model.eval()(*args, **kwargs)


def sequential():
    return nn.Sequential(
        nn.Flatten(),
        *(nn.Linear(64, 32), nn.BatchNorm1d(32), nn.LeakyReLU(0.2, inplace=True), nn.Dropout(0.5)),
        *(nn.Linear(32, 16), nn.GELU()),
        nn.Linear(16, 10),
    )


class Functional(nn.Module):
    def __init__(self):
        super().__init__()
        # Not in the order that they run.
        self.fc, self.conv2 = nn.Linear(8 * 4 * 4, 10), nn.Conv2d(4, 8, 3, padding=1)
        self.conv1 = nn.Conv2d(1, 4, 3, padding=1)

    def forward(self, x):
        x = torch.relu(self.conv1(x))
        x = functional.max_pool2d(self.conv2(x).relu(), 2)
        return functional.log_softmax(self.fc(x.view(x.size(0), -1)), dim=1)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.conv2 = (nn.Conv2d(4, 4, 3, padding=1) for _ in range(2))
        self.norm, self.relu = nn.BatchNorm2d(4), nn.ReLU(inplace=True)

    def forward(self, x):
        out = self.conv2(self.relu(self.norm(self.conv1(x))))
        out += x
        return self.relu(out)


class Residual(nn.Module):
    def __init__(self, depth=2):
        super().__init__()
        self.stem, self.head = nn.Conv2d(1, 4, 3, padding=1), nn.Linear(256, 10)
        self.blocks = nn.Sequential(*(Block() for _ in range(depth)))

    def forward(self, x):
        return self.head(self.blocks(self.stem(x)).flatten(1))


class Reused(nn.Module):
    def __init__(self):
        super().__init__()
        self.step, self.tanh, self.output = nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 10)

    def forward(self, x):
        x = x.flatten(1)
        for _ in range(3):
            x = self.tanh(self.step(x))
        return self.output(x).squeeze()


class Recurrent(nn.Module):
    """Reads a picture line by line, and returns its scores and its state."""

    def __init__(self, batch_first=True):
        super().__init__()
        self.lstm, self.head = nn.LSTM(8, 16, batch_first=batch_first), nn.Linear(16, 10)

    def forward(self, x):
        _, (state, _) = self.lstm(x)
        return self.head(state[-1]), state


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(20, 16), nn.Linear(16, 10)
        layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)

    def forward(self, input_ids, attention_mask):
        x = self.encoder(self.embedding(input_ids), src_key_padding_mask=attention_mask == 0)
        return {"features": x, "logits": self.head(x[:, 0])}
