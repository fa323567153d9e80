package main

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
)

// committed returns the files of package asm that match a pattern, by name.
func committed(t *testing.T, pattern string) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s in %s: %v", pattern, folder, err)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		if files[filepath.Base(path)], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestAsmIsWhatTheGeneratorWrites(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles every kernel")
	}
	const advice = "run go generate ./... at the root"
	fresh, err := render(nil)
	if err != nil {
		t.Fatal(err)
	}
	found := committed(t, "*")
	for name, want := range fresh {
		if !bytes.Equal(found[name], want) {
			t.Errorf("asm/%s is stale or missing: %s", name, advice)
		}
		delete(found, name)
	}
	for name := range found {
		t.Errorf("asm/%s is not generated: %s", name, advice)
	}
}

func TestAnUnknownFamilyIsRefused(t *testing.T) {
	if _, err := render([]string{"alchemy"}); err == nil || !strings.Contains(err.Error(), `"alchemy"`) {
		t.Errorf("got %v", err)
	}
}

// A reader of the assembly has only the comment to go by.
func TestEveryWordDecodesToItsComment(t *testing.T) {
	form := regexp.MustCompile(`^\tWORD \$0x([0-9a-f]{8}) // (.+)\n$`)
	words := 0
	for name, text := range committed(t, "*_arm64.s") {
		for line := range strings.Lines(string(text)) {
			if !strings.Contains(line, "WORD") {
				continue
			}
			words++
			parts := form.FindStringSubmatch(line)
			if parts == nil {
				t.Fatalf("%s: %q is not a word and a comment", name, line)
			}
			word, _ := strconv.ParseUint(parts[1], 16, 32) // the form has only hex digits
			decoded, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, uint32(word)))
			if err != nil {
				t.Fatalf("%s: %q: %v", name, line, err)
			}
			if got := arm64asm.GNUSyntax(decoded); got != parts[2] {
				t.Fatalf("%s: %q decodes to %q", name, line, got)
			}
		}
	}
	if words == 0 {
		t.Error("found no words")
	}
}

// This looks at the committed text, so it holds whichever way an instruction was emitted.
func TestAVX2LoopsNameNoAVX512Register(t *testing.T) {
	evex := regexp.MustCompile(`\b([XY](1[6-9]|[23][0-9])|Z[0-9]+|K[0-7])\b`)
	loops := 0
	for name, text := range committed(t, "*_amd64.s") {
		for function := range strings.SplitSeq(string(text), "\nTEXT ·") {
			symbol, body, _ := strings.Cut(function, "(SB)")
			if !strings.HasSuffix(strings.TrimSuffix(symbol, "Half"), "AVX2") {
				continue
			}
			loops++
			if register := evex.FindString(body); register != "" {
				t.Errorf("%s: %s uses %s", name, symbol, register)
			}
		}
	}
	if loops == 0 {
		t.Error("found no AVX2 loops")
	}
}
