package kerneltest

func mathFamilies() []Family { return []Family{{"Activations", activationOps()}} }
