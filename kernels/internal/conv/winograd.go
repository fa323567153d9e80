package conv

import (
	"slices"
	"unsafe"

	"github.com/stridewise/stridewise/asm"
	"github.com/stridewise/stridewise/dispatch"
	"github.com/stridewise/stridewise/internal/ints"
	"github.com/stridewise/stridewise/strided"
)

// A winograd holds the schemes along columns and along rows. Slices are never transformed: their taps lengthen the sums instead.
//
// Tiles of the input, and the weights, are transformed into points. One matrix product for
// each point then sums over the input channels, and the products are transformed into outputs.
type winograd [2]asm.Scheme

// inputsPerCall is the most channels that a transform takes at once, so that the runtime soon gets its turn.
const inputsPerCall = 512

// winogradFor returns the largest schemes that suit a convolution, which may be none.
func winogradFor(p *Problem, b *bank) (w winograd) {
	const fewestInputs = 4 // below which the transforms cost more than they can save
	const reach = 3        // how far apart a tile's outputs may be, as they share their rounding errors
	if p.Transposed || b.mixes || b.inputs < fewestInputs || b.loops.TransformInput == nil {
		return winograd{}
	}
	for i, a := range p.Axes[:len(w)] {
		switch {
		case a.Kernel == 1 && a.Stride <= 2:
		case a.Kernel == 3 && a.Stride == 1 && a.Dilation == 1:
			w[i] = asm.FourOutputs
		case a.Kernel == 3 && a.Stride == 1 && a.Dilation <= reach:
			w[i] = asm.TwoOutputs
		case a.Kernel == 3 && a.Stride == 2 && a.Dilation == 1:
			w[i] = asm.FourAtStride2
		default:
			return winograd{}
		}
	}
	return w
}

// A tile weighs an input by every tap before the wrong products cancel, so its error grows with the largest tap. Under
// a dilation, the error bound counts only some of an input's true products: those with two adjacent taps along each axis.

// isDilated reports whether a convolution has a dilation along the columns or the rows.
func (p *Problem) isDilated() bool { return p.Axes[0].Dilation > 1 || p.Axes[1].Dilation > 1 }

// keepsErrorBound reports whether Winograd's method may serve the call. A dilation needs balanced weights,
// and padding at the far ends: for a tile cut short there, the bound would count fewer products still.
func (c *call) keepsErrorBound() bool {
	padded := func(a *Axis) bool { return a.Kernel == 1 || a.span(a.Out)-a.Before-a.In >= a.Dilation }
	return !c.isDilated() || c.packed != nil && c.packed.balanced && padded(&c.Axes[0]) && padded(&c.Axes[1])
}

// isBalanced reports whether, in each kernel of a packed panel, the taps of every corner come near enough to the largest.
func (b *bank) isBalanced(panel *view) bool {
	const growth = 8 // of a rounding error in the transforms
	ratio := float64(128+b.taps()*b.inputs/4) / growth
	for n := range b.Width * b.inputs * b.kernel[2] {
		at := coords{channel: n % b.Width, sample: n / b.Width % b.inputs, slice: n / b.Width / b.inputs}
		var corners [4]float64
		for tap := range b.kernel[0] * b.kernel[1] {
			at[column], at[row] = tap%b.kernel[0], tap/b.kernel[0]
			weight := float64(*(*float32)(panel.address(&at)))
			if b.DType == strided.Float64 {
				weight = *(*float64)(panel.address(&at))
			}
			for i := range corners { // each leaves out the first or the last column, and likewise a row
				if (b.kernel[0] == 1 || at[column] != i%2*2) && (b.kernel[1] == 1 || at[row] != i/2*2) {
					corners[i] = max(corners[i], weight, -weight)
				}
			}
		}
		if slices.Max(corners[:]) > ratio*slices.Min(corners[:]) {
			return false
		}
	}
	return true
}

func (w winograd) applies() bool { return w != winograd{} }

func (w winograd) allPoints() int { return w[0].Points() * w[1].Points() }

// ofWeights returns the schemes by which the weights are transformed.
func (w winograd) ofWeights() winograd { return winograd{w[0].Larger(), w[1].Larger()} }

// tiles returns how many cover n outputs. Under a dilation, each tile has outputs that lie that far apart.
func (a *Axis) tiles(s asm.Scheme, n int) int {
	period := s.Outputs() * a.Dilation
	return n/period*a.Dilation + min(n%period, a.Dilation)
}

// endsSmall reports whether the last tile of n outputs should take the smaller scheme. In a long row it would save too little.
func endsSmall(s asm.Scheme, n int) bool {
	const longest = 40
	return s != s.Smaller() && n <= longest && (n-1)%s.Outputs() < s.Smaller().Outputs()
}

// tilesIn returns how many tiles cover a box of outputs.
func (p *Problem) tilesIn(w winograd, size *coords) int {
	return p.Axes[0].tiles(w[0], size[column]) * p.Axes[1].tiles(w[1], size[row]) * size[slice] * size[sample]
}

// pointsLayout returns the layout of transformed weights: by point, then slice, then input, then filter.
func (w winograd) pointsLayout(b *bank) view {
	v, bytes := dense(b.DType, coords{b.Width, 1, 1, b.kernel[2], b.inputs}, coords{channel, sample, slice, row, column})
	v.stride[column] = spread(bytes)
	v.stride[row] = w[0].Weights() * v.stride[column]
	v.panel = w[1].Weights() * v.stride[row]
	v.group = v.panel * b.panels()
	return v
}

// spread rounds bytes up to an odd number of cache lines, so that runs that far apart fall in different sets of a cache.
func spread(bytes int) int {
	return ints.RoundUp(bytes, cacheLine) | cacheLine
}

// tilesPerBlock keeps a block's points in cache, but has enough tiles to repay fetching the weights for them.
func (w winograd) tilesPerBlock(b *bank, caches dispatch.Caches) int {
	perTile := w.allPoints() * (b.kernel[2]*b.inputs + b.Width) * b.Size
	return max(caches.L2/4/perTile, 6*b.Height)
}

func (b *bank) transformRoom(w *dispatch.Worker) unsafe.Pointer {
	return w.Scratch(asm.MaxPoints * asm.MaxPoints * b.Lanes * b.Size)
}

// transformWeights turns one packed panel into points.
func (w winograd) transformWeights(a *asm.TransformArgs, b *bank, points, panel *view) {
	a.Schemes, a.Between = w.ofWeights(), [2]int{b.kernel[0], w[1].Weights()}
	a.Columns, a.Shift, a.AStride, a.CStride = b.Width, 0, panel.stride[sample], points.stride[sample]
	a.AApart, a.CApart = panel.plane(), points.plane()
	for z := range b.kernel[2] {
		for index := (coords{slice: z}); index[sample] < b.inputs; index[sample] += inputsPerCall {
			a.A, a.C, a.Rows = panel.address(&index), points.address(&index), min(inputsPerCall, b.inputs-index[sample])
			dispatch.Call(b.loops.TransformWeights, a)
		}
	}
}
