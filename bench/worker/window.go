//go:build unix

package main

var windowOps = map[string]binder{}
