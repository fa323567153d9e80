//go:build unix

package main

import (
	"bytes"
	byteorder "encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/kernels"
)

// A session talks to serve as a harness does: it waits for each reply before the next request.
type session struct {
	t        *testing.T
	requests io.Writer
	replies  *json.Decoder
}

func startSession(t *testing.T) session {
	requests, toWorker := io.Pipe()
	fromWorker, replies := io.Pipe()
	done := make(chan error)
	go func() {
		err := serve(kernels.Default(), requests, replies)
		requests.CloseWithError(err)
		replies.CloseWithError(err)
		done <- err
	}()
	t.Cleanup(func() {
		toWorker.CloseWithError(io.EOF)
		if err := <-done; err != nil {
			t.Errorf("serve: %v", err)
		}
	})
	return session{t, toWorker, json.NewDecoder(fromWorker)}
}

// ask sends an op with more fields, and returns the reply as it was written.
func (s session) ask(op, arena, fields string) string {
	s.t.Helper()
	var answer json.RawMessage
	_, err := fmt.Fprintf(s.requests, `{"op": %q, "arena": %q, %s}`+"\n", op, arena, fields)
	if err == nil {
		err = s.replies.Decode(&answer)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return string(answer)
}

func writeFloats(t *testing.T, path string, values ...float32) string {
	t.Helper()
	data, err := byteorder.Append(nil, byteorder.NativeEndian, values)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func newArena(t *testing.T, values ...float32) string {
	t.Helper()
	return writeFloats(t, filepath.Join(t.TempDir(), "arena"), values...)
}

func wantArena(t *testing.T, path string, want ...float32) {
	t.Helper()
	data, err := os.ReadFile(path)
	got := make([]float32, len(data)/4)
	if err == nil {
		_, err = byteorder.Decode(data, byteorder.NativeEndian, got)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the arena holds %v (%v), want %v", got, err, want)
	}
}

func floatsAt(offset int, shape, strides string) string {
	return fmt.Sprintf(`{"dtype": "float32", "shape": [%s], "strides": [%s], "offset": %d, "const": false}`, shape, strides, offset)
}

func inOut(out string, in ...string) string {
	return fmt.Sprintf(`"in": [%s], "out": [%s]`, strings.Join(in, ", "), out)
}

func TestResultsAreInTheArenaAtTheReply(t *testing.T) {
	square, result := floatsAt(0, "2, 2", "2, 1"), floatsAt(4, "2, 2", "2, 1")
	s := startSession(t)
	for _, c := range []struct {
		name, op, fields string
		want             []float32
	}{
		{"strides", "copy", inOut(result, floatsAt(0, "2, 2", "1, 2")), []float32{1, 3, 2, 4}},
		{"negative strides", "copy", inOut(result, floatsAt(3, "2, 2", "-2, -1")), []float32{4, 3, 2, 1}},
		{"rank 0", "sub", inOut(result, square, floatsAt(1, "", "")), []float32{-1, 0, 1, 2}},
		{"overlap", "copy", inOut(result, floatsAt(2, "2, 2", "2, 1")), []float32{3, 4, 9, 9}},
		{"attrs", "tril", `"attrs": {"diagonal": -1}, ` + inOut(result, square), []float32{0, 0, 3, 0}},
		{"null attrs", "tril", `"attrs": {"diagonal": null}, ` + inOut(result, square), []float32{1, 0, 3, 4}},
		{"largest int", "triu", fmt.Sprintf(`"attrs": {"diagonal": %d}, `, math.MaxInt) + inOut(result, square), []float32{0, 0, 0, 0}},
	} {
		arena := newArena(t, 1, 2, 3, 4, 9, 9, 9, 9, 7)
		if got := s.ask(c.op, arena, c.fields); got != "{}" {
			t.Errorf("%s: the reply is %s", c.name, got)
		}
		wantArena(t, arena, slices.Concat([]float32{1, 2, 3, 4}, c.want, []float32{7})...)
	}
}

func TestRefusalsChangeNothingAndTheWorkerGoesOn(t *testing.T) {
	s, arena, pair := startSession(t), newArena(t, 1, 2, 3, 4), floatsAt(0, "2", "1")
	for _, c := range []struct{ op, fields, want string }{
		{"levitate", inOut(pair, pair), `{"unsupported":"levitate"}`},
		{"add", inOut(pair, pair, floatsAt(0, "3", "1")), `{"error":"Add: `},
		{"add", `"seconds": 0.001, ` + inOut(pair, pair, "null"), `{"error":"Add: `},
		{"copy", inOut(pair, floatsAt(3, "2", "1")), `{"error":"Copy: `}, // past the end of the file
		{"copy", inOut(pair, strings.Replace(pair, "float32", "float31", 1)), "is not a dtype"},
	} {
		if got := s.ask(c.op, arena, c.fields); !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: the reply is %s, want %s", c.op, c.fields, got, c.want)
		}
	}
	wantArena(t, arena, 1, 2, 3, 4)
}

func TestSecondsRepeatTheCallAndReportATime(t *testing.T) {
	arena, counter := newArena(t, 0, 1), floatsAt(0, "", "")
	text := startSession(t).ask("add", arena, `"seconds": 1e-9, `+inOut(counter, counter, floatsAt(1, "", "")))
	var got map[string]float64
	if err := json.Unmarshal([]byte(text), &got); err != nil || len(got) != 1 || got["ns"] <= 0 {
		t.Errorf("the reply is %s (%v), want only a time", text, err)
	}
	data, err := os.ReadFile(arena)
	if err != nil {
		t.Fatal(err)
	}
	if calls := math.Float32frombits(byteorder.NativeEndian.Uint32(data)); calls < 4 {
		t.Errorf("%v calls, want one and then at least three batches", calls)
	}
}

func TestAnArenaMayGrowOrBeReplacedUnderItsName(t *testing.T) {
	s, arena := startSession(t), newArena(t, 1, 0)
	copyFirstTo := func(offset int, want ...float32) {
		t.Helper()
		if got := s.ask("copy", arena, inOut(floatsAt(offset, "", ""), floatsAt(0, "", ""))); got != "{}" {
			t.Errorf("the reply is %s", got)
		}
		wantArena(t, arena, want...)
	}
	copyFirstTo(1, 1, 1)
	writeFloats(t, arena, 2, 0, 0)
	copyFirstTo(2, 2, 0, 2)
	if err := os.Rename(newArena(t, 3, 0, 0), arena); err != nil {
		t.Fatal(err)
	}
	copyFirstTo(2, 3, 0, 3)
}

func TestEachReplyIsOneLine(t *testing.T) {
	line := fmt.Sprintf(`{"op": "levitate", "arena": %q}`+"\n", newArena(t, 0))
	var replies bytes.Buffer
	err := serve(kernels.Default(), strings.NewReader(line+line), &replies)
	if want := strings.Repeat(`{"unsupported":"levitate"}`+"\n", 2); err != nil || replies.String() != want {
		t.Errorf("got %q and %v, want %q", &replies, err, want)
	}
}

func TestABrokenRequestStopsTheWorker(t *testing.T) {
	missing := fmt.Sprintf(`{"op": "copy", "arena": %q}`, filepath.Join(t.TempDir(), "missing"))
	for _, line := range []string{"words", `{"op": "copy"`, `{"op": 1}`, missing} {
		var replies bytes.Buffer
		if err := serve(kernels.Default(), strings.NewReader(line), &replies); err == nil || replies.Len() > 0 {
			t.Errorf("%s: got %q and %v, want only an error", line, &replies, err)
		}
	}
}
