"""Finding the few items of a list that matter. Nothing here knows what the items are."""
