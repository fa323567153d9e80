package kerneltest

func convFamilies() []Family { return nil }
