package kerneltest

import (
	"math"
	"slices"

	"github.com/stridewise/stridewise/strided/stridedtest"
)

// overDims holds the attributes of an op that works on lines: the elements that differ only in some dims.
type overDims struct {
	dims    []int // nil for all
	keepDim bool
}

func (o overDims) covers(d, rank int) bool {
	return o.dims == nil || slices.Contains(o.dims, d) || slices.Contains(o.dims, d-rank)
}

// shapeLeft returns the shape without the dims.
func (o overDims) shapeLeft(shape []int) []int {
	left := []int{}
	for d, size := range shape {
		if !o.covers(d, len(shape)) {
			left = append(left, size)
		} else if o.keepDim {
			left = append(left, 1)
		}
	}
	return left
}

// lines returns the row-major places of each line's elements.
func (o overDims) lines(shape []int) [][]int {
	starts, steps, stride := []int{0}, []int{0}, 1
	for d, size := range slices.Backward(shape) {
		inner := &starts
		if o.covers(d, len(shape)) {
			inner = &steps
		}
		var places []int
		for i := range size {
			for _, place := range *inner {
				places = append(places, i*stride+place)
			}
		}
		*inner, stride = places, stride*size
	}
	lines := make([][]int, len(starts))
	for i, start := range starts {
		for _, step := range steps {
			lines[i] = append(lines[i], start+step)
		}
	}
	return lines
}

// fold returns f of each line.
func (o overDims) fold(x *Array, f func(line []Value) Value) *Array {
	result := &Array{Shape: o.shapeLeft(x.Shape)}
	for _, places := range o.lines(x.Shape) {
		result.Values = append(result.Values, f(valuesAt(x, places)))
	}
	return result
}

// rewrite returns an array of the given shape, whose lines are f of those of x.
func (o overDims) rewrite(x *Array, shape []int, f func(line []Value) []Value) *Array {
	result, from := stridedtest.Tabulate(shape, func([]int) Value { return Value{} }), o.lines(x.Shape)
	for i, places := range o.lines(shape) {
		line := f(valuesAt(x, from[i]))
		for j, place := range places {
			result.Values[place] = line[j]
		}
	}
	return result
}

func valuesAt(x *Array, places []int) []Value {
	values := make([]Value, len(places))
	for i, place := range places {
		values[i] = x.Values[place]
	}
	return values
}

// sumOver returns the sum of f over a line of real numbers.
func sumOver(line []Value, f func(x float64) float64) (sum float64) {
	lost := 0.0 // to rounding, which on a long line is more than a float64 op is allowed
	for _, v := range line {
		term := f(v.Float())
		next := sum + term
		taken := next - sum
		sum, lost = next, lost+(sum-(next-taken))+(term-taken)
	}
	if math.IsNaN(lost) { // as after an infinity
		return sum
	}
	return sum + lost
}

// momentsOf returns a line's mean, and the sum of the squared distances from it.
func momentsOf(line []Value) (mean, spread float64) {
	mean = sumOver(line, func(x float64) float64 { return x }) / float64(len(line))
	mean += sumOver(line, func(x float64) float64 { return x - mean }) / float64(len(line)) // exact if all are equal
	return mean, sumOver(line, func(x float64) float64 { return (x - mean) * (x - mean) })
}

// A lineShape is an input's shape, and the dims that its lines run along.
type lineShape struct {
	shape []int
	dims  []int
}

// lineShapes returns cases that put lines in rows and in columns, short and long. The first dtype gets more.
func lineShapes(g *Gen, manyDims bool) []lineShape {
	shapes := []lineShape{{[]int{2, 3, 5, 19}, []int{-1}}, {[]int{2, 5, 3, 11}, []int{1}}}
	if manyDims {
		shapes = append(shapes, lineShape{[]int{3, 4, 2, 9}, []int{0, 2, 3}})
	}
	if g.First() {
		shapes = append(shapes,
			lineShape{[]int{70, 3}, []int{1}}, lineShape{[]int{150, 3}, []int{0}}, lineShape{[]int{2, 300}, []int{1}},
			lineShape{[]int{131, 9}, []int{0}}, lineShape{[]int{37, 1}, []int{1}}, lineShape{[]int{1, 203}, []int{1}}, lineShape{[]int{0, 3}, []int{1}})
	}
	return shapes
}
