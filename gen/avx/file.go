// Package avx is the amd64 back end. It writes AVX2 and AVX-512 through Avo.
package avx

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"

	. "github.com/stridewise/stridewise/gen/machine"
)

// A Set is the instructions and registers that a kernel may use.
type Set struct {
	name     string
	vectors  int
	features []string // as Avo names them
}

// The instruction sets. AVX2 and AVX512 are within the x86-64-v3 and v4 levels.
var (
	AVX2   = Set{"AVX2", 16, []string{"CMOV", "MMX+", "SSE", "BMI", "BMI2", "AVX", "AVX2", "F16C", "FMA3"}}
	AVX512 = Set{"AVX512", 32, slices.Concat(AVX2.features, []string{"AVX512F", "AVX512BW", "AVX512DQ", "AVX512VL"})}
	VBMI   = Set{"AVX512VBMI", 32, slices.Concat(AVX512.features, []string{"AVX512VBMI"})}
)

// A File collects functions, and the constants that they share.
type File struct {
	ctx       *build.Context
	constants map[string]bool
}

// NewFile returns an empty file with the given build constraint.
func NewFile(constraint string) *File {
	f := &File{build.NewContext(), map[string]bool{}}
	f.ctx.ConstraintExpr(constraint)
	return f
}

// Target returns a target that writes to f, with vectors of 16, 32 or 64 bytes.
func (f *File) Target(set Set, bytes int) Target {
	name := set.name
	if bytes == 16 {
		name += "Half"
	}
	return Target{Name: name, Bytes: bytes, Vectors: set.vectors, Begin: func(name, argument string) (*Program, Machine) {
		a := &assembler{file: f, set: set, bytes: bytes}
		a.Program = &Program{
			Registers: map[Class][]int{
				General:   upTo(len(generals)),
				Vector:    upTo(set.vectors),
				Predicate: upTo(8)[1:], // K0 means "no mask"
			},
			LoadConstant: a.loadConstant,
			Open:         func() { f.open(name, argument, a.FrameBytes) },
			Close: func() {
				a.write("VZEROUPPER") // or Go's own SSE code runs slowly after us
				a.write("RET")
			},
		}
		return a.Program, a
	}}
}

func (f *File) open(name, argument string, frame int) {
	named := types.NewNamed(types.NewTypeName(token.NoPos, nil, argument, nil), types.NewStruct(nil, nil), nil)
	params := types.NewTuple(types.NewParam(token.NoPos, nil, "a", types.NewPointer(named)))
	f.ctx.Function(name)
	f.ctx.Attributes(attr.NOSPLIT)
	f.ctx.AllocLocal(frame)
	f.ctx.Signature(gotypes.NewSignature(nil, types.NewSignatureType(nil, nil, nil, params, nil, false)))
}

// Bytes returns the file's text, which says that generator wrote it.
func (f *File) Bytes(generator string) ([]byte, error) {
	file, err := f.ctx.Result()
	if err == nil {
		err = pass.Compile.Execute(file)
	}
	if err != nil {
		return nil, fmt.Errorf("avo: %w", err)
	}
	return printer.NewGoAsm(printer.Config{Name: generator}).Print(file)
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
