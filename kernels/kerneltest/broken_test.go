package kerneltest_test

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stridewise/stridewise/kernels/kerneltest"
	"github.com/stridewise/stridewise/strided"
	st "github.com/stridewise/stridewise/strided/stridedtest"
)

// An operand is a float32 tensor as a bare kernel sees it.
type operand struct {
	base           unsafe.Pointer
	offset         int
	shape, strides []int
}

func operandOf(a kerneltest.Args, t *strided.Tensor) operand {
	mem, offset := a.Memory(t)
	return operand{unsafe.Pointer(unsafe.SliceData(mem)), offset, t.Shape(), t.Strides()}
}

// cell goes by bytes, since memory may be misaligned.
func (o operand) cell(at int) *[4]byte { return (*[4]byte)(unsafe.Add(o.base, 4*at)) }

func (o operand) at(index []int) *[4]byte {
	at := o.offset
	for d, i := range index {
		at += i * o.strides[d]
	}
	return o.cell(at)
}

// negate is the correct kernel, which the broken ones below misuse.
func negate(out, x operand) {
	for _, index := range st.Indices(out.shape) {
		var v float32
		*(*[4]byte)(unsafe.Pointer(&v)) = *x.at(index)
		v = -v
		*out.at(index) = *(*[4]byte)(unsafe.Pointer(&v))
	}
}

func negation(kernel func(a kerneltest.Args, out, x operand)) kerneltest.Op {
	return kerneltest.Elementwise(kerneltest.Op{
		Name: "Negate", DTypes: []strided.DType{strided.Float32},
		Func: func(a kerneltest.Args) error {
			if a.Out[0].Len() > 0 {
				kernel(a, operandOf(a, a.Out[0]), operandOf(a, a.In[0]))
			}
			return nil
		},
	}, kerneltest.Unary{Float: func(x float64) float64 { return -x }})
}

var sink [4]byte

var brokenKernels = []struct {
	flaw   string
	kernel func(a kerneltest.Args, out, x operand)
	says   string
	guard  bool // only a guard page catches it
}{
	{flaw: "Ignores strides", says: "got", kernel: func(a kerneltest.Args, out, x operand) {
		x.strides = strided.New(strided.Float32, x.shape...).Strides()
		if mem, _ := a.Memory(a.In[0]); 4*(x.offset+a.In[0].Len()) > len(mem) {
			x = operand{strided.New(strided.Float32, x.shape...).UnsafePointer(), 0, x.shape, x.strides} // wrong, but safely
		}
		negate(out, x)
	}},
	{flaw: "Is wrong only on channels-last", says: "got", kernel: func(a kerneltest.Args, out, x operand) {
		if len(x.shape) == 4 && a.In[0].SameLayout(strided.NewInOrder(strided.Float32, strided.ChannelsLast(4), x.shape...)) {
			x.strides = strided.New(strided.Float32, x.shape...).Strides()
		}
		negate(out, x)
	}},
	{flaw: "Forgets the offset", says: "got", kernel: func(a kerneltest.Args, out, x operand) {
		if x.offset = 0; slices.ContainsFunc(x.strides, func(s int) bool { return s < 0 }) {
			x.strides = make([]int, len(x.shape)) // wrong, but without running off the front
		}
		negate(out, x)
	}},
	{flaw: "Drops the tail", says: "got NaN", kernel: func(a kerneltest.Args, out, x operand) {
		if last := len(out.shape) - 1; last >= 0 && out.shape[last] > 64 {
			out.shape[last] &^= 7
		}
		negate(out, x)
	}},
	{flaw: "Writes into a gap", says: "a gap was written", kernel: func(a kerneltest.Args, out, x operand) {
		negate(out, x)
		if len(out.shape) == 1 && out.strides[0] > 1 {
			*out.cell(out.offset + 1) = [4]byte{}
		}
	}},
	{flaw: "Reads past the end", says: "outside every operand", guard: true, kernel: func(a kerneltest.Args, out, x operand) {
		negate(out, x)
		if a.In[0].IsContiguous() {
			sink = *x.cell(x.offset + a.In[0].Len())
		}
	}},
	{flaw: "Reads before the start", says: "outside every operand", guard: true, kernel: func(a kerneltest.Args, out, x operand) {
		negate(out, x)
		sink = *x.cell(-1)
	}},
	{flaw: "Is wrong only in place", says: "in place on input 0", kernel: func(a kerneltest.Args, out, x operand) {
		for _, index := range st.Indices(out.shape) {
			*out.at(index) = [4]byte{}
		}
		negate(out, x)
	}},
	{flaw: "Writes its input", says: "input 0: an element was written", kernel: func(a kerneltest.Args, out, x operand) {
		if negate(out, x); a.In[0] != a.Out[0] {
			negate(x, x)
		}
	}},
	{flaw: "Assumes alignment", says: "got", kernel: func(a kerneltest.Args, out, x operand) {
		x.base = unsafe.Add(x.base, -int(uintptr(x.base)%4))
		negate(out, x)
	}},
	{flaw: "Takes a stride of 0 for 1", says: "got", kernel: func(a kerneltest.Args, out, x operand) {
		if d := slices.Index(x.strides, 0); d >= 0 && x.shape[d] <= 16 { // any further would leave the margin
			x.strides[d] = 1
		}
		negate(out, x)
	}},
}

