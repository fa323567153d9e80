package reduce

import (
	"math"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
)

// These are the steps' loops in plain Go.

type (
	float   interface{ float32 | float64 }
	ordered interface {
		float | int8 | uint8 | int32 | int64 | uint64
	}
)

// A line is one line of a tile.
type line[T any] struct {
	first   unsafe.Pointer
	step, n int
}

func (l line[T]) at(i int) *T { return (*T)(unsafe.Add(l.first, i*l.step)) }

func countLines(a *asm.ReduceArgs) int {
	if a.Columns {
		return a.N
	}
	return a.Rows
}

func lineOf[T any](a *asm.ReduceArgs, tile unsafe.Pointer, stride, i int) line[T] {
	size := int(unsafe.Sizeof(*new(T)))
	if a.Columns {
		return line[T]{unsafe.Add(tile, i*size), stride, a.Rows}
	}
	return line[T]{unsafe.Add(tile, i*stride), size, a.N}
}

// element returns the address of an element of an array.
func element[T any](first unsafe.Pointer, i int) *T {
	return (*T)(unsafe.Add(first, i*int(unsafe.Sizeof(*new(T)))))
}

// eachFold sets the first result of each line.
func eachFold[T, Result any](a *asm.ReduceArgs, fold func(i int, x line[T]) Result) {
	for i := range countLines(a) {
		*element[Result](a.Result[0], i) = fold(i, lineOf[T](a, a.X, a.XStride, i))
	}
}

func sum[T float | int64](a *asm.ReduceArgs) {
	eachFold(a, func(_ int, x line[T]) (total T) {
		for first := 0; first < x.n; first += chain {
			var sum T
			for j := first; j < min(first+chain, x.n); j++ {
				sum += *x.at(j)
			}
			total += sum
		}
		return total
	})
}

func product[T float | int64 | complex128](a *asm.ReduceArgs) {
	eachFold(a, func(_ int, x line[T]) T {
		product := *x.at(0)
		for j := 1; j < x.n; j++ {
			product *= *x.at(j)
		}
		return product
	})
}

func largest[T ordered](a *asm.ReduceArgs) {
	eachFold(a, func(_ int, x line[T]) T {
		best := *x.at(0)
		for j := range x.n {
			best = max(best, *x.at(j))
		}
		return best
	})
}

func smallest[T ordered](a *asm.ReduceArgs) {
	eachFold(a, func(_ int, x line[T]) T {
		best := *x.at(0)
		for j := range x.n {
			best = min(best, *x.at(j))
		}
		return best
	})
}

// findFirst gives the first element that no other beats, and its place. NaN beats all.
func findFirst[T ordered, Place int32 | int64](a *asm.ReduceArgs, beats func(x, best T) bool) {
	eachFold(a, func(i int, x line[T]) T {
		best, place := *x.at(0), 0
		for j := 1; j < x.n && best == best; j++ {
			if v := *x.at(j); v != v || beats(v, best) {
				best, place = v, j
			}
		}
		*element[Place](a.Result[1], i) = Place(place)
		return best
	})
}

func findLargest[T ordered, Place int32 | int64](a *asm.ReduceArgs) {
	findFirst[T, Place](a, func(x, best T) bool { return x > best })
}

func findSmallest[T ordered, Place int32 | int64](a *asm.ReduceArgs) {
	findFirst[T, Place](a, func(x, best T) bool { return x < best })
}

func squares[T float](a *asm.ReduceArgs) {
	eachFold(a, func(_ int, x line[T]) (sum T) {
		for j := range x.n {
			sum += *x.at(j) * *x.at(j)
		}
		return sum
	})
}

func moments[T float](a *asm.ReduceArgs) {
	eachFold(a, func(i int, x line[T]) (sum T) {
		var squares T
		for j := range x.n {
			v := *x.at(j)
			sum, squares = sum+v, squares+v*v
		}
		*element[T](a.Result[1], i) = squares
		return sum
	})
}

func sumExp[T float](a *asm.ReduceArgs) {
	eachFold(a, func(i int, x line[T]) (sum T) {
		for j := range x.n {
			term := T(math.Exp(float64(*x.at(j) - *element[T](a.Shift, i))))
			if sum += term; a.Out != nil {
				*lineOf[T](a, a.Out, a.OutStride, i).at(j) = term
			}
		}
		return sum
	})
}

