package kerneltest

func exactFamilies() []Family {
	return []Family{
		{"Arithmetic", arithmeticOps()},
		{"Rounding and whole quotients", roundingOps()},
		{"Comparing and choosing", comparisonOps()},
		{"Logic and bits", bitOps()},
		{"Quantization", quantizationOps()},
		{"Fusion", fusionOps()},
	}
}
