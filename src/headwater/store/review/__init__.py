"""Reading what a review needs of the store."""
