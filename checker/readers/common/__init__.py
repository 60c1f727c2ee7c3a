"""What the readers of the text formats share."""
