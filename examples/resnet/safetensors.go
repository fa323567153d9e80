package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/stridewise/stridewise/strided"
)

// An archive holds the tensors of a safetensors file, by name.
type archive map[string]*strided.Tensor

// An entry is what the file's header says of one tensor.
type entry struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

var dtypes = map[string]strided.DType{
	"U8": strided.Uint8, "I32": strided.Int32, "I64": strided.Int64,
	"F16": strided.Float16, "BF16": strided.BFloat16, "F32": strided.Float32, "F64": strided.Float64,
}

func readArchive(path string) (archive, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	tensors, err := parseArchive(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tensors, nil
}

// parseArchive takes the length of a header, the header in JSON, and the data. The tensors are views of the data.
func parseArchive(file []byte) (archive, error) {
	const lengthBytes = 8
	if len(file) <= lengthBytes || file[lengthBytes] != '{' {
		return nil, errors.New("not a safetensors file")
	}
	length, rest := binary.LittleEndian.Uint64(file), file[lengthBytes:]
	if length > uint64(len(rest)) {
		return nil, fmt.Errorf("cut off: its header takes %d bytes, but %d are left", length, len(rest))
	}
	var header map[string]json.RawMessage
	if err := json.Unmarshal(rest[:length], &header); err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	delete(header, "__metadata__")
	tensors := archive{}
	for _, name := range slices.Sorted(maps.Keys(header)) { // so that a bad file always gets the same error
		var err error
		if tensors[name], err = parseTensor(header[name], rest[length:]); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
	}
	return tensors, nil
}

func parseTensor(text, data []byte) (*strided.Tensor, error) {
	var e entry
	if err := json.Unmarshal(text, &e); err != nil {
		return nil, err
	}
	dtype, start, stop := dtypes[e.DType], e.Offsets[0], e.Offsets[1]
	switch {
	case dtype == 0:
		return nil, fmt.Errorf("unknown dtype %q", e.DType)
	case start < 0 || stop < start:
		return nil, fmt.Errorf("bad offsets %v", e.Offsets)
	case stop > len(data):
		return nil, fmt.Errorf("cut off: it ends at byte %d of the data, which has %d", stop, len(data))
	}
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 { // the file is little-endian, and this machine is not
		for element := range slices.Chunk(data[start:stop], dtype.Size()) {
			slices.Reverse(element)
		}
	}
	t := strided.FromBytes(dtype, data[start:stop], e.Shape, nil, 0).ReadOnly()
	if t.Err() == nil && t.Len()*dtype.Size() != stop-start {
		return nil, fmt.Errorf("it has %d bytes, which are too many for %v %v", stop-start, dtype, e.Shape)
	}
	return t, t.Err()
}

// get returns the named tensor, which must have the given rank.
func (a archive) get(name string, rank int) (*strided.Tensor, error) {
	t, ok := a[name]
	if !ok {
		return nil, fmt.Errorf("it has no tensor %q", name)
	}
	if t.Rank() != rank {
		return nil, fmt.Errorf("its tensor %q is %v, but should have %d dims", name, t.Shape(), rank)
	}
	return t, nil
}
