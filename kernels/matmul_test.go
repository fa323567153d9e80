package kernels_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// A productRig makes tensors in random layouts, for products too large for the op table's reference.
type productRig struct {
	*testing.T
	*rand.Rand
	engines []*kernels.Engine // each back end, on one thread and then on three
}

func newProductRig(t *testing.T) productRig {
	r := productRig{T: t, Rand: rand.New(rand.NewPCG(3, 4))}
	for _, isa := range dispatch.Available() {
		for _, threads := range []int{1, 3} {
			k, err := kernels.New(kernels.Options{ISA: isa, Threads: threads})
			r.must(err)
			r.engines = append(r.engines, k)
		}
	}
	return r
}

func (r productRig) must(errs ...error) {
	r.Helper()
	if err := cmp.Or(errs...); err != nil {
		r.Fatal(err)
	}
}

// tensor returns values from -1 to 1 in steps of a half, whose sums are exact.
func (r productRig) tensor(dtype strided.DType, shape ...int) *strided.Tensor {
	t := strided.NewInOrder(dtype, r.Perm(len(shape)), shape...)
	values := make([]float32, t.Len())
	for i := range values {
		values[i] = float32(r.IntN(5)-2) / 2
	}
	r.must(r.engines[0].Copy(t, strided.FromSlice(values, shape...)))
	return t
}

// matrices is tensor for a batch of rank 4 in which each matrix is dense. A complex one has both parts.
func (r productRig) matrices(dtype strided.DType, shape ...int) *strided.Tensor {
	t := strided.NewInOrder(dtype, [][]int{{0, 1, 2, 3}, {0, 1, 3, 2}}[r.IntN(2)], shape...)
	r.must(r.engines[0].Copy(t, r.tensor(dtype, shape...)))
	if dtype.Kind() == strided.KindComplex {
		r.must(r.engines[0].Copy(t.Imag(), r.tensor(strided.Float32, shape...)))
	}
	return t
}

func (r productRig) values(t *strided.Tensor) []float64 {
	wide := strided.New(strided.Float64, t.Shape()...)
	r.must(r.engines[0].Copy(wide, t))
	values, err := strided.Data[float64](wide)
	r.must(err)
	return values
}

// Each shape takes several blocks in some dim.
func TestLinearInBlocks(t *testing.T) {
	r := newProductRig(t)
	shapes := [][3]int{{1, 1100, 70}, {1, 7000, 3}, {5, 1600, 67}, {7, 70, 700}, {30, 600, 300}, {410, 530, 20}, {200, 9, 750}, {700, 40, 2}, {1, 1300, 1030}}
	trials := 5 * len(shapes)
	if testing.Short() {
		trials = 2
	}
	vendor := cpuid.CPU.VendorID
	defer func() { cpuid.CPU.VendorID = vendor }()
	for trial := range trials {
		cpuid.CPU.VendorID = []cpuid.Vendor{cpuid.AMD, cpuid.Intel}[r.IntN(2)] // which decides how narrow weights are read
		rows, depth, features := shapes[trial%len(shapes)][0], shapes[trial%len(shapes)][1], shapes[trial%len(shapes)][2]
		dtypes := [][2]strided.DType{
			{strided.Float32, strided.Float32}, {strided.Float32, strided.BFloat16}, {strided.Float16, strided.Float16}, {strided.Float64, strided.Float64},
		}[r.IntN(4)]
		x, w, bias := r.tensor(dtypes[0], rows, depth), r.tensor(dtypes[1], features, depth), r.tensor(dtypes[1], features)
		residual := r.tensor(dtypes[0], rows, features)
		want, xs, ws, biases := r.values(residual), r.values(x), r.values(w), r.values(bias)
		for i := range want {
			for k, weight := range ws[i%features*depth:][:depth] {
				want[i] += xs[i/features*depth+k] * weight
			}
			want[i] = min(max(want[i]+biases[i%features], -20), 30)
		}
		for _, k := range r.engines {
			out, weights := strided.NewInOrder(dtypes[0], r.Perm(2), rows, features), w
			if r.IntN(2) == 0 {
				weights = k.PackLinear(w)
			}
			r.must(k.Copy(out, residual), k.Linear(out, x, weights, bias, out, kernels.LinearOptions{Activation: kernels.ClampActivation(-20, 30)}))
			if !slices.Equal(r.values(out), want) {
				t.Errorf("%v on %d threads: wrong for %v %d×%d×%d, with strides %v <- %v, %v",
					k.ISA(), k.Threads(), dtypes, rows, depth, features, out.Strides(), x.Strides(), w.Strides())
			}
		}
	}
}

