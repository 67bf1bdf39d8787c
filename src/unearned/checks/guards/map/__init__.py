"""The map: which files each check guards, found by planting a defect in many at once."""
