package kerneltest

func gemmFamilies() []Family { return nil }
