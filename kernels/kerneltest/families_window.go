package kerneltest

func windowFamilies() []Family {
	return []Family{
		{"Joining and padding", []Op{catOp(), padOp()}},
		{"Indexing", []Op{indexSelectOp(), gatherOp(), scatterOp()}},
		{"Pooling and resizing", []Op{maxPoolOp(), avgPoolOp(), resizeOp()}},
		{"Position embeddings", []Op{ropeOp()}},
	}
}

// refusalOf names a sample that must fail, given an output of some shape.
func refusalOf(name string, is error, s Sample, outShape ...int) Refusal {
	s.Name, s.OutShape = name, outShape
	return Refusal{s, is}
}