func TestACorrectKernelPasses(t *testing.T) {
	op := negation(func(_ kerneltest.Args, out, x operand) { negate(out, x) })
	for _, depth := range []kerneltest.Depth{kerneltest.Quick, kerneltest.Pairs, kerneltest.Full} {
		if depth > kerneltest.Quick && testing.Short() {
			break
		}
		if err := (kerneltest.Runner{Depth: depth}).Check(op); err != nil {
			t.Error(err)
		}
	}
}

// The docs say which layouts catch each kernel, and this test holds them to it.
func TestBrokenKernelsAreCaught(t *testing.T) {
	page := readPage(t, "testing.md")
	for _, broken := range brokenKernels {
		t.Run(broken.flaw, func(t *testing.T) {
			if broken.guard && !st.Guarded() {
				t.Skip("no guard pages here")
			}
			op := negation(broken.kernel)
			if err := (kerneltest.Runner{}).Check(op); err == nil || !strings.Contains(err.Error(), broken.says) {
				t.Fatalf("got %v, want a fault that says %q", err, broken.says)
			}
			if testing.Short() {
				return
			}
			var catchers []string
			for _, layout := range st.Layouts() {
				if (kerneltest.Runner{Layouts: []st.Layout{layout}}).Check(op) != nil {
					if catchers = append(catchers, layout.String()); layout == st.Contiguous {
						break // which is always tried, so it would stand in for all the rest
					}
				}
			}
			if row := fmt.Sprintf("| %s | %s", broken.flaw, strings.Join(catchers, ", ")); !strings.Contains(page, row+" |") {
				t.Errorf("docs/testing.md has no row %s |", row)
			}
		})
	}
}

// power returns the row of a complex32 power whose finite results are off by a factor.
func power(domain kerneltest.Domain, factor complex128) kerneltest.Op {
	return kerneltest.Elementwise(kerneltest.Op{
		Name: "Pow", DTypes: []strided.DType{strided.Complex32}, Domain: kerneltest.Everywhere(domain), Bound: kerneltest.Bound{ULPs: 4},
		Func: func(a kerneltest.Args) error {
			out := a.Out[0]
			base, err0 := strided.ToSlice[strided.C32](a.In[0].Expand(out.Shape()...))
			exponent, err1 := strided.ToSlice[strided.C32](a.In[1].Expand(out.Shape()...))
			err := errors.Join(err0, err1)
			for i, index := range st.Indices(out.Shape()) {
				z := cmplx.Pow(complex128(base[i].Complex64()), complex128(exponent[i].Complex64()))
				if math.Max(math.Abs(real(z)), math.Abs(imag(z))) < 65504 {
					z *= factor
				}
				err = errors.Join(err, strided.Set(out, strided.ToC32(z), index...))
			}
			return err
		},
	}, kerneltest.Binary{Complex: cmplx.Pow})
}

func TestAPowerThatIsWrongOnlyWhereFinite(t *testing.T) {
	r, tame, overflowing := kerneltest.Runner{Depth: kerneltest.Quick}, kerneltest.Domain{Low: 0.25, High: 2}, kerneltest.Domain{Low: 20, High: 30}
	if err := r.Check(power(tame, 1)); err != nil {
		t.Errorf("the correct power: %v", err)
	}
	if err := r.Check(power(tame, 1.01)); !errors.As(err, new(*st.Mismatch)) {
		t.Errorf("in its domain: got %v, want a mismatch", err)
	}
	// Here every result overflows, so a comparison alone would pass the broken kernel.
	if err := r.Check(power(overflowing, 1.01)); err == nil || !strings.Contains(err.Error(), "only 0 of 210 right answers are finite") {
		t.Errorf("out of its domain: got %v, want the sample to be rejected", err)
	}
}
