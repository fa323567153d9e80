package kerneltest

func gemmFamilies() []Family {
	return []Family{{"Matrix products", []Op{matMulOp(), linearOp(), attentionOp()}}}
}