// Small products go in groups, the last of which is short. Either matrix may be shared by a batch.
func TestMatMulInGroups(t *testing.T) {
	r := newProductRig(t)
	shapes := [][3]int{{5, 3, 7}, {1, 37, 1}, {9, 20, 1}, {2, 5, 70}, {1, 9, 66}, {1, 21, 11}}
	dtypes := []strided.DType{strided.Float32, strided.Float16, strided.Float64, strided.Complex64, strided.Int64, strided.BFloat16, strided.Complex128}
	trials := 3 * len(shapes) * len(dtypes)
	if testing.Short() {
		trials = 12
	}
	for trial := range trials {
		rows, depth, columns, dtype := shapes[trial%6][0], shapes[trial%6][1], shapes[trial%6][2], dtypes[trial%7]
		outer := [][2]int{{2, 2}, {1, 2}, {2, 1}}[r.IntN(3)]
		a, b := r.matrices(dtype, outer[0], []int{1, 45, 45}[r.IntN(3)], rows, depth), r.matrices(dtype, outer[1], 45, depth, columns)
		k, terms, want := r.engines[0], strided.Auto(strided.Complex128), strided.Auto(strided.Complex128)
		r.must(k.Mul(terms, a.Unsqueeze(-1), b.Unsqueeze(-3)), k.Sum(want, terms, []int{-2}, false))
		for _, k := range r.engines {
			out, got := r.matrices(dtype, want.Shape()...), strided.Auto(strided.Complex128)
			r.must(k.MatMul(out, a, b), k.Sub(got, out, want))
			if slices.ContainsFunc(slices.Concat(r.values(got.Real()), r.values(got.Imag())), func(x float64) bool { return x != 0 }) {
				t.Errorf("%v on %d threads: wrong for %v %v by %v, with strides %v <- %v, %v",
					k.ISA(), k.Threads(), dtype, a.Shape(), b.Shape(), out.Strides(), a.Strides(), b.Strides())
			}
		}
	}
}

// Some CPUs multiply bfloat16s in pairs, by an instruction that takes subnormals for zeros.
func TestBFloat16ProductsAreExact(t *testing.T) {
	r := newProductRig(t)
	shapes := [][3]int{{14, 33, 90}, {31, 2100, 20}, {3, 40, 70}, {25, 1, 40}}
	if testing.Short() {
		shapes = shapes[:1]
	}
	for trial := range 5 * len(shapes) {
		rows, depth, features := shapes[trial/5][0], shapes[trial/5][1], shapes[trial/5][2]
		// All but the first make a factor, the sums or the bias subnormal.
		scales := [][3]float64{{1, 1, 1}, {0x1p-130, 0x1p100, 0}, {0x1p100, 0x1p-130, 0}, {0x1p-65, 0x1p-65, 0}, {0, 1, 0x1p-130}}[trial%5]
		x, w, bias := r.tensor(strided.BFloat16, rows, depth), r.tensor(strided.BFloat16, features, depth), r.tensor(strided.BFloat16, features)
		k, want := r.engines[0], strided.Auto(strided.Float64)
		for i, operand := range []*strided.Tensor{x, w, bias} {
			r.must(k.Mul(operand, operand, strided.Scalar(scales[i])))
		}
		r.must(k.Linear(want, x, w, bias, nil, kernels.LinearOptions{}))
		for _, k := range r.engines {
			for _, weights := range []*strided.Tensor{w, k.PackLinear(w)} {
				out := strided.Auto(strided.Float32)
				if r.must(k.Linear(out, x, weights, bias, nil, kernels.LinearOptions{})); !slices.Equal(r.values(out), r.values(want)) {
					t.Errorf("%v: wrong for %v by %v, with strides %v and %v, scaled by %v", k.ISA(), x.Shape(), w.Shape(), x.Strides(), w.Strides(), scales)
				}
			}
		}
	}
}

