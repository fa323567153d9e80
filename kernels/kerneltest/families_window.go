package kerneltest

func windowFamilies() []Family { return nil }
