package kerneltest

func reduceFamilies() []Family { return nil }
