//go:build unix

package main

var convOps = map[string]binder{}
