package reduce

import (
	"math"
	"math/bits"
	"unsafe"
)

const (
	// fewEntries is the most that are sorted by insertion alone.
	fewEntries = 16
	// maxBuckets bounds one round of the radix sort, and maxSplits the rounds: each takes 5 bits or more.
	maxBuckets, maxSplits = 512, 13
)

// An entry is a value, as a key that is higher for a better one, and its place.
type entry struct {
	key   uint64
	place int
}

// A ranking keeps the K best values that it is offered. It collects all that may
// be among them, and whenever its room is full, sorts those and drops the rest.
type ranking[T ordered] struct {
	entries, spare []entry
	counts         []int
	k              int
	flip           uint64 // all ones if smaller is better
	// No key below floor is wanted, and so no value that is worse than bar.
	floor      uint64
	bar, worst T
}

func rankingEntries(p *panel) int { return min(3*p.K+fewEntries, p.reduced.length+1) }

// newRankingRoom returns scratch for two rankings.
func newRankingRoom(p *panel) unsafe.Pointer {
	return p.scratch(&p.entries, 3*rankingEntries(p)*int(unsafe.Sizeof(entry{}))+maxSplits*maxBuckets*8)
}

func newRanking[T ordered](p *panel, room unsafe.Pointer, which int, worst T) ranking[T] {
	n := rankingEntries(p)
	r := ranking[T]{
		entries: array[entry](unsafe.Pointer(element[entry](room, which*n)), n),
		spare:   array[entry](unsafe.Pointer(element[entry](room, 2*n)), n),
		counts:  array[int](unsafe.Pointer(element[entry](room, 3*n)), maxSplits*maxBuckets),
		k:       p.K, worst: worst,
	}
	if !p.Op.main.largest {
		r.flip = math.MaxUint64
	}
	return r
}

// reset makes the ranking empty. No value compares as worse than the worst, and NaN never does.
func (r *ranking[T]) reset() { r.entries, r.floor, r.bar = r.entries[:0], 0, r.worst }

const signBit = 1 << 63

// key orders values so that NaN is the largest, and the zeros are equal.
func (r *ranking[T]) key(x T) uint64 {
	key := uint64(x)
	switch one := T(1); {
	case x != x:
		key = math.MaxUint64
	case one/2 != 0:
		key = math.Float64bits(float64(x) + 0)
		key ^= uint64(int64(key)>>63) | signBit
	case -one < 0:
		key ^= signBit
	}
	return key ^ r.flip
}

// raise wants nothing that is worse than a value's key from now on.
func (r *ranking[T]) raise(key uint64) {
	if key < r.floor {
		return
	}
	r.floor, key = key, key^r.flip
	switch one := T(1); {
	case one/2 != 0:
		r.bar = T(math.Float64frombits(key ^ (uint64(int64(^key)>>63) | signBit)))
	case -one < 0:
		r.bar = T(int64(key ^ signBit))
	default:
		r.bar = T(key)
	}
}

// next returns the first index from i on whose value the bar does not rule out, or the length.
func (r *ranking[T]) next(values []T, i int) int {
	if bar := r.bar; r.flip == 0 {
		for uint(i) < uint(len(values)) && values[i] < bar {
			i++
		}
	} else {
		for uint(i) < uint(len(values)) && values[i] > bar {
			i++
		}
	}
	return i
}

// offer takes values from a place on. Places only grow, so a value that ties with the Kth best loses.
func (r *ranking[T]) offer(values []T, first int) {
	for i := r.next(values, 0); i < len(values); i = r.next(values, i+1) {
		key := r.key(values[i])
		if key < r.floor {
			continue
		}
		if r.entries = append(r.entries, entry{key, first + i}); len(r.entries) == cap(r.entries) {
			cutoff := r.cutoff()
			r.raise(cutoff)
			r.floor = max(r.floor, cutoff+1)
		}
	}
}

// cutoff leaves the K best entries, in order, and returns the key of the last.
func (r *ranking[T]) cutoff() uint64 {
	insertionSort(r.entries[:split(r.entries, r.spare, r.counts, r.k)])
	r.entries = r.entries[:r.k]
	return r.entries[r.k-1].key
}

// places returns those of the K best values, in order. They last until the next sort.
func (r *ranking[T]) places() []int {
	r.cutoff()
	places := array[int](unsafe.Pointer(&r.spare[0]), r.k)
	for i, e := range r.entries {
		places[i] = e.place
	}
	return places
}

// split is a stable radix sort that stops at runs of a few entries. It goes only as
// far as the best that are wanted, and returns the end of the run that the last is in.
func split(entries, spare []entry, counts []int, wanted int) (end int) {
	if len(entries) <= fewEntries {
		return len(entries)
	}
	low, high := entries[0].key, entries[0].key
	for _, e := range entries {
		low, high = min(low, e.key), max(high, e.key)
	}
	if low == high {
		return len(entries)
	}
	shift := uint(max(bits.Len64(high-low)-bits.Len(uint(min(len(entries), maxBuckets-1))), 0)) & 63
	ends := counts[:(high-low)>>shift+1]
	clear(ends)
	for i, e := range entries {
		spare[i] = e
		ends[(high-e.key)>>shift]++
	}
	for bucket, count := range ends {
		ends[bucket], end = end, end+count
	}
	for _, e := range spare[:len(entries)] {
		at := &ends[(high-e.key)>>shift]
		entries[*at] = e
		*at++
	}
	start := 0
	for _, end = range ends {
		if end-start > fewEntries {
			end = start + split(entries[start:end], spare, counts[len(ends):], wanted-start)
		}
		if start = end; end >= wanted {
			break
		}
	}
	return end
}

func insertionSort(entries []entry) {
	for i, e := range entries {
		for ; i > 0 && entries[i-1].key < e.key; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}
