package kernels_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

// A twin is a formula, beside what the engine's own ops make of it one at a time.
type twin struct {
	expr   kernels.Expr
	tensor *strided.Tensor
}

// applyTwice calls the named step of a chain, and the engine's op of that name. It
// draws the operands from values, and gives 0.25 for an attribute.
func applyTwice(t *testing.T, k *kernels.Engine, name string, dtype strided.DType, draw func() twin) twin {
	t.Helper()
	step := reflect.ValueOf(kernels.Where)
	if method, ok := reflect.TypeFor[kernels.Expr]().MethodByName(name); ok {
		step = method.Func
	}
	out := strided.Auto(dtype)
	exprs, tensors := []reflect.Value{}, []reflect.Value{reflect.ValueOf(out)}
	for i := range step.Type().NumIn() {
		x := draw()
		if name == "Where" && i == 0 {
			truth := strided.Auto(strided.Bool)
			if err := k.Copy(truth, x.tensor); err != nil {
				t.Fatal(err)
			}
			x.tensor = truth
		}
		expr, tensor := reflect.ValueOf(x.expr), reflect.ValueOf(x.tensor)
		if step.Type().In(i).Kind() == reflect.Float64 {
			expr, tensor = reflect.ValueOf(0.25), reflect.ValueOf(0.25)
		}
		exprs, tensors = append(exprs, expr), append(tensors, tensor)
	}
	if err := reflect.ValueOf(k).MethodByName(name).Call(tensors)[0].Interface(); err != nil {
		t.Fatal(err)
	}
	return twin{step.Call(exprs)[0].Interface().(kernels.Expr), out}
}

func TestAChainHasTheBitsOfItsOps(t *testing.T) {
	names := []string{"Where"}
	for i := range reflect.TypeFor[kernels.Expr]().NumMethod() {
		names = append(names, reflect.TypeFor[kernels.Expr]().Method(i).Name)
	}
	common := []string{"Add", "Mul", "Add", "Mul", "Relu", "Sub", "Lt", "Where"}
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		r := rand.New(rand.NewPCG(7, 8))
		for round := range 12 * len(names) {
			if testing.Short() && round%25 != 0 {
				continue
			}
			dtype := []strided.DType{strided.Float32, strided.Float64}[round/len(names)%2]
			f := stridedtest.New(t, dtype).Seeded(r.Uint64())
			rows, run := 1+r.IntN(4), 1+r.IntN(1<<r.IntN(12))
			in := []*strided.Tensor{f.Random(-2, 2, rows, run), f.Random(-2, 2, run, rows).Permute(1, 0), f.Random(0, 2, rows, 1)}
			values := []twin{{kernels.Const(1.5), f.Full(stridedtest.Float(1.5))}}
			for i, x := range in {
				values = append(values, twin{kernels.Input(i), x})
			}
			draw := func() twin { return values[len(values)-1-r.IntN(1+r.IntN(len(values)))] }
			for range r.IntN(8) {
				values = append(values, applyTwice(t, k, common[r.IntN(len(common))], dtype, draw))
			}
			last := applyTwice(t, k, names[round%len(names)], dtype, draw)

			// A last step that changes nothing makes the chain take all three inputs.
			chain := kernels.NewChain(kernels.Where(kernels.Const(1), last.expr, kernels.Input(2)))
			wantSame(t, names[round%len(names)], last.tensor.Expand(rows, run), func(out *strided.Tensor) error { return k.Fuse(out, chain, in...) })
		}
	})
}

