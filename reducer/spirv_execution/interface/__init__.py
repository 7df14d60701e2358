"""What a module needs and is fed, and what it gives out."""
