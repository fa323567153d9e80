//go:build unix

package main

var mathOps = map[string]binder{}
