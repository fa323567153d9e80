package dispatch

import (
	"sync/atomic"
	"unsafe"
)

// The bytes in a cache line and in a page, on most CPUs.
const cacheLine, page = 64, 4096

// A Pool is a bounded free list, whose zero value is ready. Unlike a sync.Pool
// it survives garbage collections, so that a warm call never allocates.
type Pool[T any] struct {
	slots [128]struct {
		item atomic.Pointer[T]
		_    [cacheLine - 8]byte
	}
}

// Get returns an item as Put left it, or a new one.
func (p *Pool[T]) Get() *T {
	home := homeSlot()
	for i := range uint(len(p.slots)) {
		if slot := &p.slots[(home+i)%uint(len(p.slots))].item; slot.Load() != nil {
			if item := slot.Swap(nil); item != nil {
				return item
			}
		}
	}
	return new(T)
}

// Put keeps an item, if there is room. It should point to none of a caller's memory.
func (p *Pool[T]) Put(item *T) {
	home := homeSlot()
	for i := range uint(len(p.slots)) {
		if slot := &p.slots[(home+i)%uint(len(p.slots))].item; slot.Load() == nil && slot.CompareAndSwap(nil, item) {
			return
		}
	}
}

// homeSlot spreads goroutines over the slots by where their stacks lie, so that
// cores seldom fight for a cache line.
func homeSlot() uint {
	var onStack byte
	return uint(uintptr(unsafe.Pointer(&onStack)) >> 14)
}
