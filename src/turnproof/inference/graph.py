"""A small builder of ONNX graphs whose weights stay in NumPy arrays."""

from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import DTypeLike
from onnx import TensorProto, helper, numpy_helper

from turnproof.inference.weights import Array

_INLINE_SIZE = 64  # shape inference reads small constants from the graph itself
_RUNTIME_OPERATORS = {"FusedMatMul", "Gelu", "MatMulIntegerToFloat"}


class Graph:
    """Values are names. Wherever one is expected, an array or a list of integers may stand instead."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: dict[str, Array] = {}

    def input(self, name: str, dtype: DTypeLike, rank: int) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def __call__(self, operator: str, *inputs: str | Array | list[int], **attributes: Any) -> str:
        """Add an operator and return its output."""
        output = f"{operator}_{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Array | list[int]) -> str:
        name = f"constant_{len(self._constants)}"
        dtype = np.int64 if isinstance(value, list) else np.float32 if value.dtype.kind == "f" else None
        self._constants[name] = np.asarray(value, dtype, order="C")
        return name

    def compile(self, *outputs: str) -> onnxruntime.InferenceSession:
        """Return a session that computes on the calling thread, so that no thread spins or waits."""
        large = {name: array for name, array in self._constants.items() if array.size > _INLINE_SIZE}
        initializers = [
            _placeholder(name, array) if name in large else numpy_helper.from_array(array, name)
            for name, array in self._constants.items()
        ]
        results = [helper.make_empty_tensor_value_info(output) for output in outputs]
        model = helper.make_model(
            helper.make_graph(self._nodes, "encoder", self._inputs, results, initializers),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would plan memory anew for each length of text
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in large.values()]
        options.add_external_initializers(list(large), values)
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def _placeholder(name: str, array: Array) -> TensorProto:
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor = TensorProto(name=name, data_type=kind, dims=array.shape, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value=name)
    return tensor
