// Command cycles estimates the speed of the NEON loops, for those who have no Arm core to time them on.
//
//	go run -C gen ./cycles [-mca llvm-mca-19] [-all] [-list] [pattern]
//
// It gives llvm-mca the busiest inner loop of each kernel whose name matches the pattern. For each
// core it prints the estimated cycles and, after a slash, the fewest that the core's ports allow for
// the same instructions. Both are for one vector: one that the loop stores or, if it stores none,
// loads. The model takes every load to hit L1, and every slow path not to be taken.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
)

var (
	mca  = flag.String("mca", "llvm-mca-19", "the llvm-mca program")
	all  = flag.Bool("all", false, "estimate every inner loop of a kernel")
	list = flag.Bool("list", false, "print each loop's instructions too")
)

var cores = []string{"neoverse-v2", "neoverse-n1"}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(flag.Arg(0)); err != nil {
		log.Fatalf("cycles: %v", err)
	}
}

func run(pattern string) error {
	names, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	loops, err := buildLoops(names)
	if err != nil {
		return err
	}
	if len(loops) == 0 {
		return fmt.Errorf("no NEON kernel with a loop matches %q", pattern)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "kernel\tinstructions\tvectors\tFMAs\t%s\n", strings.Join(cores, "\t"))
	for _, l := range loops {
		vectors := l.vectors()
		fmt.Fprintf(table, "%s\t%d\t%d\t%d", l.kernel, len(l.code), vectors, l.count("fmla ", "fmls "))
		for _, core := range cores {
			cycles, limit, err := estimate(l, core)
			if err != nil {
				return fmt.Errorf("%s: %w", l.kernel, err)
			}
			fmt.Fprintf(table, "\t%.2f / %.2f", cycles/float64(vectors), limit/float64(vectors))
		}
		if fmt.Fprintln(table); *list {
			fmt.Fprintln(table, strings.Join(l.code, "\n"))
		}
	}
	return table.Flush()
}

// buildLoops finds the loops in the benchmark worker, which links every op.
func buildLoops(names *regexp.Regexp) ([]loop, error) {
	folder, err := os.MkdirTemp("", "cycles")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is only a temporary
	program := filepath.Join(folder, "worker")
	build := exec.Command("go", "build", "-C", "..", "-o", program, "./bench/worker")
	build.Env, build.Stderr = append(os.Environ(), "GOOS=linux", "GOARCH=arm64"), os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("building for arm64: %w", err)
	}
	return readLoops(program, names, *all)
}

var summary = regexp.MustCompile(`(?s)Total Cycles: +(\d+).*Block RThroughput: +([\d.]+)`)

// estimate returns the cycles of one turn of a loop, and the fewest that the ports allow.
func estimate(l loop, core string) (cycles, limit float64, err error) {
	const turns = 200
	model := exec.Command(*mca, "-mtriple=aarch64", "-mcpu="+core, fmt.Sprint("-iterations=", turns), "-all-views=false", "-summary-view")
	model.Stdin, model.Stderr = strings.NewReader(strings.Join(l.code, "\n")), os.Stderr
	report, err := model.Output()
	if err != nil {
		return 0, 0, err
	}
	figures := summary.FindStringSubmatch(string(report))
	if figures == nil {
		return 0, 0, fmt.Errorf("%s printed no summary", *mca)
	}
	cycles, _ = strconv.ParseFloat(figures[1], 64) // the pattern has only digits
	limit, err = strconv.ParseFloat(figures[2], 64)
	return cycles / turns, limit, err
}
