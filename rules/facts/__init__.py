"""What is known of a value: its dtype, shape, layout and contents."""
