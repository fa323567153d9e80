package loop

import "github.com/stridewise/stridewise/gen/vec"

// Walk runs body at each turn of an abi.Walk. The body must leave dst and src as they are.
// A light one has registers to spare for the innermost loop's steps, and no time to wait for them.
func Walk(f *vec.Func, light bool, body func(dst, src vec.Int)) {
	ptrs := []vec.Int{f.Arg("Dst"), f.Arg("Src")}
	var held []vec.Int
	if light {
		held = []vec.Int{f.Arg("Next", 0, 0), f.Arg("Next", 0, 1)}
	}
	advance := func(field string, level int) {
		for i, ptr := range ptrs {
			if light && level == 0 && field == "Next" {
				ptr.Advance(held[i])
			} else {
				ptr.Advance(f.Arg(field, level, i))
			}
		}
	}
	var nest func(level int)
	nest = func(level int) {
		if level < 0 {
			body(ptrs[0], ptrs[1])
			return
		}
		left := f.Arg("Count", level)
		f.Repeat(left, func() {
			nest(level - 1)
			advance("Next", level)
			f.Rarely(left.Is(2), func() { advance("Back", level) })
		})
	}
	nest(2)
}
