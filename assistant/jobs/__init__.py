"""What is made of several rounds of the answer loop."""
