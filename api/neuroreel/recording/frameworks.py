"""Which framework a model belongs to. Only that one is imported."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Inputs, is_instance
from neuroreel.recording.network import Network

# Makes a network from some sample rows and the user's `layers`.
Reader = Callable[[Inputs, Sequence[Any] | None], Network]


@contextmanager
def opened(model: Any) -> Iterator[tuple[Reader, range]]:
    """Make a model ready to be read, and leave it afterwards as it was.

    The range says how many arguments it may take by position.
    """
    if is_instance(model, "torch.nn", "Module"):
        from neuroreel.recording import torch_network

        model = torch_network.unwrapped(model)
        with torch_network.evaluating(model):
            yield partial(torch_network.TorchNetwork, model), torch_network.argument_counts(model)
    elif is_instance(model, "sklearn.base", "BaseEstimator"):
        from neuroreel.recording.sklearn_network import SklearnNetwork

        yield partial(SklearnNetwork, model), range(1, 2)
    elif isinstance(model, str | os.PathLike | bytes) or is_instance(model, "onnx", "ModelProto"):
        try:
            from neuroreel.recording import onnx_network
        except ModuleNotFoundError as error:
            message = "Reading an ONNX file needs two packages: pip install onnx onnxruntime"
            raise RecordingError(message) from error

        graph = onnx_network.load(model)
        count = len(onnx_network.graph_inputs(graph))
        yield partial(onnx_network.OnnxNetwork, graph), range(count, count + 1)
    else:
        raise RecordingError(
            f"This {type(model).__name__} cannot be recorded. Give a torch.nn.Module, a "
            "scikit-learn MLP or Pipeline, or the path of an ONNX file. For any other network, "
            "save its layers with np.savez and run layers.render."
        )