func scan[T float | int64](a *asm.ReduceArgs) {
	eachFold(a, func(i int, x line[T]) (sum T) {
		out, base := lineOf[T](a, a.Out, a.OutStride, i), *element[T](a.Shift, i)
		for j := range x.n {
			sum += *x.at(j)
			*out.at(j) = sum + base
		}
		return sum
	})
}

// eachMap sets element j of each line i of the output.
func eachMap[T any](a *asm.ReduceArgs, f func(x T, i, j int) T) {
	for i := range countLines(a) {
		x, out := lineOf[T](a, a.X, a.XStride, i), lineOf[T](a, a.Out, a.OutStride, i)
		for j := range x.n {
			*out.at(j) = f(*x.at(j), i, j)
		}
	}
}

func scaled[T float](a *asm.ReduceArgs) {
	eachMap(a, func(x T, i, _ int) T { return x * *element[T](a.Scale, i) })
}

func affine[T float](a *asm.ReduceArgs) {
	eachMap(a, func(x T, i, _ int) T { return standardized(a, x, i) + *element[T](a.Offset, i) })
}

func weighted[T float](a *asm.ReduceArgs) {
	eachMap(a, func(x T, i, j int) T { return x * *element[T](a.Scale, i) * *element[T](a.Weight, j) })
}

func biased[T float](a *asm.ReduceArgs) {
	eachMap(a, func(x T, i, j int) T { return standardized(a, x, i)**element[T](a.Weight, j) + *element[T](a.Bias, j) })
}

func standardized[T float](a *asm.ReduceArgs, x T, i int) T {
	return (x - *element[T](a.Shift, i)) * *element[T](a.Scale, i)
}

// eachResult calls f with each line's first result.
func eachResult[T float](a *asm.ReduceArgs, f func(i int, result *T)) {
	for i := range a.N {
		f(i, element[T](a.Result[0], i))
	}
}

func divide[T float](a *asm.ReduceArgs) {
	eachResult(a, func(_ int, sum *T) {
		if *sum /= T(a.Count.Float64); !isFinite(*sum) {
			a.Again = 1
		}
	})
}

func centre[T float](a *asm.ReduceArgs) {
	eachResult(a, func(i int, sum *T) {
		mean, squares, offset := *sum/T(a.Count.Float64), *element[T](a.Result[1], i), element[T](a.Offset, i)
		spread := squares - *sum*mean
		*element[T](a.Shift, i), *sum = mean-*offset, max(spread, -spread)
		if sound := squares/8 <= spread && isFinite(spread); !sound {
			*offset, a.Again = *offset-mean, 1
		}
	})
	inverseRoot[T](a)
}

func inverseRoot[T float](a *asm.ReduceArgs) {
	eachResult(a, func(i int, sum *T) {
		*element[T](a.Scale, i) = T(1 / math.Sqrt(float64(*sum)/a.Count.Float64+a.Epsilon.Float64))
		if !isFinite(*sum) {
			a.Again = 1
		}
	})
}

func weigh[T float](a *asm.ReduceArgs) {
	for i := range a.N {
		*element[T](a.Scale, i) *= *element[T](a.Weight, i)
	}
}

func root[T float](a *asm.ReduceArgs) {
	eachResult(a, func(i int, sum *T) {
		*element[T](a.Scale, i) = T(math.Sqrt(float64(*sum)))
		if math.IsInf(float64(*sum), 1) || *sum < T(a.Epsilon.Float64) {
			a.Again = 1
		}
	})
}

func invert[T float](a *asm.ReduceArgs) {
	eachResult(a, func(i int, sum *T) { *element[T](a.Scale, i) = 1 / *sum })
}

func logarithm[T float](a *asm.ReduceArgs) {
	eachResult(a, func(i int, sum *T) {
		log, shift := T(math.Log(float64(*sum))), *element[T](a.Shift, i)
		if *element[T](a.Offset, i), *sum = -log, shift; !math.IsInf(float64(shift), 0) {
			*sum += log
		}
	})
}
