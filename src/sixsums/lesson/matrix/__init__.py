"""The lesson for several terms: XᵀX b = Xᵀy."""
