package kernels

import "github.com/stridewise/stridewise/gen/output"

// single is for functions that are scalar in float64.
var single = []dtype{f32}

func mathFiles() []output.File {
	return []output.File{
		elementwiseFile("math",
			unary("Exp", exp, floats),
			unary("Expm1", expm1, floats),
			unary("Log", log, floats),
			unary("Log1p", log1p, floats),
			unary("Rsqrt", rsqrt, floats),
			binary("Pow", pow, floats),
			unary("Sin", sin, single),
			unary("Cos", cos, single),
			binary("Atan2", atan2, single),
			unary("Tanh", tanh, floats),
			unary("Erf", erfCurve.odd, single),
		),
		elementwiseFile("activation",
			unary("Sigmoid", sigmoid, floats, narrow),
			unary("Silu", silu, floats, narrow),
			unary("Softplus", softplus, single),
			binary("Elu", elu, floats),
			binary("LeakyRelu", leakyRelu, floats),
			unary("Gelu", gelu, single, narrow),
			unary("GeluTanh", geluTanh, single, narrow),
			unary("Hardsigmoid", hardsigmoid, floats),
			unary("Hardswish", hardswish, floats),
		),
	}
}
