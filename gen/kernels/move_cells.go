package kernels

import (
	"fmt"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/machine"
	"github.com/stridewise/stridewise/gen/output"
	"github.com/stridewise/stridewise/gen/vec"
)

// cellLoop returns the loop that gathers or scatters an abi.Cells, one element at a time. It beats the
// same loops in Go by keeping every address in registers: some cores hold a load back until each earlier store has its address.
func cellLoop(b *output.Backend, size int, gather bool) string {
	stem := map[bool]string{true: "gather", false: "scatter"}[gather]
	return output.Loop[abi.Cells](b, fmt.Sprint(stem, size), func(f *vec.Func) {
		cell, run, step := f.Arg("First"), f.Arg("Run"), f.Arg("Stride", 0)
		pair := func(n int) {
			for i, at := range []vec.Addr{cell.At(0), cell.Indexed(step, 1)}[:n] {
				if gather {
					moveElement(f, size, run.At(i*size), at)
				} else {
					moveElement(f, size, at, run.At(i*size))
				}
			}
			cell.AdvanceTimes(step, n)
			run.Advance(n * size)
		}
		var skips [4]vec.Int // from the end of the loop inside
		for d := 1; d < len(skips); d++ {
			skips[d] = f.Arg("Stride", d).Sub(f.Arg("Size", d-1).Mul(f.Arg("Stride", d-1)))
		}
		var nest func(d int, row func())
		nest = func(d int, row func()) {
			if d == 0 {
				row()
				return
			}
			f.Repeat(f.Arg("Size", d), func() {
				nest(d-1, row)
				cell.Advance(skips[d])
			})
		}
		// The shortest rows are written out, since a loop would cost them more than their moves.
		var rowsFrom func(n int)
		rowsFrom = func(n int) {
			if n > 4 {
				nest(3, func() {
					f.Repeat(f.Arg("Size", 0).Shr(1), func() { pair(2) })
					f.If(f.Arg("Size", 0).HasBits(1), func() { pair(1) })
				})
				return
			}
			f.IfElse(f.Arg("Size", 0).Is(n), func() {
				nest(3, func() {
					for left := n; left > 0; left -= 2 {
						pair(min(left, 2))
					}
				})
			}, func() { rowsFrom(n + 1) })
		}
		rowsFrom(1)
	})
}

func moveElement(f *vec.Func, size int, to, from vec.Addr) {
	if size == vec.Block {
		f.LoadBytes(vec.U8, from, size).StoreBytes(to, size)
		return
	}
	f.LoadInt(machine.Unsigned(size), from).Store(machine.Unsigned(size), to)
}
