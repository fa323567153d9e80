package kernels_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/stridewise/stridewise/kernels"
	"github.com/stridewise/stridewise/strided"
)

// A nil output is the same pointer as a nil input, so it looks like a call in place.
func TestEveryOpRefusesOperandsThatAreAllNil(t *testing.T) {
	k := reflect.ValueOf(kernels.Default())
	for m := range k.NumMethod() {
		op := k.Method(m)
		signature := op.Type()
		if signature.NumIn() == 0 || signature.Out(0) != reflect.TypeFor[error]() {
			continue
		}
		t.Run(k.Type().Method(m).Name, func(t *testing.T) {
			var args []reflect.Value
			for i := range signature.NumIn() {
				args = append(args, reflect.Zero(signature.In(i)))
			}
			call := op.Call
			if signature.IsVariadic() {
				call = op.CallSlice
			}
			if err, _ := call(args)[0].Interface().(error); !errors.Is(err, strided.ErrInvalid) {
				t.Errorf("got %v", err)
			}
		})
	}
}
