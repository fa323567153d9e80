package kerneltest

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"github.com/stridewise/stridewise/strided"
	"github.com/stridewise/stridewise/strided/stridedtest"
)

var sweepStep = flag.Int("sweep", 0, "try every nth float32 in TestEveryFloat32; 1 tries all 2³² of them")

// TestEveryFloat32 holds each function to its bound on each vector back end, and logs its worst error.
func TestEveryFloat32(t *testing.T) {
	if *sweepStep <= 0 {
		t.Skip("needs -sweep")
	}
	eachUnary(t, func(t *testing.T, f function, backEnds []*backEnd) {
		s := &sweep{function: f, operand: make([]Value, 1), attribute: f.attrs()}
		for _, b := range backEnds[1:] {
			s.tallies = append(s.tallies, &tally{backEnd: b})
		}
		for bits, step := uint64(0), uint64(*sweepStep); bits < 1<<32 && !t.Failed(); {
			for i := range s.x {
				s.x[i], bits = math.Float32frombits(uint32(bits)), bits+step
			}
			s.measure(t)
		}
		for _, tally := range s.tallies {
			t.Log(f.Name, tally)
		}
	})
}

const (
	batch = 1 << 12
	// harmless is an error, in units, that is within every bound.
	harmless = 1.99
	// roughness is how many units an interpolated answer may be off by.
	roughness = 0.002
)

// A sweep measures a function on one batch of inputs after another.
type sweep struct {
	function
	tallies   []*tally
	x         [batch]float32
	operand   []Value
	attribute any
}

// A tally is what one back end has given.
type tally struct {
	backEnd  *backEnd
	got      [batch]float32
	suspects []float32 // inputs of this batch whose error is not harmless
	worst    float64
	worstAt  float32
}

func (t *tally) String() string {
	return fmt.Sprintf("%v: %.2f at %v", t.backEnd, math.Ceil(100*t.worst)/100, t.worstAt)
}

func (s *sweep) measure(t *testing.T) {
	for _, tally := range s.tallies {
		s.run(t, tally.backEnd, strided.FromSlice(tally.got[:], batch), strided.FromSlice(s.x[:], batch))
	}
	if *sweepStep == 1 {
		s.screen(0, batch)
	} else {
		s.judgeAll(0, batch)
	}
	for _, tally := range s.tallies {
		if n := len(tally.suspects); n > 0 {
			s.hold(t, []*backEnd{tally.backEnd}, strided.FromSlice(tally.suspects, n))
			tally.suspects = tally.suspects[:0]
		}
	}
}

func (s *sweep) exact(i int) float64 {
	s.operand[0] = stridedtest.Float(float64(s.x[i]))
	return s.at(s.operand, classFloat, s.attribute).Float()
}

// screen spares most of a run of neighbouring inputs the cost of their exact answers. Where
// a parabola through three answers meets two more, only results far from it are judged.
func (s *sweep) screen(first, n int) {
	low, high := s.exact(first), s.exact(first+n-1)
	if isBeyond(low) && same(float32(low), float32(high)) {
		s.screenConstant(first, n, float32(low))
		return
	}
	unit := min(s.unit(first, low), s.unit(first+n-1, high))
	middle, last := float64(n/2), float64(n-1)
	slope := (s.exact(first+n/2) - low) / middle
	bend := ((high-low)/last - slope) / (last - middle)
	miss := func(i int) float64 {
		return math.Abs(low+float64(i)*(slope+(float64(i)-middle)*bend)-s.exact(first+i)) / unit
	}
	switch worst := max(miss(n/5), miss(4*n/5)); {
	case worst < roughness/2 && low*high >= 0:
		s.screenParabola(first, n, low, slope+(1-middle)*bend, 2*bend, unit)
	case n > 16 && worst < float64(n*n*n)*roughness/2/16/16/16: // halving the run divides the miss by 8
		s.screen(first, n/2)
		s.screen(first+n/2, n/2)
	default:
		s.judgeAll(first, n)
	}
}

func (s *sweep) screenConstant(first, n int, want float32) {
	for _, t := range s.tallies {
		for i, got := range t.got[first : first+n] {
			if !same(got, want) {
				s.judgeAll(first+i, 1)
			}
		}
	}
}

func (s *sweep) screenParabola(first, n int, start, rise, bend, unit float64) {
	for _, t := range s.tallies {
		limit := (min(max(t.worst, 0.5+2*roughness), harmless) - roughness) * unit
		limit *= limit
		want, rise := start, rise
		for i, got := range t.got[first : first+n] {
			if miss := float64(got) - want; !(miss*miss <= limit) {
				s.judgeAll(first+i, 1)
			}
			want, rise = want+rise, rise+bend
		}
	}
}

// judgeAll holds results against their exact answers.
func (s *sweep) judgeAll(first, n int) {
	for i := first; i < first+n; i++ {
		want := s.exact(i)
		for _, t := range s.tallies {
			if same(t.got[i], float32(want)) && (t.worst >= 0.5 || isBeyond(want)) {
				continue
			}
			units := math.Abs(float64(t.got[i])-want) / s.unit(i, want)
			if units > t.worst {
				t.worst, t.worstAt = units, s.x[i]
			}
			if !(units <= harmless) {
				t.suspects = append(t.suspects, s.x[i])
			}
		}
	}
}

// isBeyond reports whether x rounds to no finite float32.
func isBeyond(x float64) bool { return !(math.Abs(x) < 0x1p128-0x1p103) }

func same(a, b float32) bool { return a == b || a != a && b != b }

// unit returns the unit in the last place of input i's answer, or of what its bound measures it against.
func (s *sweep) unit(i int, want float64) float64 {
	size := math.Abs(want)
	switch s.Bound.Slack.Text {
	case cancelling.Slack.Text:
		size = max(size, min(math.Abs(float64(s.x[i])), 8))
	case vanishing.Slack.Text:
		if size < 1e-35 {
			size = 1e-28
		}
	}
	const exponent = 0x7ff << 52
	return math.Float64frombits(math.Float64bits(min(max(size, 0x1p-126), 0x1p127))&exponent) * 0x1p-23
}
