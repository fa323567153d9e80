//go:build unix

package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/stridewise/stridewise/kernels"
)

// fuse builds a chain from steps of the form [op, value, ...], where the values count the inputs and then the results.
func fuse(k *engine, t operands, a attrs) func() error {
	var values []kernels.Expr
	for i := range t.in {
		values = append(values, kernels.Input(i))
	}
	var last kernels.Expr
	for _, step := range a.Steps {
		var err error
		if last, err = buildStep(step, values); err != nil {
			return func() error { return fmt.Errorf("step %v: %w", step, err) }
		}
		values = append(values, last)
	}
	chain := kernels.NewChain(last)
	in := t.in[:chain.Inputs()]
	return func() error { return k.Fuse(t.out[0], chain, in...) }
}

func buildStep(step []any, values []kernels.Expr) (kernels.Expr, error) {
	var args []reflect.Value
	for _, operand := range step[min(len(step), 1):] {
		i, ok := operand.(float64)
		if !ok || i < 0 || i >= float64(len(values)) {
			return kernels.Expr{}, fmt.Errorf("there is no value %v", operand)
		}
		args = append(args, reflect.ValueOf(values[int(i)]))
	}
	if len(args) > 0 {
		if build := findStep(fmt.Sprint(step[0])); build.IsValid() && takes(build.Type(), args) {
			return build.Call(args)[0].Interface().(kernels.Expr), nil
		}
	}
	return kernels.Expr{}, fmt.Errorf("a chain has no such op on %d values", len(args))
}

// findStep looks an op up among the methods of Expr, so that a new op needs no line here.
func findStep(op string) reflect.Value {
	if op == "where" {
		return reflect.ValueOf(kernels.Where)
	}
	expr := reflect.TypeFor[kernels.Expr]()
	for i := range expr.NumMethod() {
		if method := expr.Method(i); strings.EqualFold(method.Name, strings.ReplaceAll(op, "_", "")) {
			return method.Func
		}
	}
	return reflect.Value{}
}

func takes(function reflect.Type, args []reflect.Value) bool {
	for i, arg := range args {
		if function.NumIn() != len(args) || !arg.Type().AssignableTo(function.In(i)) {
			return false
		}
	}
	return true
}
