//go:build unix

package stridedtest

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const canGuard = true

// mapRegion maps size bytes, a whole number of pages, between two pages that allow no access.
func mapRegion(size int) ([]byte, error) {
	page := os.Getpagesize()
	mem, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, errorf("mapping guard pages: %w", err)
	}
	region := mem[page : page+size : page+size]
	if err := unix.Mprotect(region, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		return nil, errorf("opening the memory between guard pages: %w", errors.Join(err, unix.Munmap(mem)))
	}
	return region, nil
}
