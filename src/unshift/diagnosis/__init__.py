"""What shifted, and how far to trust a model under it. A model is seen only through its public names."""
