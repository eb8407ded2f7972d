"""What all HTTP routes share: bodies, content negotiation, responses and middleware."""
