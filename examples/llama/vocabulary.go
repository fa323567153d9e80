package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// startToken begins every text.
const startToken = 1

// A vocabulary turns text into tokens and back.
type vocabulary struct {
	pieces []string
	scores []float32 // of two merges, the one with the higher score is made first
	tokens map[string]int32
}

func loadVocabulary(path string, size int) (*vocabulary, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the vocabulary: %w", err)
	}
	v, err := parseVocabulary(file, size)
	if err != nil {
		return nil, fmt.Errorf("the vocabulary %s: %w", path, err)
	}
	return v, nil
}

func parseVocabulary(file []byte, size int) (*vocabulary, error) {
	const longestPiece = 1 << 12
	v, rest := &vocabulary{tokens: map[string]int32{}}, file[min(4, len(file)):]
	for token := range int32(size) {
		var entry struct {
			Score  float32
			Length uint32
		}
		n, err := binary.Decode(rest, binary.LittleEndian, &entry)
		switch {
		case entry.Length > longestPiece:
			return nil, fmt.Errorf("it is not a llama2.c vocabulary: token %d would have %d bytes", token, entry.Length)
		case err != nil || int(entry.Length) > len(rest)-n:
			return nil, fmt.Errorf("it is cut off, or is another model's: it ends after %d of %d tokens", token, size)
		}
		piece := string(rest[n:][:entry.Length])
		rest = rest[n+len(piece):]
		v.pieces, v.scores, v.tokens[piece] = append(v.pieces, piece), append(v.scores, entry.Score), token
	}
	if len(rest) > 0 {
		return nil, fmt.Errorf("it is not this model's: %d bytes follow its %d tokens", len(rest), size)
	}
	return v, nil
}

// decode returns the text of a token. A piece such as <0x0A> stands for that byte.
func (v *vocabulary) decode(previous, token int32) string {
	piece := v.pieces[token]
	if previous == startToken {
		piece = strings.TrimPrefix(piece, " ")
	}
	if len(piece) == len("<0x00>") && strings.HasPrefix(piece, "<0x") {
		if b, err := strconv.ParseUint(piece[3:5], 16, 8); err == nil {
			return string([]byte{byte(b)})
		}
	}
	return piece
}

// encode returns the start token and then those of the text, by byte-pair encoding.
func (v *vocabulary) encode(text string) ([]int32, error) {
	if text != "" {
		text = " " + text // the model saw each first word so
	}
	var tokens []int32
	for _, character := range strings.Split(text, "") {
		if token, ok := v.tokens[character]; ok {
			tokens = append(tokens, token)
			continue
		}
		for _, b := range []byte(character) {
			token, ok := v.tokens[fmt.Sprintf("<0x%02X>", b)]
			if !ok {
				return nil, fmt.Errorf("the prompt has %q, which the vocabulary cannot spell", character)
			}
			tokens = append(tokens, token)
		}
	}
	for at, merged := v.bestMerge(tokens); at >= 0; at, merged = v.bestMerge(tokens) {
		tokens = slices.Replace(tokens, at, at+2, merged)
	}
	return slices.Insert(tokens, 0, startToken), nil
}

// bestMerge returns where two neighbours make the token with the highest score, or -1.
func (v *vocabulary) bestMerge(tokens []int32) (at int, merged int32) {
	at = -1
	for i := 0; i+1 < len(tokens); i++ {
		if token, ok := v.tokens[v.pieces[tokens[i]]+v.pieces[tokens[i+1]]]; ok && (at < 0 || v.scores[token] > v.scores[merged]) {
			at, merged = i, token
		}
	}
	return at, merged
}
