package kerneltest

import "github.com/stridewise/stridewise/kernels"

func activationOps() []Op {
	return []Op{
		Elementwise(Op{
			Name: "Relu", Summary: "max(x, 0)", Call: Call1((*kernels.Engine).Relu), DTypes: Reals, Vector: Reals,
			Bound: Bound{AnyZero: true},
		}, Unary{Int: relu[int64], Uint: relu[uint64], Float: relu[float64]}),
	}
}

func relu[T int64 | uint64 | float64](x T) T { return max(x, 0) }
