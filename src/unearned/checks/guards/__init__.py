"""Does a check reject what it should, and in which files?"""
