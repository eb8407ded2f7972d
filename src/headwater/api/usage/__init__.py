"""The fields that show how datasets are used."""