func TestMergedStepsHaveTheBitsOfTheirOps(t *testing.T) {
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		for _, dtype := range []strided.DType{strided.Float32, strided.Float64} {
			f := stridedtest.New(t, dtype)
			in := []*strided.Tensor{f.Random(-1, 1, 293), f.Random(-1, 1, 293), looped(float32(math.Copysign(0, -1)), 0.5, -0.25, float32(math.NaN()))}
			values := []twin{{kernels.Input(0), in[0]}, {kernels.Input(1), in[1]}, {kernels.Input(2), in[2]}}
			step := func(name string, operands ...twin) twin {
				return applyTwice(t, k, name, dtype, func() (x twin) { x, operands = operands[0], operands[1:]; return x })
			}
			a, b, c := values[0], values[1], values[2]
			product := step("Mul", a, b)
			affine := step("Add", c, product)
			for name, x := range map[string]twin{
				"c + ab":            affine,
				"relu(c + ab)":      step("Relu", affine),
				"relu(a + c)":       step("Relu", step("Add", a, c)),
				"ab + bc":           step("Add", product, step("Mul", b, c)),
				"relu(c + ab + a)":  step("Relu", step("Add", affine, a)),
				"gated":             step("Add", step("Mul", step("Silu", a), c), step("Mul", step("Gelu", b), step("GeluTanh", c))),
				"gelu gates":        step("Sub", step("Mul", a, step("GeluTanh", c)), step("Gelu", step("Add", b, c))),
				"gates":             step("Add", step("Mul", step("Sigmoid", a), c), step("Mul", b, step("Tanh", c))),
				"hardswish(c + ab)": step("Hardswish", affine),
				"silu(c + ab)":      step("Silu", affine),
				"activated sums":    step("Sub", step("Silu", step("Add", a, c)), step("GeluTanh", step("Add", b, c))),
				"two readers":       step("Sub", step("Relu", affine), step("Div", affine, product)),
			} {
				wantSame(t, name, x.tensor, func(out *strided.Tensor) error { return k.Fuse(out, kernels.NewChain(x.expr), in...) })
			}
		}
	})
}

func TestAMergedStepOnNarrowFloatsComputesInFloat32(t *testing.T) {
	a, b := kernels.Input(0), kernels.Input(1)
	count, step := 1<<16, 1
	if testing.Short() {
		count, step = 1<<8, 257
	}
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		for name, formula := range map[string]kernels.Expr{
			"silu(a)b": a.Silu().Mul(b), "a gelu(b)": a.Mul(b.Gelu()), "geluTanh(a)b": a.GeluTanh().Mul(b),
			"gelu(a + b)": a.Add(b).Gelu(), "relu(a + b)": a.Add(b).Relu(), "silu(a)b/3": a.Silu().Mul(1.0 / 3).Mul(b),
		} {
			for _, dtype := range []strided.DType{strided.Float16, strided.BFloat16} {
				x := fromBits(t, dtype, count, func(i int) uint16 { return uint16(i * step) }).Tensor()
				y := fromBits(t, dtype, count, func(i int) uint16 { return uint16(i * step * 1025) }).Tensor()
				wide, want := strided.New(strided.Float32, count), strided.New(dtype, count)
				if err := errors.Join(k.Fuse(wide, kernels.NewChain(formula), x, y), k.Copy(want, wide)); err != nil {
					t.Fatal(err)
				}
				wantSame(t, name, want, func(out *strided.Tensor) error { return k.Fuse(out, kernels.NewChain(formula), x, y) })
			}
		}
	})
}

func TestAChainsDTypes(t *testing.T) {
	onEachISA(t, func(t *testing.T, k *kernels.Engine) {
		x, y := kernels.Input(0), kernels.Input(1)
		lost, one, small := x.Add(y).Sub(x), looped[float32](1), looped[float32](0x1p-30)
		for _, c := range []struct {
			name       string
			formula    kernels.Expr
			x, y, want *strided.Tensor
		}{
			{"float32 between steps", lost, one, small, looped[float32](0)},
			{"a float64 input", lost, one, looped(0x1p-30), small},
			{"a float64 output", lost, one, small, looped(0x1p-30)},
			{"a float64 of rank 0", lost, one, strided.Scalar(0x1p-30), looped[float32](0)},
			{"integers do not wrap", x.Sub(y).Div(2), looped[uint8](0), looped[uint8](255), looped[float32](-127.5)},
			{"an integer output", x.Div(y), looped[float32](7, -7, 900, 0), looped[int8](2, 2, 2, 0), looped[int8](3, -3, 127, 0)},
			{"a bool output", x.Lt(y).LogicalOr(x.Ge(uint16(5))), looped[int32](0, 3, 5), one, looped(true, false, true)},
			{"a bool as a number", x.Gt(0).Mul(y).Add(x), looped(true, false), one, looped[float32](2, 0)},
			{"two zeros", kernels.Where(y, kernels.Const(1).Div(0), x.Div(math.Copysign(0, -1))), one, looped(true, false), looped(math.Inf(1), math.Inf(-1))},
			{"one bound", x.Clamp(nil, y).Clamp(-1, nil), looped(-5.0, 5), one, looped(-1.0, 1)},
		} {
			wantSame(t, c.name, c.want, func(out *strided.Tensor) error { return k.Fuse(out, kernels.NewChain(c.formula), c.x, c.y) })
		}
	})
}

