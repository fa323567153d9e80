package kernels_test

// These depend on time, so they are measurements to run by hand on a quiet machine.

import (
	"cmp"
	"errors"
	"flag"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

var measureFlag = flag.Bool("measure", false, "run the TestMeasure tests")

func measuring(t *testing.T, threads int) engine {
	if !*measureFlag {
		t.Skip("needs -measure")
	}
	k, err := kernels.New(kernels.Options{ISA: kernels.Default().ISA(), Threads: threads})
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func metric(name string) metrics.Value {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value
}

// cost returns the least time that a workload takes, and what its first call allocates besides its output.
func (w workload) cost(t *testing.T, k engine, x tensor) (least time.Duration, scratch int) {
	before := metric("/gc/heap/allocs:bytes").Uint64()
	out := w.run(t, k, nil, x)
	scratch = int(metric("/gc/heap/allocs:bytes").Uint64()-before) - out.Len()*out.DType().Size()
	least = math.MaxInt64
	for range 2 {
		start := time.Now()
		w.run(t, k, out, x)
		least = min(least, time.Since(start))
	}
	return least, scratch
}

// The smaller size is already past most caches, which would otherwise decide the ratio.
func TestMeasureGrowth(t *testing.T) {
	measuring(t, 1)
	const small = 50 * period
	x := periodic(t, strided.Float32, 10*small)
	for _, w := range workloads() {
		t.Run(w.name, func(t *testing.T) {
			once, onceBytes := w.cost(t, measuring(t, 1), x.Slice(0, 0, small))
			tenfold, tenfoldBytes := w.cost(t, measuring(t, 1), x)
			t.Logf("%v and %d KiB, then %v and %d KiB: %.1f times as long", once, onceBytes>>10, tenfold, tenfoldBytes>>10, float64(tenfold)/float64(once))
			if tenfold > 20*once || tenfoldBytes > 10*max(onceBytes, 0)+1<<20 {
				t.Error("the cost grows faster than the work")
			}
		})
	}
}

// slowWorkloads are those with the most work in each element, or in each tile.
func slowWorkloads() []workload {
	deep, vast := kernels.Input(0), strided.Scalar(float32(1e37))
	for range kernels.MaxChainSteps {
		deep = deep.Sqrt()
	}
	chain := kernels.NewChain(deep)
	return []workload{
		{name: "Fuse of the most steps", call: func(k engine, out, x tensor) error { return k.Fuse(out, chain, some(x, 1<<21)) }},
		{name: "Pow in float64", dtype: strided.Float64, call: func(k engine, out, x tensor) error { return k.Pow(out, some(x, 1<<21), some(x, 1<<21)) }},
		{name: "Fmod of vast numbers", call: func(k engine, out, x tensor) error { return k.Fmod(out, vast, some(x, 1<<19)) }},
		{name: "Sin of vast numbers", call: func(k engine, out, x tensor) error { return cmp.Or(k.Mul(out, vast, some(x, 1<<21)), k.Sin(out, out)) }},
		{name: "TopK of most", call: func(k engine, out, x tensor) error {
			return k.TopK(out, strided.Auto(strided.Int64), some(x, 1<<18), 1<<17, 0, kernels.TopKOptions{})
		}},
		{name: "AvgPool of large windows", call: func(k engine, out, x tensor) error {
			return k.AvgPool(out, some(x, 1, 1, 700, 700), kernels.PoolOptions{Kernel: []int{300, 300}, Stride: []int{1, 1}})
		}},
		{name: "MatMul of squares", call: func(k engine, out, x tensor) error { return k.MatMul(out, some(x, 2048, 2048), some(x, 2048, 2048)) }},
		{name: "Linear with packing", call: func(k engine, out, x tensor) error {
			return k.Linear(out, some(x, 64, 4096), k.PackLinear(some(x, 4096, 4096)), nil, nil, kernels.LinearOptions{Activation: kernels.GeluActivation()})
		}},
		{name: "Attention of a long prompt", call: func(k engine, out, x tensor) error {
			return k.Attention(out, some(x, 4096, 512), some(x, 4096, 512), some(x, 4096, 512), nil, kernels.AttentionOptions{Causal: true})
		}},
		{name: "Attention of the deepest heads", call: func(k engine, out, x tensor) error {
			return k.Attention(out, some(x, 512, 1<<14), some(x, 512, 1<<14), some(x, 512, 1<<14), nil, kernels.AttentionOptions{})
		}},
		{name: "Conv of many channels, with packing", call: func(k engine, out, x tensor) error {
			return k.Conv(out, channelsLast(some(x, 1<<21), 1, 64, 64, 512), k.PackConv(some(x, 512, 512, 3, 3), kernels.ConvOptions{}), nil, nil, kernels.ConvOptions{})
		}},
		{name: "Conv of a large kernel", call: func(k engine, out, x tensor) error {
			return k.Conv(out, channelsLast(some(x, 1<<20), 1, 128, 128, 64), some(x, 64, 1, 63, 63), nil, nil, kernels.ConvOptions{Groups: 64})
		}},
	}
}

// longestPause returns a bound on the longest that the world took to stop for a collection during f, and how often it did.
func longestPause(f func()) (longest time.Duration, pauses uint64) {
	const name = "/sched/pauses/stopping/gc:seconds"
	before, done, finished := metric(name).Float64Histogram(), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(finished)
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
				runtime.GC()
			}
		}
	}()
	f()
	close(done)
	<-finished
	after := metric(name).Float64Histogram()
	for i, count := range after.Counts {
		if count > before.Counts[i] {
			longest, pauses = time.Duration(after.Buckets[i+1]*1e9), pauses+count-before.Counts[i]
		}
	}
	return longest, pauses
}

