//go:build unix

package main

import (
	"errors"
	"os"
	"syscall"
)

// An arena is the mapped file that holds a request's operands.
type arena struct {
	file  os.FileInfo
	bytes []byte
}

// open maps a file, unless it is the one already mapped, whose pages are then warm.
func (a *arena) open(name string) (err error) {
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil || a.bytes != nil && os.SameFile(info, a.file) && info.Size() == a.file.Size() {
		return err
	}
	a.close()
	a.file = info
	a.bytes, err = syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	return err
}

func (a *arena) close() {
	if a.bytes != nil {
		_ = syscall.Munmap(a.bytes) // it fails only on what Mmap did not return
		a.bytes = nil
	}
}
