package kerneltest

func mathFamilies() []Family {
	return []Family{{"Math functions", rowsOf(mathFunctions())}, {"Activations", activationOps()}}
}
