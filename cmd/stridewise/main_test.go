package main

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// TestMain lets the test binary stand in for the command, whose environment is read only once.
func TestMain(m *testing.M) {
	if os.Getenv("STRIDEWISE_TEST_AS_COMMAND") != "" {
		main()
	}
	m.Run()
}

func execute(demos []demo, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(append([]string{"-time", "0"}, args...), demos, &out, &errs)
	return status, out.String(), errs.String()
}

func TestEveryDemoIsRightAndOnTheChosenBackEnd(t *testing.T) {
	chosen := demos
	if testing.Short() {
		chosen = demos[:1]
	}
	status, stdout, stderr := execute(chosen)
	if status != 0 || stderr != "" {
		t.Fatalf("status %d: %s", status, stderr)
	}
	isa := kernels.Default().ISA().String()
	for text, want := range map[string]int{"Back end  " + isa: 1, " ok ": len(chosen), ": " + isa + " ": len(chosen)} {
		if got := strings.Count(stdout, text); got != want {
			t.Errorf("%q appears %d times, want %d, in:\n%s", text, got, want, stdout)
		}
	}
}

func small() operands { return into(floats(5, 7).Transpose(0, 1), floats(5)) }

func TestFaultsAreReported(t *testing.T) {
	fillNaN := func(k *kernels.Engine, t operands) error { return k.Fill(t.out, strided.Scalar(math.NaN())) }
	refuse := func(*kernels.Engine, operands) error { return errors.New("no such luck") }
	status, stdout, stderr := execute([]demo{
		{"mistaken", op{call: sub.call, want: add.want}, small},
		{"NaN", op{call: fillNaN, want: add.want}, small},
		{"refused", op{call: refuse}, small},
		{"right", add, small},
	})
	if status != exitWrong || strings.Count(stdout, "WRONG") != 3 || strings.Count(stdout, " ok ") != 1 {
		t.Errorf("status %d, with:\n%s", status, stdout)
	}
	for _, want := range []string{"mistaken: element 0 is", "NaN: element 0 is NaN", "refused: no such luck"} {
		if !strings.Contains(stderr, want) {
			t.Errorf("%q is not in:\n%s", want, stderr)
		}
	}
}

func TestFlags(t *testing.T) {
	for _, c := range []struct {
		args   string
		status int
		want   string // in the output, or in the error if there should be one
	}{
		{"-backend -isa scalar", 0, "scalar\n"},
		{"-threads 3", 0, "Threads   3\n"},
		{"-run sum", 0, "(output <- inputs):\n  Add:"},
		{"-h", 0, "-threads"},
		{"-isa sse", exitUsage, `"sse" is none of`},
		{"-threads -1", exitUsage, "-1 threads"},
		{"-time -1s", exitUsage, "negative"},
		{"-run (", exitUsage, "missing closing )"},
		{"-run nothing", exitUsage, "no case's name matches"},
		{"-fast", exitUsage, "-h lists"},
		{"avx2", exitUsage, `"avx2" is not a flag`},
	} {
		status, got, other := execute([]demo{{"product", mul, small}, {"sum", add, small}}, strings.Fields(c.args)...)
		if c.status != 0 {
			got, other = other, got
		}
		if status != c.status || !strings.Contains(got, c.want) || other != "" {
			t.Errorf("%s: status %d with %q and %q, want %d with only %q", c.args, status, got, other, c.status, c.want)
		}
	}
}

func TestEnvironment(t *testing.T) {
	if testing.Short() {
		t.Skip("an emulated test cannot start itself")
	}
	for _, c := range []struct {
		variable string
		status   int
		want     string
	}{
		{"STRIDEWISE_ISA=scalar", 0, "scalar\n"},
		{"STRIDEWISE_ISA=sse", exitUsage, `stridewise: STRIDEWISE_ISA="sse"`},
		{"STRIDEWISE_THREADS=many", exitUsage, `STRIDEWISE_THREADS="many"`},
	} {
		command := exec.Command(os.Args[0], "-backend")
		command.Env = append(os.Environ(), "STRIDEWISE_TEST_AS_COMMAND=1", c.variable)
		output, err := command.CombinedOutput()
		if command.ProcessState.ExitCode() != c.status || !strings.Contains(string(output), c.want) {
			t.Errorf("%s: %v with %q, want status %d with %q", c.variable, err, output, c.status, c.want)
		}
	}
}
