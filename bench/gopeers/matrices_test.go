package gopeers

import (
	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/f64"
	"github.com/viterin/vek"
	"github.com/viterin/vek/vek32"
	gonumblas "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"
)

// matrices is to square matrices what vectors is to vectors. A vector is a matrix's first row.
func matrices[T float](out, x, y array[T]) map[string]contest {
	o, a, b, n := out.ours, x.ours, y.ours, x.ours.Dim(0)
	row, vector, transposed := o.Select(0, 0), b.Select(0, 0), a.Transpose(0, 1)
	denseRow, denseVector := tensor.New(tensor.WithBacking(out.slice[:n])), tensor.New(tensor.WithBacking(y.slice[:n]))
	denseTransposed := x.dense.ShallowClone()
	check(denseTransposed.T())
	sum := func(dim int) contest {
		return contest{
			stridewise: func() error { return k.Sum(row, a, []int{dim}, false) },
			gorgonia:   func() { copy(out.slice, must(x.dense.Sum(dim)).Data().([]T)) },
		}
	}
	return map[string]contest{
		"matmul": {
			stridewise: func() error { return k.MatMul(o, a, b) },
			gorgonia:   func() { must(x.dense.MatMul(y.dense, tensor.WithReuse(out.dense))) },
		},
		"matvec": {
			stridewise: func() error { return k.MatMul(row, a, vector) },
			gorgonia:   func() { must(x.dense.MatVecMul(denseVector, tensor.WithReuse(denseRow))) },
		},
		"transpose": {
			stridewise: func() error { return k.Copy(o, transposed) },
			gorgonia:   func() { check(tensor.Copy(out.dense, denseTransposed)) },
		},
		"softmax": {
			stridewise: func() error { return k.Softmax(o, a, 1) },
			gorgonia:   func() { copy(out.slice, must(tensor.SoftMax(x.dense, 1)).Data().([]T)) },
		},
		"sum-columns": sum(0),
		"sum-rows":    sum(1),
	}
}

func rowsOf[T float](matrix []T, n int) (rows [][]T) {
	for i := range n {
		rows = append(rows, matrix[i*n:][:n])
	}
	return rows
}

func matrices32(out, x, y array[float32]) []contest {
	o, a, b, n := out.slice, x.slice, y.slice, x.ours.Dim(0)
	const plain = gonumblas.NoTrans
	rows := rowsOf(a, n)
	return with(matrices(out, x, y), []contest{
		{
			op: "matmul", vek: func() { vek32.MatMul_Into(o, a, b, n) },
			gonum: func() { blas.Sgemm(plain, plain, n, n, n, 1, a, n, b, n, 0, o, n) },
		},
		{
			op: "matvec", vek: func() { vek32.MatMul_Into(o, a, b[:n], n) }, simd: func() { f32.DotProductBatch(o[:n], rows, b[:n]) },
			gonum: func() { blas.Sgemv(plain, n, n, 1, a, n, b, 1, 0, o, 1) },
		},
		{op: "transpose"},
		{op: "softmax"},
		{op: "sum-columns"},
		{op: "sum-rows"},
	})
}

func matrices64(out, x, y array[float64]) []contest {
	o, a, b, n := out.slice, x.slice, y.slice, x.ours.Dim(0)
	result, left, right := mat.NewDense(n, n, o), mat.NewDense(n, n, a), mat.NewDense(n, n, b)
	row, vector, rows := mat.NewVecDense(n, o[:n]), mat.NewVecDense(n, b[:n]), rowsOf(a, n)
	return with(matrices(out, x, y), []contest{
		{op: "matmul", vek: func() { vek.MatMul_Into(o, a, b, n) }, gonum: func() { result.Mul(left, right) }},
		{
			op: "matvec", vek: func() { vek.MatMul_Into(o, a, b[:n], n) }, simd: func() { f64.DotProductBatch(o[:n], rows, b[:n]) },
			gonum: func() { row.MulVec(left, vector) },
		},
		{op: "transpose", gonum: func() { result.Copy(left.T()) }},
	})
}