// One thread leaves a core for the goroutine that asks for collections.
func TestMeasurePauses(t *testing.T) {
	k := measuring(t, 1)
	x := periodic(t, strided.Float32, 1<<25)
	for _, w := range slices.Concat(workloads(), slowWorkloads()) {
		t.Run(w.name, func(t *testing.T) {
			out := w.run(t, k, nil, x)
			repeat := func() {
				for start := time.Now(); time.Since(start) < 100*time.Millisecond; {
					w.run(t, k, out, x)
				}
			}
			// The operating system also keeps threads waiting, but not on every try.
			longest, pauses := longestPause(repeat)
			for try := 1; try < 5 && longest > time.Millisecond; try++ {
				t.Logf("%d pauses, under %v: trying again", pauses, longest)
				longest, pauses = longestPause(repeat)
			}
			if t.Logf("%d pauses, under %v", pauses, longest); longest > time.Millisecond {
				t.Error("the world was kept from stopping")
			}
		})
	}
}

// Every sample that is taken in assembly must show its callers, back to the start of the goroutine.
func TestMeasureProfile(t *testing.T) {
	k, path := measuring(t, 2), filepath.Join(t.TempDir(), "cpu.prof")
	x := periodic(t, strided.Float32, 1<<25)
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		t.Fatal(err)
	}
	for _, w := range slices.Concat(workloads(), slowWorkloads()) {
		w.run(t, k, w.run(t, k, nil, x), x)
	}
	pprof.StopCPUProfile()
	traces, err := exec.Command("go", "tool", "pprof", "-traces", path).Output()
	if err := errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	stacks := 0
	for stack := range strings.SplitSeq(string(traces), "-----------+") {
		if strings.Contains(stack, "stridewise/asm.") {
			if stacks++; !strings.Contains(stack, "testing.tRunner") && !strings.Contains(stack, "(*Executor).help") {
				t.Errorf("a stack is cut short:\n%s", stack)
			}
		}
	}
	if t.Logf("%d stacks end in assembly", stacks); stacks == 0 {
		t.Error("no sample was taken in assembly")
	}
}
