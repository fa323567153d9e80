"""A second set of cases in the same ten families. No kernel was tuned to these, so they show what carries over."""

from typing import Any

from cases import Case, In
from suite import (
    BF16,
    F16,
    F32,
    F64,
    NCHW,
    NHWC,
    POSITIVE,
    T,
    attention,
    case,
    conv,
    f32,
    linear,
    max_pool,
    reduce,
    scalar,
    weight,
)

I64, U8 = "int64", "uint8"
MAP = (1, 112, 34, 60)  # a feature map of a wide image
ROWS = (150, 640)  # which fit in L2
WIDE = (400, 3584)  # which do not


def fused(name: str, *inputs: In, **more: Any) -> Case:
    return case(f"fused/{name}", "fuse", *inputs, **more)


def layer_norm(name: str, rows: int, width: int) -> Case:
    return case(name, "layer_norm", f32((rows, width)), weight((width,)), weight((width,)), ndims=1, eps=1e-5)


def place_of(name: str, op: str, x: In, dim: int) -> Case:
    return case(name, op, x, to=I64, dim=dim, keepdim=False)


CASES = [
    case("layout/nchw-to-nhwc", "copy", f32(MAP), out=NHWC),
    case("layout/nhwc-to-nchw-f16", "copy", In(F16, (2, 72, 45, 45), NHWC)),
    case("layout/ndhwc-to-ncdhw", "copy", f32((1, 48, 8, 20, 20), NHWC)),
    case("layout/rgba-u8-to-f32-chw", "copy", In(U8, (1, 4, 300, 400), NHWC, (0, 255)), to=F32),
    case("layout/transpose-450", "copy", f32((450, 380), T)),
    case("layout/transpose-1280x2560", "copy", f32((1280, 2560), T)),
    case("layout/transpose-f64", "copy", In(F64, (420, 520), T)),
    case("layout/transpose-i16", "copy", In("int16", (1200, 880), T)),
    case("layout/merge-heads", "copy", f32((1, 150, 20, 40), (0, 2, 1, 3))),
    case("layout/space-to-depth", "copy", f32((1, 2, 2, 6, 90, 160), (0, 3, 4, 1, 5, 2))),
    case("layout/permute-5d", "copy", f32((7, 22, 10, 17, 19), (2, 4, 1, 0, 3))),
    case("strided/mul-nchw-nhwc", "mul", f32(MAP), f32(MAP, NHWC)),
    case("strided/minimum-transposed", "minimum", f32((600, 840), T), f32((600, 840))),
    case("strided/sub-permuted", "sub", f32((9, 26, 21, 30), (1, 3, 2, 0)), f32((9, 26, 21, 30), (3, 0, 1, 2))),
    case("strided/mul-rgb-scale", "mul", f32((2, 3, 160, 160), NHWC), f32((3, 1, 1)), out=NHWC),
    case("strided/add-channel-10x10", "add", f32((3, 320, 10, 10)), f32((320, 1, 1))),
    case("strided/log-scaled", "log", f32(ROWS, "scaled", range=POSITIVE)),
    case("strided/tanh-cropped", "tanh", f32((1, 80, 34, 34), "cropped")),
    case("strided/neg-nhwc-cropped", "neg", f32((1, 36, 60, 60), "channels_last_cropped"), out=NHWC),
    case("strided/where-keys", "where", In("bool", (2, 1, 1, 150)), f32((2, 8, 150, 150)), scalar(F32, -1e4), to=F32),
    case("strided/triu", "triu", f32((10, 150, 150)), diagonal=1),
    case("dense/sub", "sub", f32(ROWS), f32(ROWS)),
    case("dense/div-40mb", "div", f32((2500, 4000)), f32((2500, 4000), range=POSITIVE)),
    case("dense/equal", "eq", f32(ROWS), f32(ROWS), to="bool"),
    case("dense/add-i64", "add", In(I64, ROWS), In(I64, ROWS)),
    *(case(f"dense/{op}", op, f32(ROWS)) for op in ("erf", "cos", "gelu_tanh", "hardsigmoid", "floor")),
    case("dense/rsqrt", "rsqrt", f32(ROWS, range=POSITIVE)),
    case("dense/elu", "elu", f32(ROWS), alpha=1.0),
    case("dense/log-f64", "log", In(F64, ROWS, range=POSITIVE)),
    case("dense/dequantize", "dequantize", In("int8", WIDE), scalar(F32, 0.05), scalar("int8", -2), to=F32),
    case("half/f32-to-bf16", "copy", f32(ROWS), to=BF16),
    case("half/f16-to-f32", "copy", In(F16, WIDE), to=F32),
    case("half/add-bf16", "add", In(BF16, WIDE), In(BF16, WIDE)),
    case("half/div-f16", "div", In(F16, ROWS), In(F16, (150, 1), range=POSITIVE)),
    case("half/tanh-f16", "tanh", In(F16, ROWS)),
    case("half/silu-bf16", "silu", In(BF16, WIDE)),
    reduce("half/amax-bf16", "amax", In(BF16, WIDE), [1]),
    case("half/log-softmax-bf16", "log_softmax", In(BF16, (16, 8000)), dim=-1),
    case("half/rms-norm-f16", "rms_norm", In(F16, (48, 3584)), weight((3584,), F16), ndims=1, eps=1e-6),
    fused("norm-silu", f32(MAP), f32((112, 1, 1)), f32((112, 1, 1)), steps=[["mul", 0, 1], ["add", 3, 2], ["silu", 4]]),
    fused("glu", f32(WIDE), f32(WIDE), steps=[["sigmoid", 1], ["mul", 0, 2]]),
    fused("lerp", f32(ROWS), f32(ROWS), f32((640,)), steps=[["sub", 1, 0], ["mul", 3, 2], ["add", 4, 0]]),
    fused("snake", f32((96, 2000)), f32((96, 1)), steps=[["mul", 0, 1], ["sin", 2], ["mul", 3, 3], ["add", 0, 4]]),
    reduce("reduce/norm-all", "norm", f32((400, 600)), [0, 1]),
    reduce("reduce/mean-columns", "mean", f32(ROWS), [0]),
    reduce("reduce/amax-short-rows", "amax", f32((40000, 5)), [1]),
    reduce("reduce/sum-hw-nchw", "sum", f32((2, 1280, 8, 8)), [2, 3]),
    reduce("reduce/sum-hw-nhwc", "sum", f32(MAP, NHWC), [2, 3]),
    reduce("reduce/sum-middle", "sum", f32((12, 150, 96)), [1]),
    reduce("reduce/logsumexp", "logsumexp", f32((100, 1500)), [1]),
    place_of("reduce/argmax-classes", "argmax", f32((8400, 80)), 1),
    place_of("reduce/argmin-columns", "argmin", f32((256, 1000)), 0),
    case("reduce/cumsum-columns", "cumsum", f32(ROWS), dim=0),
    case("reduce/topk-8", "topk", f32((150, 256)), k=8, dim=1, largest=True),
    case("norm/softmax-rows", "softmax", f32((10, 150, 150)), dim=-1),
    case("norm/softmax-bins", "softmax", f32((4, 16, 2100)), dim=1),
    case("norm/softmax-vocabulary", "softmax", f32((2, 100352)), dim=-1),
    layer_norm("norm/layer-norm", *ROWS),
    layer_norm("norm/layer-norm-short", 2500, 48),
    case("norm/rms-norm-heads", "rms_norm", f32((1200, 128)), weight((128,)), ndims=1, eps=1e-6),
    case("norm/group-norm", "group_norm", f32(MAP), weight((112,)), weight((112,)), groups=16, eps=1e-5),
    case("norm/rope", "rope", f32((1, 12, 150, 80)), f32((1, 1, 150, 40)), f32((1, 1, 150, 40)), interleaved=False),
    case("move/cat-nhwc", "cat", *(f32((1, c, 34, 60), NHWC) for c in (56, 56, 28)), out=NHWC, dim=1),
    case("move/cat-tokens", "cat", f32((8, 1, 384)), f32((8, 49, 384)), dim=1),
    case("move/pad-replicate", "pad", f32(MAP), before=[0, 0, 2, 2], after=[0, 0, 2, 2], mode="replicate"),
    case("move/embedding", "index_select", In(F16, (6000, 640)), In(I64, (300,), range=(0, 5999)), dim=0),
    case("move/gather", "gather", f32((300, 500)), In(I64, (300, 200), range=(0, 499)), dim=1),
    max_pool("move/max-pool-nhwc", f32((1, 96, 55, 55), NHWC), 3, 2),
    max_pool("move/max-pool-nchw", f32(MAP), 2, 2),
    case("move/resize-linear", "resize", f32((1, 3, 360, 500)), size=[224, 311], mode="linear"),
    case("move/resize-nearest", "resize", f32((1, 56, 17, 30), NHWC), out=NHWC, size=[34, 60], mode="nearest"),
    case("matmul/640", "matmul", f32((640, 640), T), f32((640, 640))),
    case("matmul/f64-250", "matmul", In(F64, (250, 350)), In(F64, (350, 250))),
    case("matmul/batched-values", "matmul", f32((16, 77, 77)), f32((16, 77, 40))),
    linear("matmul/linear-relu", 150, 640, 2560, activation="relu"),
    linear("matmul/linear-6-rows", 6, 896, 1792),
    linear("matmul/decode-f32", 1, 1536, 4096),
    linear("matmul/decode-f16", 1, 2560, 4096, F16),
    linear("matmul/prefill-bf16", 48, 1280, 1280, BF16),
    attention("matmul/attention-cross", 1, 8, 8, 600, 77, 40, False, layout=(0, 2, 1, 3)),
    attention("matmul/attention-prefill", 1, 14, 2, 320, 320, 64, True),
    attention("matmul/attention-decode", 2, 12, 12, 1, 700, 64, True),
    conv("conv/stem-5x5", (1, 3, 192, 256), 48, 5, stride=2),
    conv("conv/3x3-34x60", MAP, 112, 3),
    conv("conv/3x3-10", (2, 320, 10, 10), 320, 3),
    conv("conv/3x3-80-nchw", (1, 32, 80, 80), 32, 3, layout=NCHW),
    conv("conv/3x3-stride-2", (1, 96, 40, 40), 192, 3, stride=2),
    conv("conv/1x1-nchw", (1, 160, 20, 20), 640, 1, layout=NCHW),
    conv("conv/depthwise-5x5", (1, 336, 20, 20), 336, 5, groups=336),
    conv("conv/1d-vocoder", (1, 96, 1600), 96, 7, layout=NCHW),
]