// The world cannot stop during a call of a loop, and each short run of a matrix may cost that a miss.
func TestProductsReadFewRunsAtOnce(t *testing.T) {
	const long = 1 << 16
	r := newProductRig(t)
	for _, isa := range dispatch.Available() {
		var plan dispatch.Plan
		k, err := kernels.New(kernels.Options{ISA: isa, Threads: 1, Trace: func(p dispatch.Plan) { plan = p }})
		r.must(err)
		for _, b := range []*strided.Tensor{strided.New(strided.Float32, long, 16).Transpose(0, 1), strided.New(strided.Float32, long, 80)} {
			r.must(k.MatMul(strided.Auto(strided.Float32), strided.New(strided.Float32, b.Dim(0)), b))
			if (plan.Method == "dot products" || plan.Method == "weighted rows") && slices.Max(plan.Tile) > long/8 {
				t.Errorf("%v: %s by %v take blocks of %v", isa, plan.Method, b.Shape(), plan.Tile)
			}
		}
	}
}

func TestComplexMatMulInBlocks(t *testing.T) {
	r := newProductRig(t)
	// Turning a by i and b by 1+i turns their real product by i-1.
	for _, dtype := range []strided.DType{strided.Complex64, strided.Complex128} {
		a, b := r.tensor(dtype, 26, 1100), r.tensor(dtype, 1100, 35)
		k, want := r.engines[0], strided.Auto(strided.Float64)
		r.must(k.MatMul(want, a.Real(), b.Real()), k.Mul(a, a, strided.Scalar(1i)), k.Mul(b, b, strided.Scalar(1+1i)))
		for _, k := range r.engines {
			out := strided.NewInOrder(dtype, r.Perm(2), 26, 35)
			r.must(k.MatMul(out, a, b), k.Neg(out.Real(), out.Real()))
			if !slices.Equal(r.values(out.Real()), r.values(want)) || !slices.Equal(r.values(out.Imag()), r.values(want)) {
				t.Errorf("%v on %d threads: wrong for %v", k.ISA(), k.Threads(), dtype)
			}
		}
	}
}

func TestPackedWeightsAreAnOrdinaryTensor(t *testing.T) {
	r := newProductRig(t)
	x, w := r.tensor(strided.Float32, 30, 20), r.tensor(strided.Float32, 20, 20)
	best := r.engines[len(r.engines)-1]
	turned, err := best.PackLinear(w).TransposeInPlace(0, 1)
	r.must(err)
	for name, pair := range map[string][2]*strided.Tensor{
		"as it is":            {best.PackLinear(w), w},
		"a view":              {best.PackLinear(w).Transpose(0, 1), w.Transpose(0, 1)},
		"transposed in place": {turned, w.Transpose(0, 1)},
	} {
		for _, k := range r.engines {
			for _, dtype := range []strided.DType{strided.Float32, strided.Float64} {
				var results [2][]float64
				for i, weights := range pair {
					out := strided.Auto(dtype)
					r.must(k.Linear(out, x, weights, nil, nil, kernels.LinearOptions{}), k.MatMul(out, out, weights))
					results[i] = r.values(out)
				}
				if !slices.Equal(results[0], results[1]) {
					t.Errorf("%s, on %v in %v: packing changed the result", name, k.ISA(), dtype)
				}
			}
		}
	}
	if err := best.Relu(best.PackLinear(w), w); !errors.Is(err, strided.ErrReadOnly) {
		t.Errorf("writing to packed weights: got %v", err)
	}
}

