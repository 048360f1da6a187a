"""What runs on the card. It is copied into each repository that is compared."""
