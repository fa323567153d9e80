// Package docs_test runs the programs and commands in README.md and in this folder.
package docs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = ".."

var (
	// A fenced block may follow a comment that says "not run: WHY" or "from FILE".
	// It may be followed by a text block, which for a program is its output.
	fence = regexp.MustCompile("(?ms)^(?:<!-- ([^\n]*) -->\n+)?```(go|sh)\n(.*?)^```$(?:\n+```(?:text)?\n(.*?)^```$)?")
	// The other commands are tests, benchmarks and installs, which are CI's own checks.
	runnable = regexp.MustCompile(`(?m)^(\w+=\S+ )*go (-C \S+ )?run .*`)
	link     = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
)

func eachPage(t *testing.T, f func(t *testing.T, path, text string)) {
	if testing.Short() {
		t.Skip("the pages are the same on every CPU, and checking them runs the go tool")
	}
	pages, _ := filepath.Glob("*.md")
	outer, _ := filepath.Glob(filepath.Join(root, "*.md"))
	if len(pages) == 0 {
		t.Fatal("there are no pages")
	}
	for _, path := range append(outer, pages...) {
		t.Run(filepath.Base(path), func(t *testing.T) { f(t, path, read(t, path)) })
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, match := range link.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestBlocksRunAsWritten(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for i, match := range fence.FindAllStringSubmatch(text, -1) {
			t.Run(fmt.Sprint(i), func(t *testing.T) { checkBlock(t, match[1], match[2], match[3], match[4]) })
		}
	})
}

func checkBlock(t *testing.T, comment, language, code, output string) {
	source, quoted := strings.CutPrefix(comment, "from ")
	switch {
	case strings.HasPrefix(comment, "not run"):
		t.Skip(comment)
	case quoted:
		if !strings.Contains(read(t, filepath.Join(root, source)), code) {
			t.Errorf("%s does not hold:\n%s", source, code)
		}
	case language == "sh":
		if _, err := exec.LookPath("sh"); err != nil {
			t.Skip(err)
		}
		for _, command := range runnable.FindAllString(code, -1) {
			run(t, "sh", "-c", command)
		}
	case strings.Contains("\n"+code, "\npackage main\n"):
		program := filepath.Join(t.TempDir(), "main.go")
		if err := os.WriteFile(program, []byte(code), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := run(t, "go", "run", program); output != "" && got != output {
			t.Errorf("the program printed:\n%s\nbut the page says:\n%s", got, output)
		}
	default:
		t.Skip("a fragment")
	}
}

// run returns what a command prints when it is run in the root of the checkout.
func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir, command.Stderr = root, &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command, err, output, &complaints)
	}
	return string(output)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