func TestPackLinearRefuses(t *testing.T) {
	for want, w := range map[error]*strided.Tensor{
		strided.ErrInvalid:  nil,
		strided.ErrShape:    strided.New(strided.Float32, 3),
		strided.ErrDType:    strided.New(strided.Int8, 3, 3),
		strided.ErrTooLarge: strided.Scalar(float32(1)).Expand(1, strided.MaxAlloc/8),
	} {
		if err := kernels.Default().PackLinear(w).Err(); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

// Each shape takes several blocks of keys. In some, the last key and value are NaN, which only the last query may see.
func TestAttentionInBlocks(t *testing.T) {
	r := newProductRig(t)
	shapes := [][4]int{{2, 700, 4, 20}, {70, 520, 24, 9}, {300, 260, 8, 8}, {1, 1400, 64, 70}, {7, 300, 5, 3}, {27, 20, 5, 3}, {130, 2100, 1, 64}}
	if testing.Short() {
		shapes = shapes[:1]
	}
	for trial := range 2 * len(shapes) {
		shape, plain := shapes[trial/2], trial%2 == 1
		queries, keys, depth, features := shape[0], shape[1], shape[2], shape[3]
		q, key, value := r.tensor(strided.Float32, 3, queries, depth), r.tensor(strided.Float32, 1, keys, depth), r.tensor(strided.Float16, 1, keys, features)
		mask, k := r.tensor(strided.Float32, queries, keys), r.engines[0]
		if plain { // the heads can then be taken as one
			dense := strided.New(strided.Float32, q.Shape()...)
			r.must(k.Copy(dense, q))
			q, mask = dense, mask.Select(0, 0)
		}

		scores, seen, product := strided.Auto(strided.Float64), strided.New(strided.Bool, queries, keys), strided.Auto(strided.Float64)
		r.must(k.Fill(seen, strided.Scalar(true)), k.Tril(seen, seen, keys-queries), k.MatMul(scores, q, key.Transpose(1, 2)))
		r.must(k.Add(scores, scores, mask), k.Where(scores, seen, scores, strided.Scalar(math.Inf(-1))), k.Softmax(scores, scores, -1), k.MatMul(product, scores, value))
		want := r.values(product)
		spoilt := !plain || queries == 7
		if spoilt {
			r.must(k.Fill(key.Select(1, -1), strided.Scalar(math.NaN())), k.Fill(value.Select(1, -1), strided.Scalar(math.NaN())))
		}

		for _, k := range r.engines {
			out, where := strided.Auto(strided.Float32), fmt.Sprint(k.ISA(), shape)
			r.must(k.Attention(out, q, key, value, mask, kernels.AttentionOptions{Causal: true, Scale: 1}))
			for i, got := range r.values(out) {
				query := i / features % queries
				switch {
				case spoilt && query == queries-1:
					if !math.IsNaN(got) {
						t.Fatalf("%s: the last query lost its NaN", where)
					}
				case query < queries-keys && got != 0:
					t.Fatalf("%s: query %d sees no key, but gives %v", where, query, got)
				case query >= queries-keys && !(math.Abs(got-want[i]) < 1e-5):
					t.Fatalf("%s: query %d gives %v, want %v", where, query, got, want[i])
				}
			}
		}
	}
}

// The last block of queries leaves some lanes spare, which the block before it had filled.
func TestAttentionBlocksAreIndependent(t *testing.T) {
	r := newProductRig(t)
	q, key, value := r.tensor(strided.Float32, 116, 8), r.tensor(strided.Float32, 116, 8), r.tensor(strided.Float32, 116, 8)
	for _, k := range r.engines {
		var results [2][]float64
		for i, x := range []float64{1, math.NaN()} {
			out := strided.Auto(strided.Float32)
			r.must(k.Fill(q.Select(0, 60), strided.Scalar(x)), k.Attention(out, q, key, value, nil, kernels.AttentionOptions{Causal: true}))
			results[i] = r.values(out.Slice(0, 64, 116))
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("%v on %d threads: a NaN in one query changed the bits of another block", k.ISA(), k.Threads())
		}
	}
}
