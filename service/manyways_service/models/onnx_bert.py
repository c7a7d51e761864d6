"""A BERT encoder on ONNX Runtime, which on a CPU is faster than torch.

The graph is written straight from the weights, with the runtime's fused operators. Exporting it from torch
would add many seconds to each start, and few models publish a file of their own.
"""

from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_FUSED = "com.microsoft"
# Without VNNI, x86 adds pairs of products in 16 bits, which weights of a full 8 would overflow.
_LARGEST_WEIGHT = 63


class OnnxBert:
    """Each call runs on its caller's thread alone: several at once beat one that is split over the cores."""

    def __init__(self, bert: Any, int8: bool) -> None:
        config = bert.config
        if config.model_type != "bert" or config.hidden_act != "gelu" or config.is_decoder:
            raise ValueError("not a plain BERT")
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # It would fuse each sum with its normalisation, into an operator that takes three times as long.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # It would keep a plan for each shape that it meets.
        self._session = onnxruntime.InferenceSession(
            _Graph(bert, int8).serialised(), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, ids: NDArray[np.int32], lengths: NDArray[np.int32]) -> NDArray[np.float32]:
        """The last layer's states, as [row, token, width]. Rows are padded on the right."""
        (states,) = self._session.run(None, {"ids": ids, "types": np.zeros_like(ids), "lengths": lengths})
        return np.asarray(states)


class _Graph:
    def __init__(self, bert: Any, int8: bool) -> None:
        self._int8 = int8
        self._config = bert.config
        self._nodes: list[Any] = []
        self._weights: list[TensorProto] = []
        tables = bert.embeddings
        self._states = self._add(
            "EmbedLayerNormalization",
            *("ids", "types", tables.word_embeddings.weight, tables.position_embeddings.weight),
            *(tables.token_type_embeddings.weight, tables.LayerNorm.weight, tables.LayerNorm.bias),
            epsilon=self._config.layer_norm_eps,
        )
        self._nodes[-1].output.append("unused_mask")  # The operator must have this second output.
        for layer in bert.encoder.layer:
            self._add_layer(layer)

    def serialised(self) -> bytes:
        shapes = {"ids": ["rows", "tokens"], "types": ["rows", "tokens"], "lengths": ["rows"]}
        graph = helper.make_graph(
            self._nodes,
            "bert",
            [helper.make_tensor_value_info(name, TensorProto.INT32, shape) for name, shape in shapes.items()],
            [helper.make_tensor_value_info(self._states, TensorProto.FLOAT, None)],
            self._weights,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _add_layer(self, layer: Any) -> None:
        own = layer.attention.self
        parts = (own.query, own.key, own.value)
        weight, bias = (
            np.concatenate([_array(getattr(p, name)) for p in parts]) for name in ("weight", "bias")
        )
        heads = self._config.num_attention_heads
        if self._int8:
            codes, scale, zero = (f"{name}{len(self._nodes)}" for name in ("codes", "scale", "zero"))
            self._nodes.append(
                helper.make_node("DynamicQuantizeLinear", [self._states], [codes, scale, zero])
            )
            matrix, scales = _quantised(weight)
            context = self._add(
                "QAttention", codes, matrix, bias, scale, scales, "lengths", zero, num_heads=heads
            )
        else:
            context = self._add("Attention", self._states, weight.T, bias, "lengths", num_heads=heads)
        self._add_to_states(context, layer.attention.output)
        inner = layer.intermediate.dense
        self._add_to_states(self._add("BiasGelu", self._times(self._states, inner), inner.bias), layer.output)

    def _add_to_states(self, values: str, block: Any) -> None:
        total = self._add("Add", self._times(values, block.dense), block.dense.bias, domain="")
        total = self._add("Add", total, self._states, domain="")
        norm = block.LayerNorm
        self._states = self._add(
            "LayerNormalization", total, norm.weight, norm.bias, domain="", epsilon=norm.eps
        )

    def _times(self, values: str, linear: Any) -> str:
        if self._int8:
            return self._add("DynamicQuantizeMatMul", values, *_quantised(_array(linear.weight)))
        return self._add("MatMul", values, _array(linear.weight).T, domain="")

    def _add(self, operator: str, *inputs: Any, domain: str = _FUSED, **attributes: Any) -> str:
        """Each input is an earlier result's name, or weights."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        result = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def _constant(self, values: Any) -> str:
        self._weights.append(numpy_helper.from_array(_array(values), f"weights{len(self._weights)}"))
        return self._weights[-1].name


def _array(values: Any) -> NDArray[Any]:
    return values if isinstance(values, np.ndarray) else np.asarray(values.detach().numpy())


def _quantised(weight: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """As [input, output], with a scale for each output."""
    scales = np.maximum(np.abs(weight).max(axis=1), np.float32(1e-12)) / np.float32(_LARGEST_WEIGHT)
    return np.round(weight.T / scales).astype(np.int8), scales
