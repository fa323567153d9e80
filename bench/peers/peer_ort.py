"""ONNX Runtime as a worker: each request becomes a small graph, bound to the arena.

It takes dense tensors only. A permuted one goes through a Transpose node, which its
optimiser is free to move or remove. Const inputs become initialisers, so it prepacks them.
"""

import functools
import os
from typing import Any

import numpy as np
import onnxruntime as ort
from onnx import helper, numpy_helper

from wire import Call, Prepared, Unsupported, View, serve

PLAIN = {
    "abs": "Abs", "add": "Add", "cos": "Cos", "div": "Div", "erf": "Erf", "exp": "Exp",
    "gelu": "Gelu", "gt": "Greater", "hardswish": "HardSwish", "log": "Log", "lt": "Less",
    "matmul": "MatMul", "maximum": "Max", "minimum": "Min", "mul": "Mul", "pow": "Pow",
    "relu": "Relu", "sigmoid": "Sigmoid", "sin": "Sin", "softplus": "Softplus", "sqrt": "Sqrt",
    "sub": "Sub", "tanh": "Tanh", "where": "Where", "clamp": "Clip", "round": "Round",
    "quantize": "QuantizeLinear", "dequantize": "DequantizeLinear",
}  # fmt: skip
ALONG = {"softmax": "Softmax", "log_softmax": "LogSoftmax", "cat": "Concat",
         "index_select": "Gather", "gather": "GatherElements"}  # fmt: skip
REDUCE = {"sum": "ReduceSum", "mean": "ReduceMean", "amax": "ReduceMax", "amin": "ReduceMin",
          "norm": "ReduceL2", "logsumexp": "ReduceLogSumExp"}  # fmt: skip


def _type(view: View) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(view.dtype)))


class Graph:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, kind: str, *inputs: str, outputs: int = 1, **attrs: Any) -> Any:
        names = [f"n{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(kind, inputs, names, **attrs))
        return names[0] if outputs == 1 else names

    def const(self, value: Any, dtype: Any = np.int64) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, dtype, order="C"), name))
        return name

    def apply(self, op: str | None, *xs: str, **a: Any) -> Any:
        """Add the nodes for one op and return the name of its result."""
        node, const, views = self.node, self.const, self.call.inputs
        if op in PLAIN:
            return node(PLAIN[op], *xs)
        if op in ALONG:
            return node(ALONG[op], *xs, axis=a["dim"])
        if op in REDUCE:
            return node(REDUCE[op], *xs, const(a["dims"]), keepdims=a["keepdim"])
        match op:
            case None:
                return xs[0]
            case "copy":
                return node("Cast", *xs, to=_type(self.call.outputs[0]))
            case "silu":
                return node("Mul", *xs, node("Sigmoid", *xs))
            case "gelu_tanh":
                return node("Gelu", *xs, approximate="tanh")
            case "tril" | "triu":
                return node("Trilu", *xs, const(a["diagonal"]), upper=op == "triu")
            case "fuse":
                values = list(xs)
                for step, *operands in a["steps"]:
                    values.append(self.apply(step, *(values[i] for i in operands)))
                return values[-1]
            case "argmax":
                return node("ArgMax", *xs, axis=a["dim"], keepdims=a["keepdim"])
            case "cumsum":
                return node("CumSum", *xs, const(a["dim"]))
            case "topk":
                k = const([a["k"]])
                return node("TopK", *xs, k, outputs=2, axis=a["dim"], largest=a["largest"])
            case "pad":
                mode = a["mode"].replace("replicate", "edge")
                value = const(a.get("value", 0), views[0].dtype)
                return node("Pad", *xs, const(a["before"] + a["after"]), value, mode=mode)
            case "layer_norm" | "rms_norm":
                kind = "LayerNormalization" if op == "layer_norm" else "RMSNormalization"
                return node(kind, *xs, axis=-a["ndims"], epsilon=a["eps"])
            case "group_norm":
                return node("GroupNormalization", *xs, num_groups=a["groups"], epsilon=a["eps"])
            case "batch_norm":
                return node("BatchNormalization", xs[0], *xs[3:], *xs[1:3], epsilon=a["eps"])
            case "rope":
                cos, sin = (node("Squeeze", x, const([1])) for x in xs[1:])
                return node("RotaryEmbedding", xs[0], cos, sin, interleaved=a["interleaved"])
            case "linear":
                y = node("MatMul", xs[0], node("Transpose", xs[1]))
                return self.apply(a.get("activation"), node("Add", y, xs[2]) if xs[2] else y)
            case "conv":
                y = node("Conv", *filter(None, xs), strides=a["stride"], group=a["groups"],
                         pads=a["before"] + a["after"], dilations=a["dilation"])  # fmt: skip
                return self.apply(a.get("activation"), y)
            case "max_pool" | "avg_pool":
                window = {"kernel_shape": a["kernel"], "strides": a["stride"],
                          "pads": a["padding"] * 2, "ceil_mode": a["ceil_mode"]}  # fmt: skip
                if op == "max_pool":
                    return node("MaxPool", *xs, dilations=a["dilation"], **window)
                return node("AveragePool", *xs, count_include_pad=a["count_include_pad"], **window)
            case "resize":
                how = "align_corners" if a.get("align_corners") else "half_pixel"
                return node(
                    "Resize", *xs, "", "", const(self.call.outputs[0].shape), mode=a["mode"],
                    nearest_mode="floor",
                    coordinate_transformation_mode=how if a["mode"] == "linear" else "asymmetric",
                )  # fmt: skip
            case "attention":
                causal = a["causal"] and views[0].shape[2] > 1
                return node("Attention", *filter(None, xs), is_causal=causal)
        raise Unsupported(op)


