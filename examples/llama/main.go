// Command llama writes text with a Llama 2 model in the format of llama2.c.
//
//	go -C examples run ./llama -model stories260K.bin -vocab tok512.bin -n 200
//
// The text goes to standard output, and the speed to standard error.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"github.com/stridewise/stridewise/kernels"
)

type settings struct {
	model, vocab, prompt string
	tokens               int
	temperature          float64
	seed                 uint64
}

func main() {
	var s settings
	flag.StringVar(&s.model, "model", "", "the checkpoint `file`")
	flag.StringVar(&s.vocab, "vocab", "", "the vocabulary `file`")
	flag.StringVar(&s.prompt, "prompt", "", "the `text` to start from")
	flag.IntVar(&s.tokens, "n", 200, "the most tokens to write, the prompt's included")
	flag.Float64Var(&s.temperature, "temperature", 0, "how freely to choose; 0 always takes the likeliest token")
	flag.Uint64Var(&s.seed, "seed", 0, "makes the choices repeatable, unless it is 0")
	flag.Parse()
	if s.seed == 0 {
		s.seed = rand.Uint64()
	}
	if err := run(s, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "llama:", err)
		os.Exit(1)
	}
}

func (s settings) check() error {
	switch {
	case s.model == "" || s.vocab == "":
		return errors.New("both -model and -vocab are needed")
	case s.tokens < 1:
		return fmt.Errorf("-n is %d, but must be at least 1", s.tokens)
	case !(s.temperature >= 0):
		return fmt.Errorf("-temperature is %v, but must be at least 0", s.temperature)
	}
	return nil
}

func run(s settings, text, report io.Writer) error {
	k := kernels.Default()
	if err := errors.Join(s.check(), k.Err()); err != nil {
		return err
	}
	m, err := loadModel(k, s.model)
	if err != nil {
		return err
	}
	v, err := loadVocabulary(s.vocab, m.vocab)
	if err != nil {
		return err
	}
	prompt, err := v.encode(s.prompt)
	if err != nil {
		return err
	}
	limit := min(s.tokens, m.seqLen)
	if len(prompt)-1 > limit {
		return fmt.Errorf("the prompt has %d tokens, but -n is %d and the model takes %d", len(prompt)-1, s.tokens, m.seqLen)
	}

	start := time.Now()
	tokens, err := generate(newSession(k, m, limit), newSampler(k, s.temperature, s.seed), prompt, func(previous, token int32) error {
		_, err := io.WriteString(text, v.decode(previous, token))
		return err
	})
	speed := float64(tokens) / time.Since(start).Seconds()
	if err == nil {
		_, err = fmt.Fprintln(text)
	}
	if err == nil {
		_, err = fmt.Fprintf(report, "%d tokens, %.0f tokens per second\n", tokens, speed)
	}
	return err
}

// generate emits the prompt after its first token, and then new tokens until the session
// is full or the model starts another text. It returns how many it emitted.
func generate(s *session, choose *sampler, prompt []int32, emit func(previous, token int32) error) (int, error) {
	tokens := append(make([]int32, 0, s.capacity+1), prompt...)
	for i := 1; i <= s.capacity; i++ {
		if i == len(tokens) {
			logits, err := s.forward(tokens[s.length:]) // the whole prompt at once, and then one at a time
			if err != nil {
				return i - 1, err
			}
			token, err := choose.next(logits)
			if err != nil || token == startToken {
				return i - 1, err
			}
			tokens = append(tokens, token)
		}
		if err := emit(tokens[i-1], tokens[i]); err != nil {
			return i - 1, err
		}
	}
	return s.capacity, nil
}
