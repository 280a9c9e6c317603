"""Cox models of chosen factors, as a paper reports them."""
