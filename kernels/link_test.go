package kernels_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAProgramLinksOnlyTheOpsThatItCalls(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the go tool")
	}
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("there is no assembly for", runtime.GOARCH)
	}
	folder := t.TempDir()
	build := exec.Command("go", "build", "-tags=", "-buildvcs=false", "-o", folder, "./testdata/link/...")
	build.Env = append(os.Environ(), "GOOS=linux", "CGO_ENABLED=0") // for ELF files on any system
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}

	// Finding each op in its own program shows that the search would find it in the other.
	ops := []string{"add", "exp"}
	for _, program := range ops {
		for _, op := range ops {
			loops := linkedLoops(t, filepath.Join(folder, program), op)
			if (len(loops) > 0) != (op == program) {
				t.Errorf("the program that calls only %s links these loops of %s: %v", program, op, loops)
			}
		}
	}

	const limit = 3_000_000
	growth := programSize(t, filepath.Join(folder, "add")) - programSize(t, filepath.Join(folder, "empty"))
	t.Logf("calling Add adds %d bytes to an empty program", growth)
	if growth >= limit {
		t.Errorf("that is not under %d", limit)
	}
}

// linkedLoops returns the functions of package asm in a program whose names start with stem.
func linkedLoops(t *testing.T, program, stem string) (loops []string) {
	t.Helper()
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	symbols, err := file.Symbols()
	if closeErr := file.Close(); err != nil || closeErr != nil {
		t.Fatal(err, closeErr)
	}
	for _, symbol := range symbols {
		_, name, _ := strings.Cut(symbol.Name, "/stridewise/asm.")
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && strings.HasPrefix(name, stem) {
			loops = append(loops, name)
		}
	}
	return loops
}

func programSize(t *testing.T, program string) int64 {
	t.Helper()
	info, err := os.Stat(program)
	if err != nil {
		t.Fatal(err)
	}
	return info.Size()
}
