package kerneltest

func exactFamilies() []Family { return []Family{{"Arithmetic", arithmeticOps()}} }
