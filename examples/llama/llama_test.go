package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

var (
	pieces = []string{"<unk>", "<s>", "</s>", "<0x0A>", " ", "a", "b", "ab", " a", " ab", "bb"}
	tiny   = header{Dim: 16, Hidden: 20, Layers: 2, Heads: 4, KVHeads: 2, Vocab: -int32(len(pieces)), SeqLen: 24}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tinyModel returns a checkpoint of random weights.
func tinyModel() []byte {
	h, random := tiny, rand.New(rand.NewPCG(1, 2))
	headDim := h.Dim / h.Heads
	weights := make([]float32, h.Dim*(-2*h.Vocab+1+h.Layers*(2+2*h.Dim+2*h.KVHeads*headDim+3*h.Hidden))+h.SeqLen*headDim)
	for i := range weights {
		weights[i] = 2*random.Float32() - 1
	}
	return must(binary.Append(must(binary.Append(nil, binary.LittleEndian, h)), binary.LittleEndian, weights))
}

// tinyVocabulary gives earlier pieces the higher scores.
func tinyVocabulary() []byte {
	file := make([]byte, 4)
	for i, piece := range pieces {
		file = binary.LittleEndian.AppendUint32(file, math.Float32bits(float32(-i)))
		file = append(binary.LittleEndian.AppendUint32(file, uint32(len(piece))), piece...)
	}
	return file
}

// write returns the path of a new file, or of none if there are no contents.
func write(t *testing.T, contents []byte) string {
	path := filepath.Join(t.TempDir(), "file.bin")
	if contents != nil {
		if err := os.WriteFile(path, contents, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return path
}

func floats(t *strided.Tensor) []float32 { return must(strided.ToSlice[float32](t)) }

func dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func times(w *strided.Tensor, x []float32) (y []float32) {
	for row := range slices.Chunk(floats(w), len(x)) {
		y = append(y, dot(row, x))
	}
	return y
}

func normed(x []float32, weight *strided.Tensor) []float32 {
	y := floats(weight)
	for i := range y {
		y[i] *= x[i] / float32(math.Sqrt(float64(dot(x, x))/float64(len(x))+epsilon))
	}
	return y
}

func rotated(m *model, x []float32, position int) []float32 {
	cos, sin := floats(m.cos.Select(0, position)), floats(m.sin.Select(0, position))
	for i := 0; i < len(x); i += 2 {
		c, s := cos[i/2%len(cos)], sin[i/2%len(sin)]
		x[i], x[i+1] = x[i]*c-x[i+1]*s, x[i+1]*c+x[i]*s
	}
	return x
}

func attended(m *model, q []float32, keys, values [][]float32) []float32 {
	mixed, d := make([]float32, m.dim), m.headDim()
	for i := range mixed {
		head, total := i/d, float32(0)
		shared := head / (m.heads / m.kvHeads) * d
		for at, key := range keys {
			weight := float32(math.Exp(float64(dot(q[head*d:][:d], key[shared:])) / math.Sqrt(float64(d))))
			mixed[i], total = mixed[i]+weight*values[at][shared+i%d], total+weight
		}
		mixed[i] /= total
	}
	return mixed
}

// plainLogits is the model in plain loops.
func plainLogits(m *model, tokens []int32) (x []float32) {
	keys, values := make([][][]float32, len(m.layers)), make([][][]float32, len(m.layers))
	add := func(y []float32) {
		for i := range x {
			x[i] += y[i]
		}
	}
	for position, token := range tokens {
		x = floats(m.embedding.Select(0, int(token)))
		for i, l := range m.layers {
			h := normed(x, l.attentionNorm)
			keys[i], values[i] = append(keys[i], rotated(m, times(l.wk, h), position)), append(values[i], times(l.wv, h))
			add(times(l.wo, attended(m, rotated(m, times(l.wq, h), position), keys[i], values[i])))
			h = normed(x, l.feedForwardNorm)
			hidden := times(l.up, h)
			for j, g := range times(l.gate, h) {
				hidden[j] *= g / float32(1+math.Exp(float64(-g)))
			}
			add(times(l.down, hidden))
		}
	}
	return times(m.classifier, normed(x, m.finalNorm))
}

func TestForwardEqualsPlainLoops(t *testing.T) {
	m := must(parseModel(kernels.Default(), tinyModel()))
	s, tokens := newSession(kernels.Default(), m, m.seqLen), []int32{1, 9, 5, 6, 3, 4, 4, 10, 7, 8, 2, 0, 5, 5, 9}
	for _, end := range []int{11, 12, 14, 15} {
		got, want := floats(must(s.forward(tokens[s.length:end]))), plainLogits(m, tokens[:end])
		if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }) {
			t.Errorf("after %d tokens: got %v, want %v", end, got, want)
		}
	}
}

func TestAWarmStepAllocatesNothing(t *testing.T) {
	k := kernels.Default()
	m := must(parseModel(k, tinyModel()))
	for _, temperature := range []float64{0, 1} {
		s, choose, token := newSession(k, m, m.seqLen), newSampler(k, temperature, 1), []int32{startToken}
		step := func() { token[0] = must(choose.next(must(s.forward(token)))) }
		step()
		if n := testing.AllocsPerRun(m.seqLen-2, step); n != 0 {
			t.Errorf("at temperature %v a step allocates %v times", temperature, n)
		}
	}
}

func TestSamplingFollowsTheTemperature(t *testing.T) {
	logits := strided.FromSlice([]float32{0, float32(math.Log(9))}, 2)
	for temperature, want := range map[float64]int32{0: 1000, 1: 900, 2: 750} {
		choose, got := newSampler(kernels.Default(), temperature, 1), int32(0)
		for range 1000 {
			got += must(choose.next(logits))
		}
		if got < want-40 || got > want+40 {
			t.Errorf("at temperature %v the likelier token came %d times in 1000, want about %d", temperature, got, want)
		}
	}
}

func TestEncodeMergesByScore(t *testing.T) {
	v := must(parseVocabulary(tinyVocabulary(), len(pieces)))
	if got, want := must(v.encode("abb\na")), []int32{1, 9, 6, 3, 5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRunContinuesThePrompt(t *testing.T) {
	var text, report strings.Builder
	s := settings{model: write(t, tinyModel()), vocab: write(t, tinyVocabulary()), prompt: "ab\nb", tokens: 1000}
	if err := run(s, &text, &report); err != nil {
		t.Fatal(err)
	}
	if got := text.String(); !strings.HasPrefix(got, s.prompt) || len(got) < len(s.prompt)+2 || !strings.Contains(report.String(), "tokens per second") {
		t.Errorf("wrote %q and reported %q", got, &report)
	}
}

func TestBadInputGetsAClearError(t *testing.T) {
	model, vocab, foreign := tinyModel(), tinyVocabulary(), bytes.Repeat([]byte("some text "), 100)
	for _, c := range []struct {
		model, vocab []byte
		prompt, want string
	}{
		{nil, vocab, "", "reading the model"},
		{model[:10], vocab, "", "cut off"},
		{model[:len(model)-1], vocab, "", "cut off"},
		{slices.Concat(model, foreign), vocab, "", "not a llama2.c checkpoint"},
		{foreign, vocab, "", "not a llama2.c checkpoint"},
		{model, nil, "", "reading the vocabulary"},
		{model, vocab[:len(vocab)-1], "", "cut off"},
		{model, slices.Concat(vocab, vocab), "", "not this model's"},
		{model, foreign, "", "not a llama2.c vocabulary"},
		{model, vocab, "z", "cannot spell"},
		{model, vocab, strings.Repeat("a", 30), "the prompt has 30 tokens"},
	} {
		err := run(settings{model: write(t, c.model), vocab: write(t, c.vocab), prompt: c.prompt, tokens: 5}, io.Discard, io.Discard)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}
