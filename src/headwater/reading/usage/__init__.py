"""Reading how datasets are used, and which are not."""
