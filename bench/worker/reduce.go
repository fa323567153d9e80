//go:build unix

package main

var reduceOps = map[string]binder{}
