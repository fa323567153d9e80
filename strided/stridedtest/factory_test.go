package stridedtest_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/strided"
	st "github.com/stridewise/stridewise/strided/stridedtest"
)

// recorder stands in for a test, and keeps what would have failed or skipped it.
type recorder struct {
	testing.TB
	log      strings.Builder
	cleanups []func()
}

func (r *recorder) Helper()                           {}
func (r *recorder) Cleanup(f func())                  { r.cleanups = append(r.cleanups, f) }
func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.log, format, args...) }
func (r *recorder) Fatal(args ...any)                 { fmt.Fprint(&r.log, args...); runtime.Goexit() }
func (r *recorder) Skip(args ...any)                  { r.Fatal(append([]any{"skipped: "}, args...)...) }

// complaints returns what a factory reports while test uses it.
func complaints(test func(f *st.Factory)) string {
	r, done := new(recorder), make(chan struct{})
	go func() {
		defer close(done)
		test(st.New(r, strided.Float32))
	}()
	<-done
	for _, cleanup := range r.cleanups {
		cleanup()
	}
	return r.log.String()
}

func read(t *testing.T, x *strided.Tensor) *st.Array {
	t.Helper()
	a, err := st.Read(x)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestFactoryMakesEveryDTypeAndSizing(t *testing.T) {
	six, zeros, ones := st.Values(0, 1, 2, 3, 4, 5), make([]int, 6), slices.Repeat([]int{1}, 6)
	nchw, rows, last := []int{1, 2, 1, 3}, []int{6, 3, 3, 1}, []int{6, 1, 6, 2}
	inOrder, interleaved := []int{0, 1, 2, 3, 4, 5}, []int{0, 2, 4, 1, 3, 5}
	for _, dtype := range strided.DTypes() {
		static := st.New(t, dtype)
		for growth, f := range map[error]*st.Factory{strided.ErrShape: static, strided.ErrTooLarge: static.Bounded(), nil: static.Unbounded()} {
			like := strided.New(strided.Int8, nchw...)
			for i, c := range []struct {
				x               *strided.Tensor
				strides, values []int
			}{
				{f.Make(nchw, six), rows, inOrder},
				{f.Range(nchw...), rows, inOrder},
				{f.WithOrder(nchw, []int{3, 2, 1, 0}, six), []int{1, 1, 2, 2}, interleaved},
				{f.WithStrides(nchw, last, six), last, interleaved},
				{f.ChannelsLast(nchw, six), last, interleaved},
				{f.ChannelsLastCopy(f.Range(nchw...)), last, inOrder},
				{f.Zeros(nchw...), rows, zeros},
				{f.ZerosLike(like), rows, zeros},
				{f.ZerosLikeEach(strided.Scalar(1), like)[1], rows, zeros},
				{f.ZerosChannelsLast(nchw...), last, zeros},
				{f.Ones(nchw...), rows, ones},
				{f.OnesLike(like), rows, ones},
				{f.OnesChannelsLast(nchw...), last, ones},
			} {
				want := (&st.Array{Values: st.Values(c.values...)}).To(dtype).Values
				if c.x.DType() != dtype || !slices.Equal(c.x.Strides(), c.strides) || !slices.Equal(read(t, c.x).Values, want) {
					t.Errorf("case %d: %v with strides %v, want %v with strides %v", i, c.x, c.x.Strides(), want, c.strides)
				}
				if err := c.x.CheckResize([]int{2, 2, 2, 2}); !errors.Is(err, growth) {
					t.Errorf("case %d: growing gives %v, want %v", i, err, growth)
				}
			}
		}
	}
}

func TestFactoryAcceptsAndRefuses(t *testing.T) {
	values := func(n int) []st.Value { return make([]st.Value, n) }
	for i, c := range []struct {
		use  func(f *st.Factory)
		says string
	}{
		{func(f *st.Factory) { f.WithStrides([]int{1, 2, 3}, []int{1, 1, 2}, values(6)) }, ""},
		{func(f *st.Factory) { f.WithStrides([]int{2, 0, 3}, []int{3, 3, 1}, nil) }, ""},
		{func(f *st.Factory) { f.OnesChannelsLast(2, 3, 1, 2, 2) }, ""},
		{func(f *st.Factory) { f.WithStrides([]int{2, 2, 2}, []int{1, 1, 1}, values(8)) }, "not dense"},
		{func(f *st.Factory) { f.WithStrides([]int{2, 0, 3}, []int{0, 3, 1}, nil) }, "not dense"},
		{func(f *st.Factory) { f.WithStrides([]int{2}, []int{1, 1}, values(2)) }, "not dense"},
		{func(f *st.Factory) { f.WithOrder([]int{2, 2, 2}, []int{1, 1, 1}, values(8)) }, "named twice"},
		{func(f *st.Factory) { f.Make([]int{2, 2}, values(3)) }, "the data has 3"},
		{func(f *st.Factory) { f.ZerosChannelsLast(2, 2, 2) }, "4 or 5 dims"},
		{func(f *st.Factory) { f.Zeros(-2) }, "negative"},
		{func(f *st.Factory) { f.Range(strided.MaxBytes) }, "too large"},
		{func(f *st.Factory) { f.ZerosLike(nil) }, "nil"},
		{func(f *st.Factory) { f.InLayout(f.Range(5), st.Transposed) }, "skipped: stridedtest: the layout does not apply"},
		{func(f *st.Factory) {
			gap := f.InLayout(f.Range(5), st.Doubled).AsStrided(nil, nil, 3)
			f.Near(gap, strided.Scalar(math.NaN()), 0)
			if err := strided.Set(gap, float32(0)); err != nil {
				t.Error(err)
			}
		}, "doubled float32[5] strides [2], seed 1: a gap was written: byte 12"},
		{func(f *st.Factory) {
			f = f.Seeded(7)
			f.Near(f.InLayout(f.Range(2, 2), st.Transposed), f.Make([]int{2, 2}, st.Values(0, 1, 2.5, 3)), 1, f.InLayout(f.Ones(3), st.Broadcast))
		}, "at [1 0] got 2, want 2.5, 2.1e+06 ULPs apart where 1 are allowed (1 of 4 wrong)\n" +
			"result: transposed float32[2 2] strides [1 2]\ninput 0: broadcast float32[3] strides [0]\nseed 7"},
	} {
		if got := complaints(c.use); !strings.Contains(got, c.says) || c.says == "" && got != "" {
			t.Errorf("case %d: got %q, want %q", i, got, c.says)
		}
	}
}

func TestRandomIsSeededAndInRange(t *testing.T) {
	for _, dtype := range strided.DTypes() {
		f := st.New(t, dtype)
		x := f.Seeded(5).Random(-2, 3, 200)
		if st.Identical(x, f.Seeded(5).Random(-2, 3, 200)) != nil || st.Identical(x, f.Seeded(6).Random(-2, 3, 200)) == nil {
			t.Errorf("%v: values do not follow the seed", dtype)
		}
		low, high := math.Inf(1), math.Inf(-1)
		for _, v := range read(t, x).Values {
			low, high = min(low, v.Float()), max(high, v.Float())
		}
		lowest, highest := st.Limits(dtype)
		if math.Floor(low) != max(-2, lowest.Float()) || math.Ceil(high) != min(3, highest.Float()) {
			t.Errorf("%v: values run from %v to %v", dtype, low, high)
		}
	}
}