// sumOfInputs returns a formula of so many steps, which adds the inputs in turn.
func sumOfInputs(steps int) kernels.Expr {
	sum := kernels.Input(0)
	for i := range steps {
		sum = sum.Add(kernels.Input((1 + i) % kernels.MaxChainInputs))
	}
	return sum
}

func TestAChainAtItsLimits(t *testing.T) {
	in := make([]*strided.Tensor, kernels.MaxChainInputs)
	for i := range in {
		in[i] = looped[int8](1, -1)
	}
	const terms = kernels.MaxChainSteps + 1
	wantSame(t, "the longest chain", looped[float32](terms, -terms), func(out *strided.Tensor) error {
		return kernels.Default().Fuse(out, kernels.NewChain(sumOfInputs(kernels.MaxChainSteps)), in...)
	})

	doubled := kernels.Input(0)
	for range 100 { // as a tree, it would have 2¹⁰⁰ leaves
		doubled = doubled.Add(doubled)
	}
	wantSame(t, "a value that is used twice", looped[float32](0x1p100, -0x1p100), func(out *strided.Tensor) error {
		return kernels.Default().Fuse(out, kernels.NewChain(doubled), in[0])
	})
}

func TestBadChains(t *testing.T) {
	k, x, one := kernels.Default(), kernels.Input(0), looped[float32](1)
	for says, formula := range map[string]kernels.Expr{
		"Input(-1)":                          kernels.Input(-1).Neg(),
		"Input(15)":                          x.Add(kernels.Input(kernels.MaxChainInputs)),
		"operand 2 of Mul is a string":       x.Mul("2").Add(1),
		"operand 2 of Add is a *strided":     x.Add(one),
		"operand 2 of Sub is a strided.BF16": x.Sub(strided.ToBF16(1)),
		"operand 2 of Gt is a <nil>":         x.Gt(nil),
		"operand 1 of Neg":                   kernels.Expr{}.Neg(),
		"zero Expr":                          {},
		"no step":                            x,
		"no Input":                           kernels.Const(1).Neg(),
	} {
		chain := kernels.NewChain(formula)
		wantRefusal(t, chain.Err(), strided.ErrInvalid, says)
		wantRefusal(t, k.Fuse(one, chain, one), strided.ErrInvalid, says)
	}
	wantRefusal(t, kernels.NewChain(sumOfInputs(kernels.MaxChainSteps+1)).Err(), strided.ErrTooLarge, "128 steps")
	wantRefusal(t, kernels.NewChain(sumOfInputs(64).Sub(sumOfInputs(64))).Err(), strided.ErrTooLarge, "128 steps")
	wantRefusal(t, k.Fuse(one, nil, one), strided.ErrInvalid, "Fuse: ")
	wantRefusal(t, k.Fuse(one, &kernels.Chain{}), strided.ErrInvalid, "Fuse: ")
	wantRefusal(t, k.Fuse(one, kernels.NewChain(x.Neg()), one, one), strided.ErrInvalid, "was given 2")
}

func TestAChainServesManyGoroutines(t *testing.T) {
	chain := kernels.NewChain(kernels.Input(0).Mul(2).Add(1))
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			dtype := []strided.DType{strided.Float32, strided.Float64}[i%2]
			x, want := strided.New(dtype, 999), strided.New(dtype, 999)
			err := kernels.Default().Fill(want, strided.Scalar(1<<(10+i)-1))
			for range 10 + i {
				err = errors.Join(err, kernels.Default().Fuse(x, chain, x))
			}
			if err = errors.Join(err, stridedtest.Identical(x, want)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestAChainLinksOnlyItsOps(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("it runs the go tool, and looks for assembly in an ELF file")
	}
	program := filepath.Join(t.TempDir(), "chain")
	if output, err := exec.Command("go", "build", "-tags=", "-buildvcs=false", "-o", program, "./testdata/link/chain").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	for op, want := range map[string]bool{"sub": true, "sqrt": true, "add": false, "mul": false, "exp": false, "where": false} {
		if loops := linkedLoops(t, program, op); (len(loops) > 0) != want {
			t.Errorf("a chain of Sub and Sqrt links these loops of %s: %v", op, loops)
		}
	}
}
