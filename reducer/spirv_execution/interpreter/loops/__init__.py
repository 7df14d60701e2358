"""What can be proved about the trips that a running loop has left."""
