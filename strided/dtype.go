package strided

import "fmt"

// DType is the type of a tensor's elements. The zero value is invalid.
type DType uint8

// The dtypes. A complex one is named for its whole size: Complex32 is two Float16s.
const (
	Bool DType = iota + 1
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Complex32
	Complex64
	Complex128
)

// Kind is a family of dtypes. A higher kind wins when dtypes are mixed.
type Kind uint8

// The kinds, lowest first. An invalid dtype has kind 0.
const (
	KindBool Kind = iota + 1
	KindInt
	KindFloat
	KindComplex
)

// String returns "bool", "integer", "float" or "complex".
func (k Kind) String() string {
	if k < KindBool || k > KindComplex {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return [...]string{"bool", "integer", "float", "complex"}[k-KindBool]
}

var dtypeNames = [...]string{
	"bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
	"float16", "bfloat16", "float32", "float64", "complex32", "complex64", "complex128",
}

// dtypeFacts has a row for every uint8, so that a lookup needs no check.
var dtypeFacts = [256]struct {
	size   uint8
	kind   Kind
	signed bool
}{
	Bool:       {1, KindBool, false},
	Int8:       {1, KindInt, true},
	Uint8:      {1, KindInt, false},
	Int16:      {2, KindInt, true},
	Uint16:     {2, KindInt, false},
	Int32:      {4, KindInt, true},
	Uint32:     {4, KindInt, false},
	Int64:      {8, KindInt, true},
	Uint64:     {8, KindInt, false},
	Float16:    {2, KindFloat, true},
	BFloat16:   {2, KindFloat, true},
	Float32:    {4, KindFloat, true},
	Float64:    {8, KindFloat, true},
	Complex32:  {4, KindComplex, true},
	Complex64:  {8, KindComplex, true},
	Complex128: {16, KindComplex, true},
}

// DTypes returns every valid dtype, in the order of the constants.
func DTypes() []DType {
	all := make([]DType, len(dtypeNames))
	for i := range all {
		all[i] = Bool + DType(i)
	}
	return all
}

// ParseDType is the inverse of [DType.String].
func ParseDType(name string) (DType, error) {
	for i, known := range dtypeNames {
		if name == known {
			return Bool + DType(i), nil
		}
	}
	return 0, failedIn("ParseDType", errorf(ErrDType, "%q is not one of %v", name, dtypeNames))
}

// Size returns the bytes in one element, or 0 for an invalid dtype.
func (d DType) Size() int { return int(dtypeFacts[d].size) }

// Kind returns the dtype's family.
func (d DType) Kind() Kind { return dtypeFacts[d].kind }

// Signed reports whether the dtype holds negative values, as floats and complex numbers do.
func (d DType) Signed() bool { return dtypeFacts[d].signed }

// Part returns the dtype of a complex dtype's real part. Any other dtype is its own part.
func (d DType) Part() DType {
	switch d {
	case Complex32:
		return Float16
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	}
	return d
}

// String returns the dtype's name, such as "float32".
func (d DType) String() string {
	if d.Size() == 0 {
		return fmt.Sprintf("DType(%d)", uint8(d))
	}
	return dtypeNames[d-Bool]
}

func (d DType) check() error {
	if d.Size() == 0 {
		return errorf(ErrDType, "%v is not a dtype", d)
	}
	return nil
}
