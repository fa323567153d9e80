//go:build !unix

package stridedtest

import "errors"

const canGuard = false

func mapRegion(int) ([]byte, error) { return nil, errors.ErrUnsupported }
