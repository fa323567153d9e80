package kernels

import "github.com/stridewise/stridewise/gen/output"

// single is for functions that are scalar in float64.
var single = []dtype{f32}

func mathFile() output.File {
	return elementwiseFile("math",
		unary("Exp", exp, floats, narrow),
		unary("Expm1", expm1, floats),
		unary("Log", log, floats),
		unary("Log1p", log1p, floats),
		unary("Rsqrt", rsqrt, floats),
		binary("Pow", pow, floats),
		unary("Sin", sin, floats),
		unary("Cos", cos, floats),
		binary("Atan2", atan2, single),
		unary("Tanh", tanh, floats),
		unary("Erf", erf, floats),
	)
}

func activationFile() output.File {
	return elementwiseFile("activation",
		unary("Sigmoid", sigmoid, floats, narrow),
		unary("Silu", silu, floats, narrow),
		unary("Softplus", softplus, floats),
		binary("Elu", elu, floats),
		binary("LeakyRelu", leakyRelu, floats),
		unary("Gelu", gelu, floats, narrow),
		unary("GeluTanh", geluTanh, floats, narrow),
		unary("Hardsigmoid", hardsigmoid, floats),
		unary("Hardswish", hardswish, floats),
	)
}
