//go:build unix

package main

var gemmOps = map[string]binder{}
