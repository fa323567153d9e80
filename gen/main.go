// Command gen writes package asm: every inner loop, as AVX2, AVX-512 and NEON.
//
//	go run -C gen . [family ...]
//
// With families named, it writes only their files.
package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stridewise/stridewise/gen/abi"
	"github.com/stridewise/stridewise/gen/kernels"
	"github.com/stridewise/stridewise/gen/output"
)

const folder = "../asm"

const doc = output.Header + `// Package asm holds the inner loops, and a static descriptor of each op's loops.
// They check nothing, and their signatures may change in any release: use package kernels.
package asm

//go:generate go run -C ../gen .
`

func main() {
	log.SetFlags(0)
	families := os.Args[1:]
	files, err := render(families)
	if err == nil && len(families) == 0 {
		err = removeOthers(files)
	}
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), text, 0o644)
		}
	}
	if err != nil {
		log.Fatalf("gen: %v", err)
	}
}

// render returns the files of the named families, or of all, by name.
func render(families []string) (map[string][]byte, error) {
	files, err := declarations()
	if err != nil {
		return nil, err
	}
	all := kernels.Files()
	for _, name := range families {
		if !slices.ContainsFunc(all, func(f output.File) bool { return f.Name == name }) {
			return nil, fmt.Errorf("no family is named %q", name)
		}
	}
	var group errgroup.Group
	var mutex sync.Mutex
	for _, family := range all {
		if len(families) > 0 && !slices.Contains(families, family.Name) {
			continue
		}
		group.Go(func() error {
			rendered, err := family.Render()
			mutex.Lock()
			defer mutex.Unlock()
			maps.Copy(files, rendered)
			return err
		})
	}
	return files, group.Wait()
}

// declarations returns package abi's files as package asm's.
func declarations() (map[string][]byte, error) {
	names, err := fs.Glob(abi.Sources, "*.go")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, name := range names {
		text, err := abi.Sources.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files[name] = bytes.Replace(text, []byte("package abi"), []byte(output.Header+"package asm"), 1)
	}
	files["doc.go"] = []byte(doc)
	return files, nil
}

// removeOthers deletes what an earlier run wrote and this one does not.
func removeOthers(files map[string][]byte) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if err == nil && files[entry.Name()] == nil {
			err = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	return err
}
