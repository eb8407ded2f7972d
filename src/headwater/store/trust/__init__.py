"""The statements for checks, their results, and the troubles upstream of an asset."""
