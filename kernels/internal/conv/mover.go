package conv

import (
	"unsafe"

	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/kernels/internal/gemm"
)

// A mover copies boxes from one layout and dtype to another. It merges what dims it
// can, hands the best two to a gemm.Mover, and loops over the rest.
type mover struct {
	gemm.Mover
	ready    bool
	loop     coords // the loop that each dim is part of
	to, from coords // strides, by loop
}

// prepare sets up moves of at most size. Dims that are whole always have that size.
func (m *mover) prepare(w *dispatch.Worker, dst, src *view, size coords, whole [dims]bool, activation *gemm.Activation) {
	count, loops, open := coords{1, 1, 1, 1, 1}, 0, false
	m.to, m.from = coords{}, coords{}
	for dim, n := range size {
		if last := max(loops-1, 0); n > 1 {
			if !open || dst.stride[dim] != m.to[last]*count[last] || src.stride[dim] != m.from[last]*count[last] {
				m.to[loops], m.from[loops] = dst.stride[dim], src.stride[dim]
				loops++
			}
			open = whole[dim]
		}
		m.loop[dim] = max(loops-1, 0)
		count[m.loop[dim]] *= n
	}
	// The first loop runs along the destination, and the second along the source.
	for first, strides := range [...]*coords{&m.to, &m.from} {
		for loop := first + 1; loop < loops; loop++ {
			if stride := ints.Abs(strides[loop]); stride != 0 && (strides[first] == 0 || stride < ints.Abs(strides[first])) {
				m.swap(first, loop, &count)
			}
		}
	}
	to := gemm.Layout{DType: dst.dtype, Stride: m.to[1], Step: m.to[0]}
	from := gemm.Layout{DType: src.dtype, Stride: m.from[1], Step: m.from[0]}
	m.Prepare(w, to, from, count[1], count[0], activation)
	m.ready = true
}

func (m *mover) swap(a, b int, count *coords) {
	for _, c := range [...]*coords{count, &m.to, &m.from} {
		c[a], c[b] = c[b], c[a]
	}
	for dim, loop := range m.loop {
		switch loop {
		case a:
			m.loop[dim] = b
		case b:
			m.loop[dim] = a
		}
	}
}

func (m *mover) move(dst, src unsafe.Pointer, size coords) {
	count := coords{1, 1, 1, 1, 1}
	for dim, n := range size {
		count[m.loop[dim]] *= n
	}
	for k := range count[4] {
		for j := range count[3] {
			for i := range count[2] {
				to, from := i*m.to[2]+j*m.to[3]+k*m.to[4], i*m.from[2]+j*m.from[3]+k*m.from[4]
				m.Move(unsafe.Add(dst, to), unsafe.Add(src, from), count[1], count[0])
			}
		}
	}
}

func (m *mover) forget() {
	m.Forget()
	m.ready = false
}
