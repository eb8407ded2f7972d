"""What commands and `Store` ask of the store. Each call runs where it is made, or at a server."""
