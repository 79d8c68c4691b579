"""Long runs over files: finding inputs, writing safely, and resuming."""
