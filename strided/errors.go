package strided

import (
	"errors"
	"fmt"
	"slices"
)

// The kinds of error, for [errors.Is].
var (
	// ErrShape is a shape or a set of strides that does not fit its use.
	ErrShape = errors.New("bad shape")
	// ErrDType is a dtype that is unknown or does not fit its use.
	ErrDType = errors.New("bad dtype")
	// ErrDim is a dim that is out of range or named twice.
	ErrDim = errors.New("bad dim")
	// ErrIndex is an index or an offset that is out of range.
	ErrIndex = errors.New("index out of range")
	// ErrOverlap is an output in which two indices may share a cell.
	ErrOverlap = errors.New("overlapping elements")
	// ErrReadOnly is a write to a read-only tensor.
	ErrReadOnly = errors.New("read-only tensor")
	// ErrTooLarge is a size past MaxBytes, MaxAlloc or a bounded tensor's room.
	ErrTooLarge = errors.New("too large")
	// ErrInvalid is a nil or zero-value tensor, or any other bad argument.
	ErrInvalid = errors.New("invalid argument")
)

var (
	errNil       = errorf(ErrInvalid, "the tensor is nil")
	errZero      = errorf(ErrInvalid, "the tensor is a zero value, not made by a constructor")
	errUnwritten = errorf(ErrInvalid, "no op has written this Auto tensor yet")
	errReadOnly  = errorf(ErrReadOnly, "the tensor is read-only")
)

// kindError matches a sentinel without repeating the sentinel's text.
type kindError struct {
	kind    error
	message string
}

func (e *kindError) Error() string { return e.message }
func (e *kindError) Unwrap() error { return e.kind }

func errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Sprintf(format, args...)}
}

// failedIn names the function that err comes from.
func failedIn(function string, err error) error {
	return fmt.Errorf("strided.%s: %w", function, err)
}

// shown copies dims for a message. Formatting the original would move it to the
// heap on the paths that succeed too.
func shown(dims []int) []int { return slices.Clone(dims) }
