package kerneltest

func convFamilies() []Family { return []Family{{"Convolutions", convOps()}} }
