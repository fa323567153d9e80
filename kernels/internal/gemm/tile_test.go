package gemm

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/strided"
)

func TestTilesEqualThePlainLoop(t *testing.T) {
	for _, isa := range dispatch.Available() {
		testTiles[float32](t, isa, strided.Float32)
		testTiles[float64](t, isa, strided.Float64)
	}
}

// testTiles uses small integers, whose sums are exact.
func testTiles[T float32 | float64](t *testing.T, isa dispatch.ISA, dtype strided.DType) {
	random := rand.New(rand.NewPCG(1, 2))
	fill := func(n int) []T {
		values := make([]T, n)
		for i := range values {
			values[i] = T(random.IntN(9) - 4)
		}
		return values
	}
	tiles, size := new(Tiles), dtype.Size()
	tiles.Reset(isa, dtype)
	matrix := func(values []T, stride, step int) Matrix {
		return Matrix{unsafe.Pointer(&values[0]), stride * size, step * size}
	}
	for trial := range 60 {
		rows, columns, depth := 1+trial%28, 1+random.IntN(2*tiles.Width), 1+random.IntN(3)
		a, b, start, residual := fill(rows*depth+1), fill(2*depth*columns), fill(rows+columns), fill(rows*columns)
		got := fill(rows * (columns + 1))
		want, byRow := slices.Clone(got), trial%2
		tiles.Run(&Product{
			Rows: rows, Columns: columns, Depth: depth,
			A: matrix(a, 1, rows), B: tiles.InPlace(matrix(b, columns, 1)), C: matrix(got, columns+1, 1),
			Taps:  []Tap{{A: size}, {B: depth * columns * size}},
			Start: matrix(start, byRow, 1-byRow), Residual: matrix(residual, columns, 1),
			Clamp: Clamp{true, -20, 15},
		})
		for r := range rows {
			for c := range columns {
				sum := start[r*byRow+c*(1-byRow)] + residual[r*columns+c]
				for k := range depth {
					sum += a[1+r+k*rows]*b[k*columns+c] + a[r+k*rows]*b[(depth+k)*columns+c]
				}
				want[r*(columns+1)+c] = min(max(sum, -20), 15)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%v %v, %d×%d×%d: got %v, want %v", isa, dtype, rows, depth, columns, got, want)
		}
	}
}
