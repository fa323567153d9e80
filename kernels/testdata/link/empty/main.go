// Command empty is the least that a Go program can link.
package main

func main() {}