def _physical(call: Call, view: View) -> tuple[np.ndarray, list[int]]:
    """Return the tensor as it lies in memory, and the dim order that gives that."""
    if view.dtype == "bfloat16" or view.dtype.startswith("complex"):
        raise Unsupported(view.dtype)
    order = sorted(range(len(view.shape)), key=lambda d: -view.strides[d])
    array = view.array(call.arena, view.dtype).transpose(order)
    if not array.flags.c_contiguous:
        raise Unsupported("a tensor with gaps")
    return array, order


def prepare(call: Call) -> Prepared:
    graph, names = Graph(call), []
    feeds: dict[str, np.ndarray] = {}
    results: dict[str, np.ndarray] = {}
    for i, view in enumerate(call.inputs):
        if view is None:
            names.append("")
            continue
        array, order = _physical(call, view)
        if view.const:
            names.append(graph.const(view.array(call.arena, view.dtype), view.dtype))
            continue
        feeds[name := f"x{i}"] = array
        if order != sorted(order):
            name = graph.node("Transpose", name, perm=np.argsort(order).tolist())
        names.append(name)
    made = graph.apply(call.op, *names, **call.attrs)
    for name, view in zip(made if isinstance(made, list) else [made], call.outputs, strict=True):
        array, order = _physical(call, view)
        results[name if order == sorted(order) else graph.node("Transpose", name, perm=order)] = array

    def declare(arrays: dict[str, np.ndarray]) -> list[Any]:
        kind = helper.np_dtype_to_tensor_dtype
        return [helper.make_tensor_value_info(n, kind(x.dtype), x.shape) for n, x in arrays.items()]

    model = helper.make_model(
        helper.make_graph(graph.nodes, "case", declare(feeds), declare(results), graph.constants),
        opset_imports=[helper.make_opsetid("", 23)],
        ir_version=11,
    )
    options = ort.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "1"))
    options.log_severity_level = 4
    session = ort.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for bind, arrays in ((binding.bind_input, feeds), (binding.bind_output, results)):
        for name, x in arrays.items():
            bind(name, "cpu", 0, x.dtype, x.shape, x.ctypes.data)
    # The store closure keeps the arena mapped for as long as the session points into it.
    return functools.partial(session.run_with_iobinding, binding), lambda _, keep=call: None


if __name__ == "__main__":
    serve(prepare)
