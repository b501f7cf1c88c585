"""How fast each feature is, through each way of calling it, beside its peers."""
