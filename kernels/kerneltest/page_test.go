package kerneltest_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/kernels/kerneltest"
	"github.com/stridewise/stridewise/strided"
)

var update = flag.Bool("update", false, "rewrite docs/ops.md from the op table")

func pagePath(name string) string { return filepath.Join("..", "..", "docs", name) }

func readPage(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile(pagePath(name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(page), "\r\n", "\n")
}

func TestOpsPageIsFresh(t *testing.T) {
	if *update {
		if err := os.WriteFile(pagePath("ops.md"), []byte(opsPage()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if readPage(t, "ops.md") != opsPage() {
		t.Error("docs/ops.md is stale: run go generate ./kernels/kerneltest")
	}
}

const opsPageHead = `<!-- Generated from the op table by go generate ./kernels/kerneltest. Do not edit. -->

# Ops

Each op is a method of the engine, and takes any layout for every operand.

- **Dtypes** are those that the op is tested on. *Integers* are all eight, *floats* are float16,
  bfloat16, float32 and float64, and *complex* is complex32, complex64 and complex128.
- **Vector loops** are the dtypes for which a test proves that every vector back end runs one.
- **Error** is the most that a float32 result may be off, in units in the last place (ULPs), and
  ε is 2⁻²³. Integers and bools are exact. float16, bfloat16 and complex32 are computed in float32 and rounded,
  so they are within 1.01 of their own ULPs. For float64, ε is 2⁻⁵⁰, and a bound over 0.5 ULP is tested at 16 times
  its size, because the reference is itself float64. A complex result's error is measured by its modulus.
`

func opsPage() string {
	var page strings.Builder
	page.WriteString(opsPageHead)
	for _, family := range kerneltest.Families() {
		fmt.Fprintf(&page, "\n## %s\n\n| Op | Result | Dtypes | Vector loops | Error |\n|---|---|---|---|---|\n", family.Name)
		for _, op := range family.Ops {
			cells := []string{"`" + op.Name + "`", op.Summary, dtypesText(op.DTypes), dtypesText(op.Vector), boundText(op)}
			for _, cell := range cells {
				fmt.Fprintf(&page, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
			}
			page.WriteString("|\n")
		}
	}
	return page.String()
}

func dtypesText(dtypes []strided.DType) string {
	if len(dtypes) == 0 {
		return "none"
	}
	var names []string
	for _, set := range []struct {
		name   string
		dtypes []strided.DType
	}{{"all", kerneltest.Every}, {"integers", kerneltest.Integers}, {"floats", kerneltest.Floats}, {"complex", kerneltest.Complexes}} {
		if len(kerneltest.Except(set.dtypes, dtypes...)) == 0 {
			names, dtypes = append(names, set.name), kerneltest.Except(dtypes, set.dtypes...)
		}
	}
	for _, dtype := range slices.Sorted(slices.Values(dtypes)) {
		names = append(names, dtype.String())
	}
	return strings.Join(names, ", ")
}

func boundText(op kerneltest.Op) string {
	b := op.Bound
	text := fmt.Sprintf("%g ULP", b.ULPs)
	if b.ULPs == 0 {
		text = "exact"
	}
	if ulps := b.ULPsIfComplex(); ulps != b.ULPs && slices.Contains(op.DTypes, strided.Complex64) {
		text += fmt.Sprintf(" (complex: %g)", ulps)
	}
	if b.Slack.Of != nil {
		text += " + " + b.Slack.Text
	}
	return text
}
