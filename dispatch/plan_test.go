package dispatch_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

func f32(shape ...int) *strided.Tensor { return strided.New(strided.Float32, shape...) }

func channelsLast(shape ...int) *strided.Tensor {
	return strided.NewInOrder(strided.Float32, strided.ChannelsLast(len(shape)), shape...)
}

func TestCollapse(t *testing.T) {
	for name, c := range map[string]struct {
		operands []*strided.Tensor
		want     []int // innermost first
	}{
		"dense":             {[]*strided.Tensor{f32(2, 3, 4), f32(2, 3, 4)}, []int{24}},
		"channels-last":     {[]*strided.Tensor{channelsLast(2, 3, 4, 5), channelsLast(2, 3, 4, 5)}, []int{120}},
		"dims of size 1":    {[]*strided.Tensor{f32(1, 5, 1, 6), f32(5, 1, 6)}, []int{30}},
		"both flipped":      {[]*strided.Tensor{f32(4, 5).Flip(0), f32(4, 5).Flip(0)}, []int{20}},
		"a bias":            {[]*strided.Tensor{channelsLast(2, 3, 4, 5), f32(3, 1, 1)}, []int{3, 40}},
		"the output wins":   {[]*strided.Tensor{f32(4, 5), f32(5, 4).Transpose(0, 1)}, []int{5, 4}},
		"two inputs win":    {[]*strided.Tensor{f32(4, 5), f32(5, 4).Transpose(0, 1), f32(5, 4).Transpose(0, 1)}, []int{4, 5}},
		"wider elements do": {[]*strided.Tensor{strided.New(strided.Uint8, 4, 5), f32(5, 4).Transpose(0, 1)}, []int{4, 5}},
		"one element":       {[]*strided.Tensor{f32(1, 1), strided.Scalar(2)}, []int{}},
	} {
		var s dispatch.Space
		s.Reset(c.operands[0])
		for _, x := range c.operands {
			s.Add(x)
		}
		if s.Collapse(); !slices.Equal(s.Size[:s.Rank], c.want) {
			t.Errorf("%s: got sizes %v, want %v", name, s.Size[:s.Rank], c.want)
		}
	}
}

func TestEachLayoutTakesItsVectorPath(t *testing.T) {
	const direct = dispatch.Direct
	for name, c := range map[string]struct {
		out, b *strided.Tensor
		want   [2]dispatch.Access // of the output and of b
	}{
		"runs":              {f32(90, 100), f32(90, 110).Slice(1, 0, 100), [...]dispatch.Access{direct, direct}},
		"constant in a run": {f32(200, 49), f32(200, 1), [...]dispatch.Access{direct, dispatch.Splat}},
		"three channels":    {channelsLast(1, 3, 90, 90), f32(1, 3, 90, 90), [...]dispatch.Access{direct, dispatch.Shuffle}},
		"a repeated run":    {channelsLast(1, 3, 90, 90), f32(3, 1, 1), [...]dispatch.Access{direct, dispatch.Pack}},
		"transposed":        {f32(90, 100), f32(100, 90).Transpose(0, 1), [...]dispatch.Access{direct, dispatch.Transpose}},
		"small gaps":        {f32(9000), f32(18000).Step(0, 2), [...]dispatch.Access{direct, dispatch.Shuffle}},
		"reversed":          {f32(9000), f32(9000).Flip(0), [...]dispatch.Access{direct, dispatch.Shuffle}},
		"large gaps":        {f32(900), f32(18000).Step(0, 20), [...]dispatch.Access{direct, dispatch.Gather}},
		"other dtypes":      {strided.New(strided.Float16, 9000), strided.New(strided.Uint8, 9000), [...]dispatch.Access{dispatch.Convert, dispatch.Convert}},
	} {
		for _, isa := range dispatch.Available()[1:] {
			var plan dispatch.Plan
			e, err := dispatch.New(isa, 1, func(p dispatch.Plan) { plan = p })
			if err != nil {
				t.Fatal(err)
			}
			a := strided.NewInOrder(strided.Float32, c.out.DimOrder(), c.out.Shape()...)
			e.Apply("Sub", &sub, strided.Float32, c.out, a, c.b)
			if plan.ISA != isa || !slices.Equal(plan.Operands, []dispatch.Access{c.want[0], direct, c.want[1]}) {
				t.Errorf("%s: got %q, want %v with %v", name, plan, isa, c.want)
			}
		}
	}
}

func TestAnOpWithoutVectorLoopsSaysSo(t *testing.T) {
	var plan dispatch.Plan
	e, err := dispatch.New(0, 1, func(p dispatch.Plan) { plan = p })
	if err != nil {
		t.Fatal(err)
	}
	e.Apply("Sub", &dispatch.Op{Scalar: sub.Scalar}, strided.Float32, f32(30, 40), f32(40, 30).Transpose(0, 1), f32(40))
	if want := "Sub: scalar float32 [30 40]; direct <- direct, direct; 1 thread"; plan.String() != want {
		t.Errorf("got %q, want %q", plan, want)
	}
}

func TestNewRefusesWhatItCannotHonour(t *testing.T) {
	for isa := dispatch.Scalar; isa <= dispatch.NEON+1; isa++ {
		_, err := dispatch.New(isa, 1, nil)
		if available := slices.Contains(dispatch.Available(), isa); available != (err == nil) || !available && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%v: got %v, with %v available", isa, err, dispatch.Available())
		}
	}
	for _, threads := range []int{-1, dispatch.MaxThreads + 1} {
		if _, err := dispatch.New(0, threads, nil); !errors.Is(err, strided.ErrInvalid) {
			t.Errorf("%d threads: got %v", threads, err)
		}
	}
	if _, err := dispatch.ParseISA("sse"); !errors.Is(err, strided.ErrInvalid) {
		t.Errorf("ParseISA: got %v", err)
	}
}

func TestDescriptorsAreIndexedByDType(t *testing.T) {
	indices := []strided.DType{
		asm.Bool, asm.Int8, asm.Uint8, asm.Int16, asm.Uint16, asm.Int32, asm.Uint32, asm.Int64, asm.Uint64,
		asm.Float16, asm.BFloat16, asm.Float32, asm.Float64, asm.Complex32, asm.Complex64, asm.Complex128,
	}
	if !slices.Equal(indices, strided.DTypes()) {
		t.Errorf("asm has %v, and strided %v", indices, strided.DTypes())
	}
}
