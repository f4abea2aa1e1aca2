"""What each library that we work with needs of its own. None of them is required."""
