package kerneltest

func reduceFamilies() []Family {
	return []Family{{"Reductions", reductionOps()}, {"Normalisations", normalizationOps()}}
}
