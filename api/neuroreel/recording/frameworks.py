"""Which framework a model belongs to. Only that one is imported."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Inputs, is_instance
from neuroreel.recording.network import Network


@dataclass(frozen=True)
class OpenModel:
    arguments: range  # How many it may take by position.
    network: Callable[[Inputs, Sequence[Any] | None], Network]  # From sample rows and `layers`.


@contextmanager
def opened(model: Any) -> Iterator[OpenModel]:
    """Make a model ready to be read, and leave it afterwards as it was."""
    if is_instance(model, "torch.nn", "Module"):
        from neuroreel.recording import torch_network

        model = torch_network.unwrapped(model)
        with torch_network.evaluating(model):
            arguments = torch_network.argument_counts(model)
            yield OpenModel(arguments, partial(torch_network.TorchNetwork, model))
    elif is_instance(model, "sklearn.base", "BaseEstimator"):
        from neuroreel.recording.sklearn_network import SklearnNetwork

        yield OpenModel(range(1, 2), partial(SklearnNetwork, model))
    elif isinstance(model, str | os.PathLike | bytes) or is_instance(model, "onnx", "ModelProto"):
        try:
            from neuroreel.recording import onnx_network
        except ModuleNotFoundError as error:
            message = "Reading an ONNX file needs two packages: pip install onnx onnxruntime"
            raise RecordingError(message) from error

        graph = onnx_network.load(model)
        count = len(onnx_network.graph_inputs(graph))
        yield OpenModel(range(count, count + 1), partial(onnx_network.OnnxNetwork, graph))
    else:
        raise RecordingError(
            f"This {type(model).__name__} cannot be recorded. Give a torch.nn.Module, a "
            "scikit-learn MLP or Pipeline, or the path of an ONNX file. For any other network, "
            "save its layers with np.savez and run layers.render."
        )
