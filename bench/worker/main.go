//go:build unix

// Command worker lets a harness outside Go check and time the library. It reads
// one JSON request a line, makes that one call of the public API on operands in
// a shared file, and writes one JSON reply a line.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"slices"
	"time"

	"github.com/stridewise/stridewise/kernels"
)

type reply struct {
	Nanos       float64 `json:"ns,omitempty"`
	Error       string  `json:"error,omitempty"`
	Unsupported string  `json:"unsupported,omitempty"`
}

func main() {
	if err := serve(kernels.Default(), os.Stdin, os.Stdout); err != nil {
		log.Fatalf("worker: %v", err)
	}
}

func serve(k *kernels.Engine, requests io.Reader, replies io.Writer) error {
	decoder, encoder := json.NewDecoder(requests), json.NewEncoder(replies)
	var memory arena
	defer memory.close()
	for {
		var r request
		if err := decoder.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := memory.open(r.Arena); err != nil {
			return err
		}
		if err := encoder.Encode(answer(k, &r, memory.bytes)); err != nil {
			return err
		}
	}
}

func answer(k *kernels.Engine, r *request, memory []byte) reply {
	bind, ok := find(r.Op)
	if !ok {
		return reply{Unsupported: r.Op}
	}
	run := bind(k, r.operands(memory), r.Attrs)
	start := time.Now()
	if err := run(); err != nil {
		return reply{Error: err.Error()}
	}
	if r.Seconds == 0 {
		return reply{}
	}
	return reply{Nanos: timePerCall(run, time.Since(start), r.Seconds)}
}

// timePerCall returns the median over batches of about a millisecond, given one call's time.
func timePerCall(run func() error, first time.Duration, seconds float64) float64 {
	batch := max(1, int(time.Millisecond/max(first, 1)))
	var times []float64
	for start := time.Now(); len(times) < 3 || time.Since(start).Seconds() < seconds; {
		before := time.Now()
		for range batch {
			_ = run() // the first call has shown that it succeeds
		}
		times = append(times, float64(time.Since(before))/float64(batch))
	}
	slices.Sort(times)
	return times[len(times)/2]
}
