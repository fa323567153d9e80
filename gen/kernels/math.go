package kernels

import "github.com/stridewise/stridewise/gen/output"

func mathFile() output.File {
	return heavyFile("math",
		unary("Exp", exp, floats, narrow),
		unary("Expm1", expm1, floats, narrow),
		unary("Log", log, floats, narrow),
		unary("Log1p", log1p, floats, narrow),
		unary("Rsqrt", rsqrt, floats, narrow),
		binary("Pow", pow, floats).taking(onePlainPower),
		unary("Sin", sin, floats, narrow),
		unary("Cos", cos, floats, narrow),
		binary("Atan2", atan2, floats),
		unary("Tanh", tanh, floats, narrow),
		unary("Erf", erf, floats, narrow),
	)
}

func activationFile() output.File {
	elu, leakyRelu := binary("Elu", elu, floats), binary("LeakyRelu", leakyRelu, floats).exactly()
	return heavyFile("activation",
		unary("Sigmoid", sigmoid, floats, narrow),
		unary("Silu", silu, floats, narrow),
		unary("Softplus", softplus, floats, narrow),
		elu, elu.byScalar(), leakyRelu, leakyRelu.byScalar(),
		unary("Gelu", gelu, floats, narrow),
		unary("GeluTanh", geluTanh, floats, narrow),
		unary("Hardsigmoid", hardsigmoid, floats, narrow),
		unary("Hardswish", hardswish, floats, narrow),
	)
}
