package kernels

import (
	"fmt"
	"math"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
	"github.com/stridewise/stridewise/strided"
)

// An Activation is the last step of Linear or Conv, done while each result is still in
// a register or the nearest cache. It equals the op of the same name. The zero value does nothing.
type Activation struct {
	clamp gemm.Clamp
	// op is behind a function, since keeping a pointer from an options struct would make all its slices escape.
	op        func() *dispatch.Op
	constants [2]float64
	count     int
}

// ClampActivation keeps results between two limits, which may be infinite but not NaN. ReLU6 is ClampActivation(0, 6).
func ClampActivation(low, high float64) Activation {
	return Activation{clamp: gemm.Clamp{On: true, Low: low, High: high}}
}

// ReluActivation is [Engine.Relu].
func ReluActivation() Activation { return ClampActivation(0, math.Inf(1)) }

// SigmoidActivation is [Engine.Sigmoid].
func SigmoidActivation() Activation { return activation(func() *dispatch.Op { return &sigmoid.Op }) }

// TanhActivation is [Engine.Tanh].
func TanhActivation() Activation { return activation(func() *dispatch.Op { return &tanh.Op }) }

// SiluActivation is [Engine.Silu].
func SiluActivation() Activation { return activation(func() *dispatch.Op { return &silu.Op }) }

// SoftplusActivation is [Engine.Softplus].
func SoftplusActivation() Activation { return activation(func() *dispatch.Op { return &softplus.Op }) }

// GeluActivation is [Engine.Gelu].
func GeluActivation() Activation { return activation(func() *dispatch.Op { return &gelu.Op }) }

// GeluTanhActivation is [Engine.GeluTanh].
func GeluTanhActivation() Activation { return activation(func() *dispatch.Op { return &geluTanh.Op }) }

// HardsigmoidActivation is [Engine.Hardsigmoid].
func HardsigmoidActivation() Activation {
	return activation(func() *dispatch.Op { return &hardsigmoid.Op })
}

// HardswishActivation is [Engine.Hardswish].
func HardswishActivation() Activation {
	return activation(func() *dispatch.Op { return &hardswish.Op })
}

// LeakyReluActivation is [Engine.LeakyRelu].
func LeakyReluActivation(slope float64) Activation {
	return activation(func() *dispatch.Op { return &leakyRelu.Op }, slope)
}

// EluActivation is [Engine.Elu].
func EluActivation(alpha float64) Activation {
	return activation(func() *dispatch.Op { return &elu.Op }, alpha)
}

func activation(op func() *dispatch.Op, constants ...float64) Activation {
	a := Activation{op: op}
	a.count = copy(a.constants[:], constants)
	return a
}

// resolve checks the activation, and returns it as the drivers take it.
func (a Activation) resolve() (gemm.Activation, error) {
	if math.IsNaN(a.clamp.Low) || math.IsNaN(a.clamp.High) {
		return gemm.Activation{}, fmt.Errorf("%w: the activation clamps to [%v, %v]", strided.ErrInvalid, a.clamp.Low, a.clamp.High)
	}
	resolved := gemm.Activation{Clamp: a.clamp, Constants: a.constants, Count: a.count}
	if a.op != nil {
		resolved.Op = a.op()
	}
	return resolved, nil
}
